import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { checkout } from '../rig/rig.ts';
import { addRemote, test } from '../rig/work.ts';

const installGh = (rig) => rig.write('bin/gh', `#!/bin/sh\nexec node '${join(checkout, 'test/rig/gh.mjs')}' "$@"\n`);
const changePull = (rig, change) =>
  rig.write('pull.json', JSON.stringify({ ...JSON.parse(rig.read('pull.json')), ...change }));

test('work is pushed to a pull request, whose failures and comments reach the agent, and is archived on merge', async ({
  rig,
  core,
}) => {
  addRemote(rig);
  const { cwd } = await core.start('a', 'codex', { view: 'chat', worktree: {}, prompt: 'Fix the total.' });
  await core.wait('a', 'idle');
  rig.write(`${cwd}/a.txt`, 'a\n');
  installGh(rig);
  await rig.muster('pr', 'a', '--archive-on-merge');
  expect(JSON.parse(rig.read('pull.json'))).toMatchObject({
    title: 'Fix the total',
    headRefName: 'muster/a',
    baseRefName: 'main',
  });
  const headRefOid = rig.git(join(rig.home, 'origin.git'), 'rev-parse', 'muster/a');
  expect(rig.git(cwd, 'show', `${headRefOid}:a.txt`)).toBe('a');

  changePull(rig, {
    headRefOid,
    reviewDecision: 'CHANGES_REQUESTED',
    statusCheckRollup: [
      {
        __typename: 'CheckRun',
        name: 'test',
        status: 'COMPLETED',
        conclusion: 'FAILURE',
        detailsUrl: 'https://forge.invalid/acme/shop/actions/runs/1/job/2',
      },
      { __typename: 'CheckRun', name: 'build', status: 'IN_PROGRESS', conclusion: '' },
      { __typename: 'StatusContext', context: 'lint', state: 'SUCCESS' },
    ],
    reviews: [{ author: { login: 'reviewer' }, state: 'CHANGES_REQUESTED', body: 'Needs a test' }],
    lineComments: [{ path: 'a.txt', line: 1, body: 'Round here', user: { login: 'reviewer' } }],
  });
  expect((await rig.run(['pr', 'a', '--status'])).stdout).toContain('#12 1 check failed, changes requested, 1 comment');
  await rig.muster('pr', 'a', '--send');
  await core.wait('a', 'idle');
  expect(rig.model.lastHeard()).toMatch(/job 2: expected 6.*Needs a test.*a\.txt:1: Round here/);

  changePull(rig, { state: 'MERGED' });
  await core.call('workspace.refresh');
  await expect.poll(() => core.call('agent.list')).toEqual([]);
  expect([existsSync(cwd), (await rig.muster('archive')).length]).toEqual([false, 1]);
});

test('a merged pull request does not take newer work with it, and one can be picked up by its number', async ({
  rig,
  core,
  worker,
}) => {
  addRemote(rig);
  installGh(rig);
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  await rig.muster('pr', 'a');
  await rig.muster('rm', 'a');
  const next = await worker('b', {}, { pullRequest: 12 });
  expect((await core.get('b')).git).toMatchObject({ branch: 'muster/a', pullRequest: { number: 12 } });
  await rig.muster('pr', 'b', '--archive-on-merge');
  changePull(rig, { state: 'MERGED', headRefOid: rig.git(next, 'rev-parse', 'HEAD') });
  rig.write(`${next}/later.txt`, '');
  await rig.muster('pr', 'b', '--status');
  expect((await core.lines('b')).at(-1)).toContain('has work that the pull request lacks');
  expect([existsSync(cwd), existsSync(next)]).toEqual([false, true]);
});
