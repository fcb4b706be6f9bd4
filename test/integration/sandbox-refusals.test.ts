// What the user sees of a sandbox's refusals, and what allowing them does.
// @module-tag full
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { startCore, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { test as inReleasedHome } from '../rig/release.ts';
import { writeFiles } from '../rig/rig.ts';
import { furnish, SECRET, startService } from '../rig/sandbox.ts';
import { startLight } from '../rig/scripted.ts';
import { openDatabase } from '../rig/storage-faults.ts';
import { QUICK } from '../rig/tiers.ts';
import { eventually } from '../rig/waiting.ts';

const BOXED = { view: 'chat', mode: 'sandbox', worktree: {} };
const get = (target) => `curl -sS --max-time 30 ${target}`;

async function open(rig) {
  const machine = await furnish(rig);
  onTestFinished(machine.close);
  const core = await startCore(rig);
  onTestFinished(core.close);
  return { machine, core };
}

const run = (rig, core, ...commands) =>
  core.turn('a', rig.model.script('Try', [...commands.map((command) => ({ run: command })), { text: 'Finished' }]));
const refusalRows = async (core) => (await core.rows('a')).filter(({ refusal }) => refusal);
const states = async (core) =>
  (await refusalRows(core)).map(({ refusal: { kind, target, state } }) => `${kind} ${target}: ${state}`).sort();
const relaunched = (core, pid) =>
  eventually(async () => {
    const agent = await core.get('a');
    expect([agent.status, agent.pid === pid, agent.pending]).toEqual(['idle', false, undefined]);
    return agent.pid;
  });

test(
  'hosts and ports are allowed at once, paths after a relaunch, and a revoke closes them',
  QUICK,
  async ({ rig }) => {
    const { machine, core } = await open(rig);
    const { cwd, workspaceId, pid } = await core.start('a', 'claude', BOXED);
    const [port, key, tool] = [`${machine.database.port}`, join(rig.home, '.aws/credentials'), join(rig.home, '.tool')];
    const network = `${get('http://api.example.test/')}; ${get(`127.0.0.1:${port}`)}`;
    const files = `cat ${key} > key; mkdir -p ${tool}/cache; ${get(`--unix-socket ${machine.sockets.docker} http://x/`)}`;
    const all = (state) => [
      `docker ${machine.sockets.docker}: ${state.files}`,
      `host api.example.test: ${state.network}`,
      `port ${port}: ${state.network}`,
      `read ${key}: ${state.files}`,
      `write ${tool}: ${state.files}`,
    ];
    const reached = () => [machine.internet, machine.database, machine.docker].map(({ asked }) => asked.length);
    const allow = async (...kinds) => {
      for (const { refusal } of await refusalRows(core))
        if (kinds.includes(refusal.kind)) await core.call('sandbox.allow', { workspaceId, ...refusal.offer });
    };

    expect(await run(rig, core, network, files, network)).toMatchObject({ sandbox: { refusals: 5 } });
    expect(rig.model.lastRequest().split('You work in a sandbox.')).toHaveLength(2);
    expect(rig.model.lastRequest()).toContain('You can commit on your own branch.');
    expect(await states(core)).toEqual(all({ network: 'open', files: 'open' }));
    await expect.poll(() => core.notices().map(({ kind }) => kind)).toEqual(['done']);
    expect(reached()).toEqual([0, 0, 0]);
    expect((await rig.run(['sandbox', 'refused', 'a'])).stdout).toContain(`muster sandbox allow write ${tool}\n`);

    await allow('host', 'port', 'host');
    expect(await states(core)).toEqual(all({ network: 'allowed', files: 'open' }));
    expect(await run(rig, core, network)).toMatchObject({ pid, sandbox: { refusals: 3 } });
    expect(rig.model.lastRequest()).toContain('The user has allowed connecting to api.example.test in your sandbox.');
    expect(reached()).toEqual([1, 1, 0]);

    const hold = gate();
    await core.send('a', rig.model.script('Wait', [{ gate: hold, text: 'Finished' }]));
    await core.wait('a', 'working');
    await allow('read', 'write', 'docker');
    expect(await states(core)).toEqual(all({ network: 'allowed', files: 'pending' }));
    expect((await core.get('a')).pid).toBe(pid);
    hold.open();
    const second = await relaunched(core, pid);
    await run(rig, core, files);
    expect(rig.model.lastRequest().split('You work in a sandbox.')).toHaveLength(2);
    expect(rig.model.lastRequest()).toContain(`The user has allowed writing ${tool} in your sandbox.`);
    expect(await states(core)).toEqual(all({ network: 'allowed', files: 'allowed' }));
    expect([readFileSync(join(cwd, 'key'), 'utf8'), existsSync(join(tool, 'cache'))]).toEqual([SECRET, true]);
    expect(reached()).toEqual([1, 1, 1]);

    rmSync(join(tool, 'cache'), { recursive: true });
    for (const { kind, target } of await rig.muster('sandbox', 'ls', '--cwd', rig.shop))
      await rig.muster('sandbox', 'rm', kind, target, '--cwd', rig.shop);
    await relaunched(core, second);
    await run(rig, core, network, files);
    expect([readFileSync(join(cwd, 'key'), 'utf8'), existsSync(join(tool, 'cache'))]).toEqual(['', false]);
    expect(reached()).toEqual([1, 1, 1]);
    expect((await states(core)).filter((line) => !line.endsWith(': open'))).toEqual([]);
  },
);

test('what is refused while no host runs gets its row once, and a flood is cut short', async ({ rig }) => {
  const { core: first, machine } = await open(rig);
  const { cwd, workspaceId } = await first.start('a', 'claude', BOXED);
  const later = `until [ -e go ]; do sleep 0.1; done; ${get('http://later.test/')}; touch done`;
  await run(rig, first, get('http://first.test/'), `nohup sh -c '${later}' > /dev/null 2>&1 &`);
  await first.close();
  writeFiles(cwd, { go: '' });
  await expect.poll(() => existsSync(join(cwd, 'done'))).toBe(true);

  const core = await startCore(rig);
  onTestFinished(core.close);
  await expect.poll(() => states(core)).toEqual(['host first.test: open', 'host later.test: open']);
  await core.call('sandbox.allow', { workspaceId, kind: 'host', target: 'Later.Test' });
  await run(rig, core, `${get('http://later.test/')}; ${get('"http://[1-30].flood.test/"')}`);
  expect(machine.internet.asked).toEqual(['http://later.test/']);
  expect(await refusalRows(core)).toHaveLength(12);
  expect((await core.lines('a')).filter((line) => line.includes('refused more'))).toHaveLength(1);
  expect(await core.call('sandbox.refusals', { agent: 'a' })).toHaveLength(32);
});

test('a server whose port is taken is found at another, and is no refusal', async ({ rig, core }) => {
  const taken = await startService();
  onTestFinished(taken.close);
  const { cwd } = await core.start('a', 'claude', BOXED);
  writeFiles(cwd, {
    'server.cjs': `require('node:http').createServer((_, response) => response.end('inside')).listen(${taken.port})`,
  });
  await run(rig, core, 'nohup node server.cjs > /dev/null 2>&1 &');
  await expect.poll(async () => (await core.get('a')).sandbox.servers).toHaveLength(1);
  const { url } = await core.call('job.address', { agent: 'a' });
  expect(await (await fetch(url)).text()).toBe('inside');
  await expect
    .poll(() => core.lines('a'))
    .toContain(`note Port ${taken.port} is taken on this machine, so the agent's server is at ${url}`);
  await run(rig, core, `echo 'connect ECONNREFUSED 127.0.0.1:${taken.port}'`);
  expect(await states(core)).toEqual([]);
});

test('a CLI that dies at its start says what its sandbox refused', async ({ rig, core }) => {
  const folder = join(rig.home, '.helper');
  rig.write(
    join(rig.home, 'bin/helper'),
    `#!/bin/sh\necho 'error: starting failed' >&2\n${get('http://model.test/')} > /dev/null; mkdir ${folder}\nexit 1\n`,
  );
  await core.call('preferences.set', { acpAgents: [{ id: 'helper', command: `sh ${rig.home}/bin/helper` }] });
  await expect(core.start('a', 'helper', BOXED)).rejects.toThrow(
    `Its sandbox refused connecting to model.test, writing ${folder}.`,
  );
  expect(await states(core)).toEqual(['host model.test: open', `write ${folder}: open`]);
});

test('a refusal that makes a CLI crash in its turn has its row', async ({ rig, core }) => {
  // The light agent keeps its session in the home folder.
  await startLight(core, 'a', BOXED);
  await core.send('a', 'Hello');
  await core.wait('a', 'asleep');
  expect(await states(core)).toEqual([expect.stringContaining(`write ${rig.home}/light-session-`)]);
});

test('what must stay closed cannot be allowed, and bad input is named', QUICK, async ({ rig, core }) => {
  const { cwd, workspaceId } = await core.start('other', 'shell', { worktree: {} });
  const at = (path) => join(rig.home, path);
  rig.git(rig.shop, 'worktree', 'add', at('trees/by-hand'));
  rig.git(rig.home, 'config', '--global', 'core.hooksPath', '~/hooks');
  mkdirSync(at('library/.git'), { recursive: true });
  symlinkSync(at('library'), at('link'));
  const cases = [
    ['write', rig.home, 'your whole home folder'],
    ['read', '/', 'your whole home folder'],
    ['read', join(rig.env.MUSTER_HOME, 'muster.db'), "Muster's own data"],
    ['socket', join(rig.env.MUSTER_HOME, 'run/host.sock'), "Muster's own data"],
    ['read', cwd, "another agent's worktree"],
    ['write', at('trees/by-hand/new'), 'part of another worktree'],
    ['write', at('trees'), 'holds another worktree'],
    ['write', join(rig.shop, 'README.md'), 'your own checkout'],
    ...['shop/.git/hooks/pre-commit', '.gitconfig', 'hooks/pre-push', 'library'].map((path) => [
      'write',
      at(path),
      "git's hooks",
    ]),
    ...['.claude/.credentials.json', '.claude.json', '.codex'].map((path) => ['read', at(path), "a CLI's login"]),
    ['write', at('link/new'), `a link to ${at('library/new')}`],
    ['write', at('a*'), 'cannot take a path with *'],
    ['read', at('none'), 'does not exist'],
    ['socket', at('library'), 'not a socket'],
    ['write', 'relative', 'absolute path'],
    ['port', '70000', 'from 1 to 65535'],
    ...['*', '*.com', 'two words', ''].map((host) => ['host', host, 'A host is a name']),
  ];
  for (const [kind, target, reason] of cases)
    await expect(core.call('sandbox.allow', { workspaceId, kind, target }), target).rejects.toThrow(reason);
  await expect(core.call('sandbox.revoke', { workspaceId, kind: 'docker' })).rejects.toThrow(
    'not allowed using Docker',
  );
  expect(await core.call('sandbox.list')).toEqual([]);
  expect([existsSync(at('hooks')), existsSync(at('library/new'))]).toEqual([false, false]);
});

test('an allowed path that has become a link is not opened, and all goes with its workspace', async ({ rig, core }) => {
  const { id: workspaceId } = await core.call('workspace.add', { path: rig.shop, trust: true });
  const [notes, log] = ['notes', 'logs/today'].map((path) => join(rig.home, path));
  await rig.muster('sandbox', 'allow', 'write', notes, '--cwd', rig.shop);
  await rig.muster('sandbox', 'allow', 'write', log, '--file', '--cwd', rig.shop);
  expect([statSync(notes).isDirectory(), statSync(log).isFile()]).toEqual([true, true]);
  rmSync(notes, { recursive: true });
  symlinkSync(rig.shop, notes);
  await core.start('a', 'claude', BOXED);
  await run(rig, core, `touch ${notes}/new /tmp/kept; mkdir "$npm_config_cache"; echo line > ${log}`);
  expect([existsSync(join(rig.shop, 'new')), readFileSync(log, 'utf8')]).toEqual([false, 'line\n']);
  expect((await refusalRows(core)).map(({ text }) => text)).toEqual([
    `The sandbox refused writing ${rig.shop}/new. This cannot be allowed: it is part of your own checkout.`,
  ]);
  const { stdout } = await rig.run(['disk']);
  for (const label of ['Package caches', "Agents' temp folders"]) expect(stdout).toContain(label);

  const caches = join(rig.env.MUSTER_HOME, 'sandbox-caches', workspaceId);
  expect(existsSync(caches)).toBe(true);
  await rig.muster('rm', 'a');
  await core.call('workspace.remove', { workspaceId, confirmed: true });
  const db = openDatabase(rig);
  expect([existsSync(caches), db.prepare('SELECT * FROM sandbox_allowances').all()]).toEqual([false, []]);
  db.close();
});

test('Codex shows none of its own requests as refused, and a call that it refuses at once has its row', async ({
  rig,
  core,
}) => {
  const path = join(rig.home, 'notes.txt');
  const steps = [{ write: { path, text: 'x' } }, { text: 'Finished' }];
  await core.start('a', 'codex', { ...BOXED, prompt: rig.model.script('Try', steps) });
  await expect
    .poll(() => core.lines('a'))
    .toEqual([
      'message Try',
      `edit ${path}: error`,
      `note The sandbox refused writing ${path}.`,
      'said Finished',
      'turn completed',
    ]);
  await run(rig, core, get('https://api.github.com/'));
  expect(await states(core)).toEqual(['host api.github.com: open', `write ${path}: open`]);
});

inReleasedHome('a home of the release takes allowances, and keeps them', async ({ rig }) => {
  await rig.muster('sandbox', 'allow', 'host', 'https://API.example.test/v1', '--cwd', rig.shop);
  await rig.muster('quit');
  expect(await rig.muster('sandbox', 'ls', '--cwd', rig.shop)).toMatchObject([
    { kind: 'host', target: 'api.example.test' },
  ]);
});
