// Pull requests between forks, and picking one up by its number in every kind of clone.
// @module-tag full
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { plan } from '../../electron/features/worktrees/plan.ts';
import { RemoteReader, shownRemote } from '../../electron/git/github/remotes.ts';
import { HOST, remoteUrl, SSH_ALIAS } from '../rig/github/repositories.ts';
import { test, tipOf } from '../rig/github.ts';

const routesOf = (github) =>
  github.pulls.map(({ headRepository, head, repository }) => `${headRepository.name}:${head} > ${repository.name}`);

const LAYOUTS = [
  { origin: 'fork', upstream: 'parent' },
  { origin: 'fork' },
  { origin: 'parent', mine: 'fork' },
  { origin: 'parent', upstream: 'fork' },
];

test.for(LAYOUTS)(
  'with the remotes %j, work goes to the fork and its pull request to the parent',
  async (remotes, { rig, worker, github }) => {
    const { parent, fork } = github.setUpFork({ remotes, canPushToParent: true });
    const before = parent.branches();
    const cwd = await worker('a', { 'a.txt': 'a\n' });
    await rig.muster('pr', 'a');
    expect(routesOf(github)).toEqual(['contributor/shop:muster/a > acme/shop']);

    fork.commit('feature', { 'feature.txt': '' });
    const opened = github.open(parent, 'contributor:feature');
    rig.git(rig.shop, 'fetch', '--all');
    const next = await worker('b', { 'b.txt': 'b\n' }, { branch: 'feature' });
    expect((await rig.muster('pr', 'b')).git.pullRequest.url).toBe(opened.url);
    expect(github.pulls.map((pull) => pull.headOid())).toEqual([tipOf(rig, cwd), tipOf(rig, next)]);
    expect(parent.branches()).toEqual(before);
  },
);

test.for([...LAYOUTS, { origin: 'parent' }])(
  "with the remotes %j, a number is the parent's, and a pull request from the user's fork is pushed to",
  async (remotes, { rig, worker, github }) => {
    const { parent, fork } = github.setUpFork({ remotes });
    fork.commit('inner', { 'inner.txt': '' });
    github.open(fork, 'inner');
    const head = fork.commit('feature', { 'feature.txt': '' });
    const pull = github.open(parent, 'contributor:feature');
    const before = fork.branches();
    const cwd = await worker('a', { 'a.txt': 'a\n' }, { pullRequest: 1 });
    expect(tipOf(rig, cwd)).toBe(head);

    await rig.muster('pr', 'a');
    expect(fork.branches()).toEqual({ ...before, feature: tipOf(rig, cwd) });
    expect([github.pulls.length, pull.headOid()]).toEqual([2, tipOf(rig, cwd)]);
  },
);

test("a stranger's pull request is fetched with no ref written, and is not pushed to", async ({
  rig,
  worker,
  github,
}) => {
  const { parent, fork } = github.setUpFork();
  const stranger = github.repository('stranger/shop', { parent });
  fork.commit('inner', { 'inner.txt': '' });
  github.open(fork, 'inner');
  const head = stranger.commit('main', { 'theirs.txt': '' });
  github.open(parent, 'stranger:main', { author: 'stranger' });
  const before = [parent, fork, stranger].map((repository) => repository.branches());
  await plan({ git: github.gitIn(rig.shop), root: rig.shop }, { pullRequest: 1 });
  // Git keeps this folder after its last ref is deleted.
  expect(existsSync(join(rig.shop, '.git/refs/muster'))).toBe(false);
  const cwd = await worker('a', { 'a.txt': 'a\n' }, { pullRequest: 1 });
  expect(tipOf(rig, cwd)).toBe(head);

  expect((await rig.run(['pr', 'a'])).stderr).toContain('to which Muster does not push');
  expect([parent, fork, stranger].map((repository) => repository.branches())).toEqual(before);
});

test.for(['acme', 'stranger'])(
  "a pull request from %s whose ref is not at GitHub's commit is refused",
  async (owner, { core, worker, github }) => {
    const origin = github.setUpOrigin();
    const source = owner === 'acme' ? origin : github.repository('stranger/shop', { parent: origin });
    source.commit('feature', { 'seen.txt': '' });
    github.open(origin, `${owner}:feature`).lag();
    source.commit('feature', { 'unseen.txt': '' });
    await expect(worker('a', {}, { pullRequest: 1 })).rejects.toThrow(/GitHub reports \w+ as the head of/);
    expect(await core.call('agent.list')).toEqual([]);
  },
);

