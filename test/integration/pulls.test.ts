import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../rig/github.ts';

test('work is pushed to a pull request, whose failures and comments reach the agent, and is archived on merge', async ({
  rig,
  core,
  github,
}) => {
  const origin = github.setUpOrigin();
  const { cwd } = await core.start('a', 'codex', { view: 'chat', worktree: {}, prompt: 'Fix the total.' });
  await core.wait('a', 'idle');
  rig.write(`${cwd}/a.txt`, 'a\n');
  await rig.muster('pr', 'a', '--archive-on-merge');
  expect(github.pulls).toMatchObject([{ title: 'Fix the total', head: 'muster/a', base: 'main' }]);
  expect(origin.git('show', 'refs/pull/1/head:a.txt')).toBe('a');

  const [pull] = github.pulls;
  pull.addChecks(
    { name: 'test', state: 'FAILURE' },
    { name: 'build', state: 'IN_PROGRESS' },
    { name: 'lint', state: 'SUCCESS', isStatus: true },
  );
  pull.review('CHANGES_REQUESTED', 'Needs a test');
  pull.comment('Round here', { path: 'a.txt', line: 1 });
  expect((await rig.run(['pr', 'a', '--status'])).stdout).toContain('#1 1 check failed, changes requested, 1 comment');
  await rig.muster('pr', 'a', '--send');
  await core.wait('a', 'idle');
  expect(rig.model.lastHeard()).toMatch(/The check \S+test\S+ failed.*Needs a test.*a\.txt:1: Round here/);

  pull.merge();
  await core.call('workspace.refresh');
  await expect.poll(() => core.call('agent.list')).toEqual([]);
  expect([existsSync(cwd), (await rig.muster('archive')).length]).toEqual([false, 1]);
});

test('a merged pull request does not take newer work with it, and one can be picked up by its number', async ({
  rig,
  core,
  worker,
  github,
}) => {
  github.setUpOrigin();
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  await rig.muster('pr', 'a');
  await rig.muster('rm', 'a');
  const next = await worker('b', {}, { pullRequest: 1 });
  expect((await core.get('b')).git).toMatchObject({ branch: 'muster/a', pullRequest: { number: 1 } });
  await rig.muster('pr', 'b', '--archive-on-merge');
  github.pulls[0].merge();
  rig.write(`${next}/later.txt`, '');
  await rig.muster('pr', 'b', '--status');
  expect((await core.lines('b')).at(-1)).toContain('has work that the pull request lacks');
  expect([existsSync(cwd), existsSync(next)]).toEqual([false, true]);
});
