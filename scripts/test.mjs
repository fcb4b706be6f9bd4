// Runs the tests, after only the steps that the chosen test files need. The arguments are Vitest's.
// With no filter it runs the static checks, and leaves out the tests of `npm run test:full`.
import { spawnSync } from 'node:child_process';
import { parseCLI } from 'vitest/node';
import { fail, run } from './setup/run.mjs';
import { build, buildArchive, runScript } from './test-steps.mjs';
import { listProjects, OFFLINE, runVitest } from './vitest.mjs';

/** What scripts/setup.mjs must install for each Vitest project. */
const NEEDS = {
  unit: [],
  integration: ['app', 'clis', 'mesh', 'shells', 'forge'],
  e2e: ['app', 'clis', 'package', 'desktop', 'mesh', 'forge'],
};

const given = process.argv.slice(2);
const args = ['--project=!install', ...given];
const projects = listProjects(args);
if (projects.length === 0)
  fail(
    `No test file matches "${given.join(' ')}". A filter is part of a path in test/unit, test/integration or test/e2e.`,
  );

const needs = new Set(projects.flatMap((project) => NEEDS[project]));
if (needs.size > 0) run(process.execPath, ['scripts/setup.mjs', ...needs]);

const { filter, options } = parseCLI(['vitest', ...given]);
const isFiltered = filter.length > 0 || options.project || options.testNamePattern || options.tagsFilter;
if (!isFiltered) args.push('--tags-filter=!full || quick');

const steps = isFiltered ? [] : [runScript('lint'), runScript('types')];
if (projects.includes('e2e')) steps.push(buildArchive());
else if (projects.includes('integration')) steps.push(build());
if ((await Promise.all(steps)).includes(false)) fail('0 passed, 1 failed');

const canCutNetwork = spawnSync(OFFLINE[0], [...OFFLINE.slice(1), 'true']).status === 0;
process.exitCode = runVitest({ wrapper: canCutNetwork ? OFFLINE : [], args, reportName: 'report.json' });