test("other people's pull requests from a branch of the same name are not the agent's", async ({
  rig,
  worker,
  github,
}) => {
  const { parent, fork } = github.setUpFork({ canPushToParent: true });
  const theirs = parent.commit('muster/a', { 'theirs.txt': '' });
  github.open(parent, 'muster/a', { author: 'maintainer' });
  github.repository('stranger/shop', { parent }).commit('muster/a', { 'other.txt': '' });
  github.open(parent, 'stranger:muster/a', { author: 'stranger' });
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  expect((await rig.run(['pr', 'a', '--status'])).stderr).toContain('muster/a has no pull request');

  expect((await rig.muster('pr', 'a')).git.pullRequest.number).toBe(3);
  expect([parent.branches()['muster/a'], fork.branches()['muster/a']]).toEqual([theirs, tipOf(rig, cwd)]);
});

test('in one repository, the status is of the pull request that has the commits of the branch', async ({
  rig,
  worker,
  github,
}) => {
  const origin = github.setUpOrigin();
  const theirs = origin.commit('muster/a', { 'theirs.txt': '' });
  github.open(origin, 'muster/a', { author: 'maintainer' });
  await worker('a', { 'a.txt': 'a\n' });
  expect((await rig.run(['pr', 'a', '--status'])).stderr).toContain('muster/a has no pull request');
  expect((await rig.run(['pr', 'a'])).stderr).toContain('rename');
  expect(origin.branches()['muster/a']).toBe(theirs);

  const cwd = await worker('b');
  rig.commit(cwd, { 'b.txt': 'b\n' });
  rig.git(cwd, 'push', 'origin', 'HEAD');
  github.open(origin, 'muster/b');
  expect((await rig.muster('pr', 'b', '--status')).git.pullRequest.number).toBe(2);
});

test("a pull request stays in a fork that is gh's default repository, or is an organisation's", async ({
  rig,
  worker,
  github,
}) => {
  const { parent } = github.setUpFork();
  rig.git(rig.shop, 'config', 'remote.origin.gh-resolved', 'base');
  await worker('a', { 'a.txt': 'a\n' });
  await rig.muster('pr', 'a');

  for (const remote of ['origin', 'upstream']) rig.git(rig.shop, 'remote', 'remove', remote);
  github.addRemotes({ origin: github.repository('team/shop', { parent, canPush: true }) });
  await worker('b', { 'b.txt': 'b\n' });
  await rig.muster('pr', 'b');
  expect(routesOf(github)).toEqual(['contributor/shop:muster/a > contributor/shop', 'team/shop:muster/b > team/shop']);
});

test('a remote is known by its push address, through an ssh alias and in any letter case', async ({
  rig,
  worker,
  github,
}) => {
  const { fork } = github.setUpFork({ remotes: { origin: 'parent' } });
  rig.git(rig.shop, 'remote', 'set-url', '--push', 'origin', `ssh://git@${SSH_ALIAS}/contributor/shop`);
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  rig.git(rig.shop, 'remote', 'set-url', 'origin', remoteUrl('Acme/Shop'));
  await rig.muster('pr', 'a');
  expect(routesOf(github)).toEqual(['contributor/shop:muster/a > acme/shop']);
  expect(fork.branches()['muster/a']).toBe(tipOf(rig, cwd));
});

test('nothing is pushed where no pull request can come from, or to a remote whose pushes are turned off', async ({
  rig,
  worker,
  github,
}) => {
  const upstream = github.repository('acme/shop', { canPush: true });
  const copy = github.repository('contributor/private');
  github.addRemotes({ origin: copy, upstream });
  upstream.commit('feature', { 'feature.txt': '' });
  github.open(upstream, 'feature');
  const before = [upstream.branches(), copy.branches()];
  await worker('a', { 'a.txt': 'a\n' });
  expect((await rig.run(['pr', 'a'])).stderr).toContain('contributor/private is not a fork of acme/shop');

  rig.git(rig.shop, 'remote', 'set-url', '--push', 'upstream', 'no_push');
  await worker('b', { 'b.txt': 'b\n' }, { pullRequest: 1 });
  expect((await rig.run(['pr', 'b'])).stderr).toContain('upstream is set not to push to acme/shop');
  expect([upstream.branches(), copy.branches()]).toEqual(before);
});

test('a user who cannot push and has no fork is told so before anything is committed', async ({
  rig,
  worker,
  github,
}) => {
  const { parent } = github.setUpFork({ remotes: { origin: 'parent' } });
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  expect((await rig.run(['pr', 'a'])).stderr).toContain('You cannot push to acme/shop');
  expect(tipOf(rig, cwd)).toBe(parent.branches().main);
});

