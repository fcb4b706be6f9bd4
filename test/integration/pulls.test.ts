// @module-tag full
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../rig/github.ts';
import { writeFiles } from '../rig/rig.ts';
import { shellGate } from '../rig/scripted.ts';
import { QUICK } from '../rig/tiers.ts';

test(
  'work is pushed to a pull request, whose failures and comments reach the agent, and is archived on merge',
  QUICK,
  async ({ rig, core, github }) => {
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
    expect((await rig.run(['pr', 'a', '--status'])).stdout).toContain(
      '#1 1 check failed, changes requested, 1 comment',
    );
    await rig.muster('pr', 'a', '--send');
    await core.wait('a', 'idle');
    expect(rig.model.lastRequest()).toMatch(/The check \S+test\S+ failed.*Needs a test.*a\.txt:1: Round here/);

    pull.merge();
    await core.call('workspace.refresh');
    await expect.poll(() => core.call('agent.list')).toEqual([]);
    expect([existsSync(cwd), (await rig.muster('archive')).length]).toEqual([false, 1]);
  },
);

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

test.for([
  ['what setup made', {}, true],
  ['an ignored file of its own', { 'build/result.txt': 'a night of work\n' }, false],
  ['a copied file that was edited', { '.env': 'KEY=2\n' }, false],
])(
  'on merge, a worktree with %s is archived only if nothing is lost',
  async ([, files, isArchived], { rig, core, agent, github }) => {
    github.setUpOrigin();
    writeFiles(rig.shop, {
      '.env': 'KEY=1\n',
      '.muster/workspace.yml': 'copy: .env\nsetup: mkdir build && touch build/made\n',
    });
    const cwd = await agent('a', { 'a.txt': 'a\n' });
    await rig.muster('pr', 'a', '--archive-on-merge');
    writeFiles(cwd, files);
    github.pulls[0].merge();
    await core.call('workspace.refresh');
    if (isArchived) return expect.poll(() => existsSync(cwd)).toBe(false);
    await expect
      .poll(async () => (await core.get('a')).operation)
      .toMatchObject({ kind: 'remove', code: 'needs-confirmation' });
    for (const [path, text] of Object.entries(files)) expect(rig.read(`${cwd}/${path}`)).toBe(text);
  },
);

test(
  'a push takes the tree that was shown, and commits nothing that a hook refuses',
  QUICK,
  async ({ rig, core, agent, github }) => {
    const origin = github.setUpOrigin();
    await agent('a', { 'a.txt': 'a\n' });
    const { to } = await rig.muster('diff', 'a');
    await core.turn('a', '$ touch unreviewed.txt');
    expect((await rig.run(['pr', 'a', '--tree', to])).stderr).toContain('changed since you saw it');
    rig.write('shop/.git/hooks/pre-commit', '#!/bin/sh\necho Not today; exit 1\n');
    expect((await rig.run(['pr', 'a'])).stderr).toContain('Not today');
    expect(Object.keys(origin.branches())).toEqual(['main']);
  },
);

test("Git LFS's pre-push runs from a relative, ignored hooks folder, so the remote gets the content", async ({
  rig,
  agent,
  github,
}) => {
  const origin = github.setUpOrigin();
  rig.write('shop/.husky/_/.gitignore', '*\n');
  rig.git(rig.shop, 'config', 'core.hooksPath', '.husky/_');
  rig.git(rig.shop, 'lfs', 'install', '--local');
  rig.commit(rig.shop, { '.gitattributes': '*.bin filter=lfs -text\n' });
  rig.git(rig.shop, 'push');
  await agent('a', { 'logo.bin': 'large\n' });
  await rig.muster('pr', 'a');
  const [, oid, first, second] = /sha256:((..)(..)\w+)/.exec(origin.git('show', 'muster/a:logo.bin'));
  expect(rig.read(`${origin.path}/lfs/objects/${first}/${second}/${oid}`)).toBe('large\n');
});

test("pre-commit sees the agent's own commits before they are pushed", async ({ rig, agent, github }) => {
  const origin = github.setUpOrigin();
  rig.write('shop/.git/hooks/pre-commit', '#!/bin/sh\n! git diff --cached | grep SECRET_KEY\n');
  await agent('a', '$ echo SECRET_KEY > key.txt; git add -A; git commit --no-verify -m Own');
  expect([(await rig.run(['pr', 'a'])).stderr, Object.keys(origin.branches())]).toEqual([
    expect.stringContaining('+SECRET_KEY'),
    ['main'],
  ]);
});

test('pre-push shows its words, can be cancelled, and is skipped without losing the files of Git LFS', async ({
  rig,
  agent,
  github,
}) => {
  const origin = github.setUpOrigin();
  const gate = shellGate(rig);
  rig.git(rig.shop, 'lfs', 'install', '--local');
  rig.write('shop/.git/hooks/pre-push', `#!/bin/sh\n${gate.command}\necho Not on a Friday.; exit 1\n`);
  await agent('a', { '.gitattributes': '*.bin filter=lfs -text\n', 'logo.bin': 'large\n' });
  const pushing = rig.run(['pr', 'a']);
  await gate.reached();
  await rig.muster('cancel', 'a');
  expect((await pushing).stderr).toContain('pre-push hook was stopped');
  gate.open();
  expect([(await rig.run(['pr', 'a'])).stderr, Object.keys(origin.branches())]).toEqual([
    expect.stringContaining('Not on a Friday.'),
    ['main'],
  ]);
  await rig.muster('pr', 'a', '--no-verify');
  const [, oid, first, second] = /sha256:((..)(..)\w+)/.exec(origin.git('show', 'muster/a:logo.bin'));
  expect(rig.read(`${origin.path}/lfs/objects/${first}/${second}/${oid}`)).toBe('large\n');
});

test("a script publishes the user's own commits on the base only with --yes", async ({ rig, agent, github }) => {
  const origin = github.setUpOrigin();
  rig.commit(rig.shop, { 'wip.txt': '' }, 'Do not push');
  await agent('a', { 'a.txt': 'a\n' });
  expect([(await rig.run(['pr', 'a'])).stderr, Object.keys(origin.branches())]).toEqual([
    expect.stringMatching(/"Do not push".*--yes/),
    ['main'],
  ]);
  await rig.muster('pr', 'a', '--yes');
  expect(origin.git('log', '--format=%s', 'muster/a')).toContain('Do not push');
});

test("a push asks before it publishes the user's own commits on the base", async ({ rig, core, agent, github }) => {
  const origin = github.setUpOrigin();
  rig.commit(rig.shop, { 'wip.txt': '' }, 'Do not push');
  await agent('a', { 'a.txt': 'a\n' });
  await expect(core.call('pull.publish', { agent: 'a' })).rejects.toThrow('"Do not push"');
  expect(Object.keys(origin.branches())).toEqual(['main']);
  await core.call('operation.retry', { agent: 'a', id: (await core.get('a')).operation.id, confirmed: true });
  expect(origin.git('log', '--format=%s', 'muster/a')).toContain('Do not push');
});
