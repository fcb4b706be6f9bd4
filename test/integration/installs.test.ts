// A later worktree gets a copy of what npm installed in an earlier one. The packages are tarballs in the repository.
// @module-tag full
import { execFileSync } from 'node:child_process';
import { existsSync, globSync, lstatSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { QUICK } from '../rig/tiers.ts';
import { changedPaths, WORKSPACE_FILE as FILE, test } from '../rig/work.ts';

const CODE = 'node_modules/left/index.js';

/** Commits a project that depends on the package `left`. Returns a count of the real installs since. */
function commitProject(rig, { scripts = {}, theirs = {}, setup = 'npm ci' } = {}) {
  rig.write('.npmrc', 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n');
  const left = { name: 'left', version: '1.0.0', bin: { left: 'index.js' } };
  const code = '#!/bin/sh\necho left\n';
  writeFiles(rig.home, {
    'package/package.json': JSON.stringify({ ...left, scripts: theirs }),
    'package/index.js': code,
  });
  execFileSync('tar', ['-czf', 'shop/left.tgz', 'package'], { cwd: rig.home });
  rig.git(rig.shop, 'add', 'left.tgz');
  const dependencies = { left: 'file:left.tgz' };
  const locked = { ...left, resolved: dependencies.left, hasInstallScript: 'postinstall' in theirs };
  rig.commit(rig.shop, {
    '.gitignore': 'node_modules\n*.log\n',
    'package.json': JSON.stringify({ scripts, dependencies }),
    'package-lock.json': JSON.stringify({
      lockfileVersion: 3,
      packages: { '': { dependencies }, 'node_modules/left': locked },
    }),
  });
  rig.write(FILE, `setup: ${setup}\ncheck: node_modules/.bin/left\n`);
  const logs = [join(rig.home, '.npm'), join(rig.env.MUSTER_HOME, 'sandbox-caches/*/*/npm')].map(
    (cache) => `${cache}/_logs/*`,
  );
  return () => globSync(logs).filter((path) => /verbose title npm ci/.test(rig.read(path))).length;
}

test('worktrees and checks share one install, and no file', QUICK, async ({ rig, core, worker }) => {
  const installs = commitProject(rig);
  const [a, b] = await Promise.all([worker('a', { [CODE]: 'changed by a' }), worker('b', { [CODE]: 'changed by b' })]);
  const c = await worker('c');
  expect([a, b, c].map((cwd) => rig.read(join(cwd, CODE)).slice(-5))).toEqual([' by a', ' by b', 'left\n']);
  expect([lstatSync(join(c, CODE)).nlink, realpathSync(join(c, 'node_modules/.bin/left'))]).toEqual([1, join(c, CODE)]);
  expect((await core.call('job.start', { agent: 'a', kind: 'check' })).state).toBe('passed');
  expect(installs()).toBe(1);

  rig.write('.npmrc', `${rig.read('.npmrc')}omit=dev\n`);
  await worker('other-settings');
  expect(installs()).toBe(2);
});

test('scripts and the rest of the setup run in every worktree', async ({ rig, worker }) => {
  const installs = commitProject(rig, {
    scripts: { prepare: 'cp list.txt own.log' },
    theirs: { postinstall: 'cp ../../list.txt ../../theirs.log' },
    setup: '[npm ci, mkdir node_modules/.cache, cp list.txt rest.log]',
  });
  await worker('a');
  rig.commit(rig.shop, { 'list.txt': 'later' });
  const cwd = await worker('b');
  expect(['own', 'theirs', 'rest'].map((name) => rig.read(join(cwd, `${name}.log`)))).toEqual(Array(3).fill('later'));
  expect(installs()).toBe(1);
});

test("a monorepo's members link to their own worktree, and run their scripts there", async ({ rig, worker }) => {
  const installs = commitProject(rig);
  const workspaces = ['web'];
  const { packages } = JSON.parse(rig.read('shop/package-lock.json'));
  const members = { web: {}, 'node_modules/web': { resolved: 'web', link: true } };
  rig.commit(rig.shop, {
    'package.json': JSON.stringify({ ...packages[''], workspaces }),
    'web/package.json': JSON.stringify({ scripts: { prepare: 'pwd > own.log' } }),
    'package-lock.json': JSON.stringify({
      lockfileVersion: 3,
      packages: { ...packages, ...members, '': { ...packages[''], workspaces } },
    }),
  });
  await worker('a');
  const cwd = await worker('b');
  expect([rig.read(join(cwd, 'node_modules/web/own.log')), installs()]).toEqual([`${cwd}/web\n`, 1]);
});

test.for([
  ['changed after the install', { scripts: { postinstall: `echo patch >> ${CODE}` } }],
  ['that names its own folder', { theirs: { postinstall: 'test -e where || pwd > where' } }],
  ['with a link out of the worktree', { theirs: { postinstall: 'ln -sf ~/.npmrc link' } }],
])('an install %s is not reused', async ([_, project], { rig, worker }) => {
  const installs = commitProject(rig, project);
  await worker('a');
  await worker('b');
  expect(installs()).toBe(2);
});

test("nothing is saved from an agent's branch, and its own manifest gets its own install", async ({ rig, worker }) => {
  commitProject(rig, { theirs: { postinstall: 'sh ../../hook.sh' } });
  rig.commit(rig.shop, { 'hook.sh': '' });
  const manifest = { dependencies: { left: 'file:left.tgz' }, scripts: { prepare: 'touch own.log' } };
  for (const [branch, files] of [
    ['script', { 'hook.sh': 'touch planted' }],
    ['manifest', { 'package.json': JSON.stringify(manifest) }],
  ]) {
    rig.git(rig.shop, 'switch', '-c', branch);
    rig.commit(rig.shop, files);
    rig.git(rig.shop, 'switch', 'main');
  }
  const isPlanted = (cwd) => existsSync(join(cwd, 'node_modules/left/planted'));
  expect(isPlanted(await worker('a', {}, { branch: 'script' }))).toBe(true);
  expect(isPlanted(await worker('b'))).toBe(false);
  expect(existsSync(join(await worker('c', {}, { branch: 'manifest' }), 'own.log'))).toBe(true);
});

test('with no lockfile, a new one is no change, and a check follows the manifest', async ({ rig, core, worker }) => {
  rig.commit(rig.shop, { 'package.json': '1' });
  rig.write(FILE, 'setup: cp package.json yarn.lock\ncheck: cmp package.json yarn.lock\n');
  const cwd = await worker('a', { 'a.txt': '' });
  expect(await changedPaths(core, 'a')).toEqual(['a.txt']);
  const check = async () => (await core.call('job.start', { agent: 'a', kind: 'check' })).state;
  expect(await check()).toBe('passed');
  writeFiles(cwd, { 'package.json': '2' });
  expect(await check()).toBe('passed');
});