test("picking up a pull request leaves other branches of its name alone, and a fork's default branch", async ({
  rig,
  worker,
  github,
}) => {
  const { parent, fork } = github.setUpFork();
  const heads = ['feature', 'main'].map((branch) => fork.commit(branch, { [`${branch}.txt`]: '' }));
  for (const branch of ['feature', 'main']) github.open(parent, `contributor:${branch}`);
  rig.commit(rig.shop, { 'unrelated.txt': '' });
  rig.git(rig.shop, 'branch', 'feature');
  const cwd = await worker('a', { 'a.txt': 'a\n' }, { pullRequest: 1 });
  const onMain = await worker('b', { 'b.txt': 'b\n' }, { pullRequest: 2 });
  expect([tipOf(rig, cwd), tipOf(rig, onMain)]).toEqual(heads);

  await rig.muster('pr', 'a');
  expect((await rig.run(['pr', 'b'])).stderr).toContain('main is the default branch of contributor/shop');
  expect(fork.branches()).toEqual({ feature: tipOf(rig, cwd), main: heads[1] });
  expect(rig.git(rig.shop, 'rev-parse', 'feature')).toBe(tipOf(rig, rig.shop));
});

test.for(['--single-branch', '--depth=1', '--bare', '--mirror'])(
  'in a clone made with %s, a pull request is picked up with its changes, and pushed to',
  async (flag, { rig, core, github }) => {
    const origin = github.setUpOrigin();
    origin.commit('feature', { 'first.txt': '' });
    origin.git('branch', 'release', origin.commit('main', { 'news.txt': '' }));
    const pull = github.open(origin, 'feature', { base: 'release' });
    rig.git(rig.home, 'clone', flag, remoteUrl('acme/shop'), 'clone');
    const isBare = ['--bare', '--mirror'].includes(flag);
    if (isBare) rig.git(join(rig.home, 'clone'), 'worktree', 'add', '../checkout', 'main');
    const head = origin.commit('feature', { 'second.txt': '' });
    const before = origin.branches();

    const source = join(rig.home, isBare ? 'checkout' : 'clone');
    const { cwd } = await core.start('a', 'shell', { cwd: source, worktree: { pullRequest: 1 } });
    expect([tipOf(rig, cwd), rig.git(cwd, 'branch', '--show-current')]).toEqual([head, 'feature']);
    await expect.poll(async () => (await core.get('a')).git).toMatchObject({ behind: 1, changes: { files: 2 } });
    rig.write(`${cwd}/a.txt`, 'a\n');
    await rig.muster('pr', 'a');
    expect(origin.branches()).toEqual({ ...before, feature: tipOf(rig, cwd) });
    expect(github.pulls).toEqual([pull]);
  },
);

test('without gh, a number is taken from upstream before origin', async ({ rig, worker, github }) => {
  const { parent, fork } = github.setUpFork();
  fork.commit('inner', { 'inner.txt': '' });
  github.open(fork, 'inner');
  const head = parent.commit('feature', { 'feature.txt': '' });
  github.open(parent, 'feature');
  rmSync(join(rig.home, 'bin/gh'));
  expect(tipOf(rig, await worker('a', {}, { pullRequest: 1 }))).toBe(head);
  await expect(worker('b', {}, { pullRequest: 2 })).rejects.toThrow('upstream has no pull request 2.');
});

test('remotes are read in every form of address, and only those on the host count', async ({ rig, github }) => {
  const addresses = {
    scp: `git@${HOST}:acme/shop.js.git`,
    port: `ssh://git@ssh.${HOST}:443/acme/shop.js`,
    token: `https://contributor:made-up@${HOST}/acme/shop.js/`,
    elsewhere: 'git@elsewhere.localhost:acme/shop.js.git',
    folder: `${HOST}/acme/shop.js`,
  };
  for (const [name, url] of Object.entries(addresses)) rig.git(rig.shop, 'remote', 'add', name, url);
  const remotes = await new RemoteReader(github.gitIn(rig.shop), HOST).list();
  expect(Object.fromEntries(remotes.map(({ name, push }) => [name, push]))).toEqual({
    scp: { repository: 'acme/shop.js', prefix: `git@${HOST}:` },
    port: { repository: 'acme/shop.js', prefix: `ssh://git@ssh.${HOST}:443/` },
    token: { repository: 'acme/shop.js', prefix: `https://contributor:made-up@${HOST}/` },
  });
  expect(shownRemote(addresses.token)).toBe(`https://${HOST}/acme/shop.js/`);
});
