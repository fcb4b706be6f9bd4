// Where `muster pr` pushes, whatever the branch tracks and however git is configured.
// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { findOrCreatePull, pushBranch } from '../../electron/git/github/publish.ts';
import { choosePushTarget } from '../../electron/git/github/push-target.ts';
import { test, tipOf } from '../rig/github.ts';

const upstreamOf = (rig, cwd) => rig.git(cwd, 'rev-parse', '--abbrev-ref', '@{upstream}');

test.for(['main', 'shared'])(
  'a branch that tracks origin/%s is pushed under its own name, and keeps its upstream',
  async (tracked, { rig, worker, github }) => {
    const origin = github.setUpOrigin();
    origin.commit('shared', { 'shared.txt': '' });
    github.open(origin, 'shared', { author: 'maintainer' });
    const before = origin.branches();
    rig.git(rig.shop, 'fetch');
    rig.git(rig.shop, 'branch', 'feature', `origin/${tracked}`);
    const cwd = await worker('a', { 'a.txt': 'a\n' }, { branch: 'feature' });
    await rig.run(['pr', 'a']);
    expect(origin.branches()).toEqual({ ...before, feature: tipOf(rig, cwd) });

    rig.write(`${cwd}/b.txt`, 'b\n');
    await rig.muster('pr', 'a');
    expect(origin.branches()).toEqual({ ...before, feature: tipOf(rig, cwd) });
    expect(github.pulls.map(({ head }) => head)).toEqual(['shared', 'feature']);
    expect(upstreamOf(rig, cwd)).toBe(`origin/${tracked}`);
  },
);

test('the base and the default branch are never pushed to, and nothing is committed for them', async ({
  rig,
  worker,
  github,
}) => {
  const origin = github.setUpOrigin();
  origin.commit('release', { 'release.txt': '' });
  rig.git(rig.shop, 'fetch');
  rig.git(rig.shop, 'switch', '--detach');
  const before = origin.branches();
  const cwd = await worker('a', { 'a.txt': 'a\n' }, { base: 'release' });
  const onMain = await worker('b', { 'b.txt': 'b\n' }, { branch: 'main' });
  rig.git(cwd, 'switch', 'release');

  const [toBase, toDefault] = [await rig.run(['pr', 'a']), await rig.run(['pr', 'b'])];
  expect(origin.branches()).toEqual(before);
  expect(toBase.stderr).toContain('release is the base of the pull request');
  expect(toDefault.stderr).toContain('main is the default branch of acme/shop');
  expect([tipOf(rig, cwd), tipOf(rig, onMain)]).toEqual([before.release, before.main]);
});

test.for([
  ['push.default', 'matching'],
  ['push.followTags', 'true'],
  ['remote.origin.push', 'refs/heads/muster/a:refs/heads/main'],
  ['remote.origin.mirror', 'true'],
  ['push.recurseSubmodules', 'only'],
])('with %s set to %s, one branch is pushed and nothing else', async ([key, value], { rig, worker, github }) => {
  const origin = github.setUpOrigin();
  const { main } = origin.branches();
  rig.commit(rig.shop, { 'unpushed.txt': '' });
  rig.git(rig.shop, 'tag', '-m', 'Private', 'private');
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  rig.git(rig.shop, 'config', key, value);
  await rig.muster('pr', 'a', '--yes');
  expect(origin.git('show-ref').split('\n')).toEqual([
    `${main} refs/heads/main`,
    `${tipOf(rig, cwd)} refs/heads/muster/a`,
    `${tipOf(rig, cwd)} refs/pull/1/head`,
  ]);
  expect(upstreamOf(rig, cwd)).toBe('origin/muster/a');
});

test("git's settings for the remote to push to are followed, the branch's own first", async ({
  rig,
  worker,
  github,
}) => {
  const origin = github.setUpOrigin();
  const [team, lab] = ['team', 'lab'].map((name) =>
    github.repository(`${name}/shop`, { parent: origin, canPush: true }),
  );
  github.addRemotes({ team, lab });
  rig.git(rig.shop, 'config', 'remote.pushDefault', 'team');
  rig.git(rig.shop, 'config', 'branch.muster/b.pushRemote', 'lab');
  rig.git(rig.shop, 'config', 'branch.muster/c.pushRemote', 'no_push');
  for (const name of ['a', 'b', 'c']) await worker(name, { 'a.txt': name });
  await rig.muster('pr', 'a');
  await rig.muster('pr', 'b');
  const refused = await rig.run(['pr', 'c']);
  expect([origin, team, lab].map((repository) => Object.keys(repository.branches()))).toEqual([
    ['main'],
    ['main', 'muster/a'],
    ['main', 'muster/b'],
  ]);
  expect(github.pulls.map(({ headRepository }) => headRepository.name)).toEqual(['team/shop', 'lab/shop']);
  expect(refused.stderr).toContain('no_push');
});

