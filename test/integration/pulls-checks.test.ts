// What Muster says of a pull request's checks, and what it sends the agent.
// @module-tag full
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { describePull } from '../../shared/format/work-wording.ts';
import { test as base } from '../rig/github.ts';

const test = base.extend({
  /** The open pull request of the shell `a`. */
  pull: async ({ rig, worker, github }, use) => {
    github.setUpOrigin();
    await worker('a', { 'a.txt': 'a\n' });
    await rig.muster('pr', 'a');
    await use(github.pulls[0]);
  },
});

const refresh = async (core) => (await core.call('pull.refresh', { agent: 'a' })).git.pullRequest;
const sorted = (checks) => checks.map(({ name, bucket }) => `${name} ${bucket}`).sort();

test('the latest run of each check counts, in the bucket that gh gives it', async ({ rig, core, pull }) => {
  const states = 'SUCCESS NEUTRAL SKIPPED FAILURE TIMED_OUT ACTION_REQUIRED CANCELLED STALE QUEUED IN_PROGRESS';
  pull.addChecks(
    { name: 'rerun', state: 'FAILURE' },
    { name: 'superseded', state: 'CANCELLED' },
    // The later runs are then on the second page.
    ...Array.from({ length: 100 }, (_, index) => ({ name: `shard ${index}`, state: 'SUCCESS' })),
    { name: 'rerun', state: 'SUCCESS' },
    { name: 'superseded', state: 'IN_PROGRESS' },
    { name: 'test', state: 'FAILURE' },
    { name: 'test', state: 'SUCCESS', event: 'push' },
    { name: 'test', state: 'SUCCESS', workflow: 'Docs' },
    ...states.split(' ').map((state) => ({ name: state, state })),
    ...['ERROR', 'EXPECTED', 'PENDING', 'SUCCESS'].map((state) => ({ name: `status ${state}`, state, isStatus: true })),
  );
  const { checks } = await refresh(core);
  const namesOf = (wanted) => checks.flatMap(({ name, state }) => (state === wanted ? name : [])).sort();
  expect(namesOf('failed')).toEqual(['ACTION_REQUIRED', 'FAILURE', 'TIMED_OUT', 'status ERROR', 'test']);
  expect(namesOf('pending')).toContain('CANCELLED');
  expect(new Set(checks.map(({ state }) => state))).toEqual(new Set(['pending', 'passed', 'failed']));

  const args = ['pr', 'checks', pull.url, '--json=name,bucket'];
  const { stdout } = await promisify(execFile)(join(rig.home, 'bin/gh'), args, { env: rig.env, cwd: rig.shop });
  expect(sorted(checks)).toEqual(sorted(JSON.parse(stdout)));
});

test('the summary says that checks passed only when they did', async ({ core, pull }) => {
  const after = async (name, state) => {
    pull.addChecks({ name, state });
    return describePull(await refresh(core));
  };
  expect(await after('docs', 'SKIPPED')).toBe('#1 checks skipped');
  expect(await after('lint', 'SUCCESS')).toBe('#1 checks passed');
  expect(await after('test', 'CANCELLED')).toBe('#1 1 check cancelled');
  expect(await after('test', 'STARTUP_FAILURE')).toBe('#1 1 check failed');
  expect(await after('test', 'QUEUED')).toBe('#1 checks pending');
});

test('a pull request that an older release stored is described by its states', () => {
  const describe = (...states) =>
    describePull({ number: 1, state: 'open', comments: 0, checks: states.map((state) => ({ name: 'test', state })) });
  expect([describe('passed'), describe('passed', 'pending'), describe('pending', 'failed')]).toEqual([
    '#1 checks passed',
    '#1 checks pending',
    '#1 1 check failed',
  ]);
});

test("the last commit's checks are not reported for the one that was just pushed", async ({ rig, core, pull }) => {
  pull.addChecks({ name: 'test', state: 'SUCCESS' });
  pull.lag();
  rig.write(`${(await core.get('a')).cwd}/b.txt`, 'b\n');
  expect((await rig.muster('pr', 'a')).git.pullRequest.checks).toEqual([]);
});

test("a failed job's log reaches the agent while the rest of its run is going", async ({ rig, core, github }) => {
  const origin = github.setUpOrigin();
  origin.commit('feature', { 'a.txt': 'a\n' });
  const lines = [
    '\x1b[31mexpected 6, got 3\x1b[0m',
    '##[error]Process completed with exit code 1.',
    ...Array.from({ length: 400 }, () => 'Post job cleanup.'),
  ];
  const log = lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}\n`).join('');
  github
    .open(origin, 'feature')
    .addChecks(
      { name: 'flaky', state: 'FAILURE', log: 'an old failure' },
      { name: 'flaky', state: 'SUCCESS' },
      { name: 'test', state: 'FAILURE', log },
      { name: 'expired', state: 'FAILURE' },
      { name: 'deploy', state: 'CANCELLED' },
      { name: 'build', state: 'IN_PROGRESS' },
    );
  await core.start('a', 'codex', { view: 'chat', worktree: { pullRequest: 1 } });
  await rig.muster('pr', 'a', '--send');
  await core.wait('a', 'idle');
  const heard = rig.model.lastRequest();
  expect(heard).toContain('```\\nexpected 6, got 3\\n##[error]Process completed with exit code 1.\\n```');
  expect(heard).toMatch(/expired.*Its log could not be read/);
  expect(heard).not.toMatch(/an old failure|The check \S+(flaky|deploy)/);
});
