// Runs the tests, after only the steps that the chosen test files need. The arguments are Vitest's.
// With --full it runs the tests of `npm run test:full`. With no filter, it runs the static checks and all other tests.
import { spawnSync } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseCLI } from 'vitest/node';
import { fail, root, run } from './setup/run.mjs';
import { build, buildArchive, runScript } from './test-steps.mjs';
import { listProjects, OFFLINE, runVitest } from './vitest.mjs';

/** What scripts/setup.mjs must install for each Vitest project. */
const NEEDS = {
  unit: [],
  integration: ['app', 'clis', 'mesh', 'shells', 'forge'],
  e2e: ['app', 'clis', 'package', 'desktop', 'mesh', 'forge'],
};

/** See test/rig/tiers.ts. `mayHaveTests` errs toward yes: it only saves loading a file that would be skipped whole. */
const TIERS = {
  main: {
    tags: '!full || quick',
    mayHaveTests: (source) => !/^\/\/ @module-tag full$/m.test(source) || /quick/i.test(source),
  },
  full: { tags: 'full && !quick', mayHaveTests: (source) => /full/i.test(source) },
};

function tierArguments({ tags, mayHaveTests }) {
  const files = globSync('test/*/*.test.ts', { cwd: root });
  const skipped = files.filter((path) => !mayHaveTests(readFileSync(join(root, path), 'utf8')));
  return [`--tags-filter=${tags}`, ...skipped.map((path) => `--exclude=${path}`)];
}

const isFull = process.argv.includes('--full');
const given = process.argv.slice(2).filter((arg) => arg !== '--full');
const { filter, options } = parseCLI(['vitest', ...given]);
const isFiltered = filter.length > 0 || options.project || options.testNamePattern || options.tagsFilter;
const isMainRun = !isFull && !isFiltered;

const args = ['--project=!install', ...given];
if (isFull) args.push(...tierArguments(TIERS.full));
if (isMainRun) args.push(...tierArguments(TIERS.main));
const projects = listProjects(args);
if (projects.length === 0)
  fail(
    `No test file matches "${given.join(' ')}". A filter is part of a path in test/unit, test/integration or test/e2e.`,
  );

const needs = new Set(projects.flatMap((project) => NEEDS[project]));
if (needs.size > 0) run(process.execPath, ['scripts/setup.mjs', ...needs]);

const steps = isMainRun ? [runScript('lint'), runScript('types')] : [];
if (projects.includes('e2e')) steps.push(buildArchive());
else if (projects.includes('integration')) steps.push(build());
if ((await Promise.all(steps)).includes(false)) fail('0 passed, 1 failed');

const canCutNetwork = spawnSync(OFFLINE[0], [...OFFLINE.slice(1), 'true']).status === 0;
process.exitCode = runVitest({ wrapper: canCutNetwork ? OFFLINE : [], args, reportName: 'report.json' });