test('a branch that was renamed still goes to its pull request, also under a new agent', async ({
  rig,
  worker,
  github,
}) => {
  const origin = github.setUpOrigin();
  const { main } = origin.branches();
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  await rig.muster('pr', 'a');
  rig.git(cwd, 'branch', '--move', 'totals');
  rig.write(`${cwd}/b.txt`, 'b\n');
  await rig.muster('pr', 'a');
  expect(origin.branches()).toEqual({ main, 'muster/a': tipOf(rig, cwd) });

  await rig.muster('rm', 'a');
  const next = await worker('b', { 'c.txt': 'c\n' }, { branch: 'totals' });
  await rig.muster('pr', 'b');
  expect(origin.branches()).toEqual({ main, 'muster/a': tipOf(rig, next) });
  expect(github.pulls).toHaveLength(1);
});

test('each branch that an agent switches to has a pull request of its own', async ({ rig, worker, github }) => {
  const origin = github.setUpOrigin();
  const { main } = origin.branches();
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  await rig.muster('pr', 'a');
  // gh would take this name for the number of a pull request.
  rig.git(cwd, 'switch', '--create', '1');
  rig.write(`${cwd}/b.txt`, 'b\n');
  await rig.muster('pr', 'a');
  const second = tipOf(rig, cwd);
  rig.git(cwd, 'switch', 'muster/a');
  rig.git(cwd, 'merge', '1');
  rig.write(`${cwd}/c.txt`, 'c\n');
  const { git } = await rig.muster('pr', 'a');
  expect(origin.branches()).toEqual({ main, 'muster/a': tipOf(rig, cwd), 1: second });
  expect(github.pulls.map(({ head }) => head)).toEqual(['muster/a', '1']);
  expect(git.pullRequest.number).toBe(1);
});

test('commits that the remote branch has gained are not overwritten, and the advice names that branch', async ({
  rig,
  worker,
  github,
}) => {
  const origin = github.setUpOrigin();
  rig.git(rig.shop, 'branch', 'feature', 'origin/main');
  const cwd = await worker('a', { 'a.txt': 'a\n' }, { branch: 'feature' });
  await rig.muster('pr', 'a');
  const suggested = origin.commit('feature', { 'suggestion.txt': '' });
  rig.write(`${cwd}/b.txt`, 'b\n');
  const { stderr } = await rig.run(['pr', 'a']);
  expect(origin.branches().feature).toBe(suggested);

  rig.git(cwd, ...(/`git (.*?)`/.exec(stderr)?.[1].split(' ') ?? []));
  await rig.muster('pr', 'a');
  expect(origin.git('ls-tree', '--name-only', 'refs/pull/1/head')).toMatch(/b\.txt.*suggestion\.txt/s);
});

test('work after a merge gets a new pull request, and a push with no pull request says both', async ({
  rig,
  worker,
  github,
}) => {
  const origin = github.setUpOrigin();
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  await rig.muster('pr', 'a');
  github.pulls[0].merge({ squash: true, deleteBranch: true });
  rig.write(`${cwd}/b.txt`, 'b\n');
  await rig.muster('pr', 'a');
  expect(github.pulls.map(({ state }) => state)).toEqual(['MERGED', 'OPEN']);

  rig.git(rig.shop, 'branch', 'unpushed');
  const other = await worker('b', { 'c.txt': 'c\n' }, { base: 'unpushed' });
  const { stderr } = await rig.run(['pr', 'b']);
  expect(origin.branches()['muster/b']).toBe(tipOf(rig, other));
  expect(stderr).toMatch(/was pushed to acme\/shop, but no pull request was opened.*Base ref must be a branch/);
});

test("a renamed copy of someone else's branch is pushed under its new name", async ({ rig, github }) => {
  const origin = github.setUpOrigin();
  const shared = origin.commit('shared', { 'shared.txt': '' });
  github.open(origin, 'shared', { author: 'maintainer' });
  rig.git(rig.shop, 'fetch');
  rig.git(rig.shop, 'switch', 'shared');
  rig.git(rig.shop, 'branch', '--move', 'mine');
  rig.commit(rig.shop, { 'a.txt': 'a\n' });
  const git = github.gitIn(rig.shop);
  const mine = await pushBranch(git, await choosePushTarget(git, { branch: 'mine' }));
  expect(origin.branches()).toMatchObject({ shared, mine });
});

test("gh is not misled by the user's variables, and starts no fsmonitor", async ({ rig, github }) => {
  const origin = github.setUpOrigin();
  rig.git(rig.shop, 'switch', '--create', 'feature');
  rig.commit(rig.shop, { 'a.txt': 'a\n' });
  rig.write('monitor', '#!/bin/sh\ntouch "$HOME/ran"\n');
  rig.git(rig.shop, 'config', 'core.fsmonitor', join(rig.home, 'monitor'));
  const git = github.gitIn(rig.shop, { GH_REPO: 'acme/other', GH_FORCE_TTY: '1', CLICOLOR_FORCE: '1' });
  const target = await choosePushTarget(git, { branch: 'feature' });
  await pushBranch(git, target);
  await findOrCreatePull(git, target, '--Title\n\nBody');
  expect(github.pulls).toMatchObject([{ repository: origin, title: '--Title', body: 'Body', base: 'main' }]);
  expect(existsSync(join(rig.home, 'ran'))).toBe(false);
  expect(() => github.open(origin, 'feature')).toThrow('A pull request already exists for acme:feature.');
});
