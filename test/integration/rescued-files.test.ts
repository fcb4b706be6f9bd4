// A removal deletes an ignored file only if the user has agreed to that, or if it can be installed or copied again.
// @module-tag full
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { cleanablesOf } from '../../shared/format/disk-wording.ts';
import { writeFiles } from '../rig/rig.ts';
import { SCRIPTED, shellGate } from '../rig/scripted.ts';
import { QUICK } from '../rig/tiers.ts';
import { test, writeSetup } from '../rig/work.ts';

/** Where the files are that Muster keeps beside its database. */
function keptPaths(rig) {
  const folder = join(rig.env.MUSTER_HOME, 'files');
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return paths.flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []));
}

/** Their contents, by the paths that they had in the worktree. */
const kept = (rig) =>
  Object.fromEntries(
    keptPaths(rig).map((path) => [path.replace(/.*\/files\/[^/]+\/[^/]+\//, ''), readFileSync(path, 'utf8')]),
  );

const stop = (core, agent) => core.wait(agent, 'idle').then(() => core.call('agent.stop', { agent }));
const offer = async (core, name) => cleanablesOf(await core.call('disk.usage')).find((each) => each.name === name);

const BY_HAND = { '.env': 'KEY=mine\n', 'build/notes': 'mine\n' };

async function writeDuringSetup(core, gate) {
  await gate.reached();
  const { cwd } = (await core.call('agent.list')).at(-1);
  writeFiles(cwd, BY_HAND);
  gate.open();
  return cwd;
}

test(
  'a clean-up keeps what was written during a setup, until it is named as a loss',
  QUICK,
  async ({ rig, core, worker }) => {
    const gate = shellGate(rig);
    rig.write('shop/.env', 'KEY=\n');
    writeSetup(rig, `copy: .env\nsetup: mkdir build; ${gate.command}\n`);
    const [cwd] = await Promise.all([writeDuringSetup(core, gate), worker('a')]);
    await stop(core, 'a');
    await rig.muster('clean', '--yes');
    expect([existsSync(cwd), kept(rig)]).toEqual([false, BY_HAND]);

    const [{ rescued, workspaceId }] = await rig.muster('archive');
    expect((await rig.run(['archive'])).stdout).toContain(`.env, build/ in ${rescued.folder}`);
    await expect(core.call('workspace.remove', { workspaceId })).rejects.toThrow('.env, build/');
    const { cleanUp } = await offer(core, 'a');
    expect(cleanUp.losses).toEqual([expect.stringContaining('.env, build/')]);
    await rig.muster('clean', cleanUp.id);
    expect(kept(rig)).toEqual({});
  },
);

test('a restore says where the kept files are, since their archive is gone', async ({ rig, core, worker }) => {
  await worker('plain');
  await rig.muster('rm', 'plain', '--yes');
  await rig.muster('archive', 'restore', 'plain');
  expect((await core.get('plain')).operation).toBeUndefined();

  await rig.muster('setup', rig.shop, '--set', 'teardown=echo KEY=1 > .env');
  await worker('a');
  await rig.muster('rm', 'a', '--yes');
  const [{ rescued }] = await rig.muster('archive');
  const text = `files kept from .env in ${rescued.folder}`;
  expect((await rig.run(['archive', 'restore', 'a'])).stdout).toContain(text);
  expect((await core.get('a')).operation.text).toContain(text);
  expect(kept(rig)).toEqual({ '.env': 'KEY=1\n' });
});

test('a schedule keeps what was written during a setup, and stores equal files once', async ({
  rig,
  core,
  agent: _,
}) => {
  const gate = shellGate(rig);
  writeSetup(rig, `setup: mkdir build; echo made > build/out; ${gate.command}\n`);
  await core.call('preferences.set', SCRIPTED);
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const name = 'quiet';
  await core.call('schedule.add', { name, prompt: 'Look', cwd: rig.shop, provider: 'scripted', cron: '0 9 1 1 *' });
  const [cwd] = await Promise.all([writeDuringSetup(core, gate), core.call('schedule.runNow', { name })]);
  await expect.poll(() => existsSync(cwd)).toBe(false);
  expect(kept(rig)).toEqual({ ...BY_HAND, 'build/out': 'made\n' });

  await core.call('schedule.runNow', { name });
  await expect.poll(async () => (await core.call('archive.list')).length).toBe(2);
  const inodes = keptPaths(rig).flatMap((path) => (path.endsWith('build/out') ? statSync(path).ino : []));
  expect(inodes).toEqual([inodes[0], inodes[0]]);
});

test("a folder that is marked as a cache goes, as Cargo's target does, but for what the teardown writes", async ({
  rig,
  core,
  worker,
}) => {
  const tag = 'echo "Signature: 8a477f597d28d172789f06886806bc55" > build/CACHEDIR.TAG';
  writeSetup(
    rig,
    `setup: |\n  mkdir -p build/debug; ${tag}; touch build/debug/app\nteardown: echo rows > build/dump\n`,
  );
  await worker('a');
  await stop(core, 'a');
  await rig.muster('clean', '--yes');
  expect(kept(rig)).toEqual({ 'build/dump': 'rows\n' });
});

test('packages and copies go in one step, and the other files among them are kept', async ({ rig, core, worker }) => {
  const site = '.venv/lib/python3.13/site-packages';
  rig.commit(rig.shop, { '.gitignore': '.env\nnode_modules/\n' });
  rig.write('shop/.env', 'KEY=1\n');
  const gate = shellGate(rig);
  writeSetup(rig, `copy: .env\nsetup: ${gate.command}\n`);
  const starting = worker('a');
  await gate.reached();
  const { cwd } = await core.get('a');
  const others = { 'node_modules/notes': 'mine\n', '.venv/.gitignore': '*\n', '.venv/pyvenv.cfg': 'home = /usr\n' };
  writeFiles(cwd, {
    ...others,
    'node_modules/@shop/cart/package.json': '{}',
    'node_modules/@shop/cart/index.js': '',
    'node_modules/@shop/cart/patched.js': '',
    'node_modules/.bin/cart': '',
    'node_modules/.package-lock.json': '{}',
    '.venv/bin/cart': '',
    [`${site}/cart.py`]: '',
    [`${site}/patched.py`]: '',
    [`${site}/__pycache__/cart.cpython-313.pyc`]: '',
    [`${site}/cart-1.dist-info/RECORD`]:
      '../../../bin/cart,,\r\ncart.py,,\r\npatched.py,,\r\ncart-1.dist-info/RECORD,,\r\n',
  });
  const patches = { 'node_modules/@shop/cart/patched.js': 'mine\n', [`${site}/patched.py`]: 'mine\n' };
  const timeOf = (path) => statSync(join(cwd, path)).ctimeMs;
  // File times are coarse, so the edit is repeated until it is dated after the install.
  do writeFiles(cwd, patches);
  while (timeOf('node_modules/@shop/cart/patched.js') <= timeOf(`${site}/cart-1.dist-info/RECORD`));
  gate.open();
  await starting;
  await stop(core, 'a');
  const { cleanUp } = await offer(core, 'a');
  expect(cleanUp).toMatchObject({ isSuggested: true, effect: expect.stringContaining('node_modules/') });
  await rig.muster('clean', '--yes');
  expect([existsSync(cwd), kept(rig)]).toEqual([false, { ...others, ...patches }]);
});

test.for([
  ['clean', '--yes'],
  ['rm', 'a', '--yes', '--erase'],
])('%s keeps what the teardown writes or moves into the folders of the setup', async (args, { rig, core, worker }) => {
  rig.write('shop/build/copied', 'copied\n');
  const teardown = 'echo rows > build/dump.sql; echo down >> build/log; mv build/data build/saved';
  writeSetup(rig, `copy: build\nsetup: mkdir build/data; echo 1 > build/data/table\nteardown: ${teardown}\n`);
  const cwd = await worker('a');
  await stop(core, 'a');
  await rig.muster(...args);
  expect([existsSync(cwd), kept(rig)]).toEqual([
    false,
    { 'build/dump.sql': 'rows\n', 'build/log': 'down\n', 'build/saved/table': '1\n' },
  ]);
});

test('what a failed teardown wrote is kept by the next try, and what the user agreed to lose is not', async ({
  rig,
  core,
  worker,
}) => {
  writeSetup(rig, 'teardown: test -e build/dump.sql || echo rows > build/dump.sql; false\n');
  await worker('a', { 'build/old': 'old\n' });
  const input = { agent: 'a', confirmed: true, losses: ['build/'] };
  await expect(core.call('agent.remove', { ...input, needsTeardown: true })).rejects.toThrow('teardown');
  await core.call('agent.remove', input);
  expect(kept(rig)).toEqual({ 'build/dump.sql': 'rows\n' });
});

test('a refusal names each ignored file, however many there are', async ({ rig, worker }) => {
  const files = Array.from({ length: 60 }, (_, at) => `app${at}/.env`);
  await worker('a', Object.fromEntries(files.map((path) => [path, ''])));
  const { stderr } = await rig.run(['rm', 'a']);
  expect(files.filter((path) => !stderr.includes(path))).toEqual([]);
});
