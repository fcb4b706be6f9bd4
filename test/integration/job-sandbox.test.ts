// Jobs that run an agent's code do so in a sandbox.
// @module-tag full
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, vi } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { SECRET, startService } from '../rig/sandbox.ts';
import { edits, killHost, SCRIPTED, shellGate } from '../rig/scripted.ts';
import { QUICK } from '../rig/tiers.ts';
import { filesOn, test, WORKSPACE_FILE, writeSetup } from '../rig/work.ts';

const check = (core, agent = 'a') => core.call('job.start', { agent, kind: 'check' });
const outputOf = async (core, { id }) => (await core.call('job.output', { job: id })).text;
const confirm = (rig, text) => {
  rig.write(WORKSPACE_FILE, text);
  return rig.muster('setup', rig.shop, '--confirm');
};
const sandboxFolders = (rig) => readdirSync(join(rig.env.MUSTER_HOME, 'sandboxes'));

async function service(...place) {
  const started = await startService(...place);
  onTestFinished(started.close);
  return started;
}

test(
  'a check reaches only its own tree, and the lines that its failure names allow the rest',
  QUICK,
  async ({ rig, core, worker }) => {
    const database = await service();
    writeFiles(rig.home, { '.aws/credentials': SECRET, 'out/kept': '' });
    const script = [
      'git diff --name-only HEAD^ && touch made',
      `ls ${rig.env.MUSTER_HOME}/checkpoints/* 2>/dev/null`,
      'cat ~/.aws/credentials; a=$?',
      'touch ~/out/kept; b=$?',
      `curl -sS 127.0.0.1:${database.port}/rows; exit $((a + b + $?))`,
    ];
    rig.write(WORKSPACE_FILE, 'check: sh try.sh\n');
    await worker('a', { 'try.sh': script.join('\n') });
    const failed = await check(core);
    expect(await outputOf(core, failed)).toMatch(/^try.sh\ncat: /);
    expect([failed.state, failed.isSandboxed, database.asked, sandboxFolders(rig)]).toEqual(['failed', true, [], []]);
    const lines = [...failed.refusalText.matchAll(/`(\w+: .+?)`/g)].map(([, line]) => line);
    expect(lines).toEqual([`ports: [${database.port}]`, 'read: [~/.aws/credentials]', 'write: [~/out/kept]']);

    await confirm(rig, `check: sh try.sh\nsandbox:\n  ${lines.join('\n  ')}\n`);
    const passed = await check(core);
    expect([passed.state, await outputOf(core, passed)]).toEqual(['passed', `try.sh\n${SECRET}served /rows`]);
    await confirm(rig, 'check: sh try.sh\n');
    expect((await rig.run(['land', 'a'])).stderr).toContain(`add \`ports: [${database.port}]\``);
    expect([filesOn(rig).includes('try.sh'), database.asked]).toEqual([false, ['/rows']]);
  },
);

test('a host, Docker and its ports are refused by name until the set-up lists them', async ({ rig, core, worker }) => {
  const socket = join(rig.home, 'docker.sock');
  // The user's proxy stands for the internet.
  const services = [await service(), await service(socket), await service()];
  const [internet, , container] = services;
  vi.stubEnv('DOCKER_HOST', `unix://${socket}`);
  vi.stubEnv('HTTP_PROXY', `http://127.0.0.1:${internet.port}`);
  const script = `curl -sf http://api.shop.test/prices; socat -u /dev/null UNIX-CONNECT:${socket} &&
    curl -s --unix-socket ${socket} localhost/info && curl -s 127.0.0.1:${container.port}/rows`;
  rig.write(WORKSPACE_FILE, 'check: sh try.sh\n');
  await worker('a', { 'try.sh': script });
  expect((await check(core)).refusalText).toBe(
    'The sandbox refused using Docker, connecting to api.shop.test. To allow that, add `hosts: [api.shop.test]` and `docker: true` under `sandbox:` in .muster/workspace.yml, and confirm the file.',
  );
  expect(services.flatMap(({ asked }) => asked)).toEqual([]);
  await confirm(rig, 'check: sh try.sh\nsandbox:\n  hosts: [*.shop.test]\n  docker: true\n');
  expect((await check(core)).state).toBe('passed');
  expect(services.flatMap(({ asked }) => asked)).toEqual(['http://api.shop.test/prices', '/info', '/rows']);
});

test("a queued job gets nothing from a file that is not confirmed, and no file opens Muster's data", async ({
  rig,
  core,
  worker,
}) => {
  const gate = shellGate(rig);
  writeSetup(rig, `setup: case $PWD in *slow*) ${gate.command} ;; *) touch ~/ran ;; esac\n`);
  await rig.muster('capacity', '--jobs', '1');
  await worker('a');
  rmSync(join(rig.home, 'ran'));
  const slow = worker('slow');
  await gate.reached();
  const queued = core.call('job.start', { agent: 'a', kind: 'setup' });
  await expect.poll(async () => (await core.call('job.list', { agent: 'a' }))[0].queuePlace).toBe(1);
  writeSetup(rig, 'check: "true"\n');
  gate.open();
  await slow;
  expect([(await queued).state, existsSync(join(rig.home, 'ran'))]).toEqual(['failed', false]);

  symlinkSync(rig.env.MUSTER_HOME, join(rig.home, 'link'));
  await expect(confirm(rig, 'sandbox:\n  read: ~/link/checkpoints\n')).rejects.toThrow("Muster's own data");
  await confirm(rig, `check: ls ${rig.env.MUSTER_HOME}\nsandbox:\n  write: ${rig.root}\n`);
  expect(await outputOf(core, await check(core))).not.toMatch(/muster\.db|checkpoints|run/);
});

test("only the first setup of the user's own commit, and the run command, have no sandbox", async ({
  rig,
  core,
  worker,
}) => {
  const command = 'basename "$PWD" >> ~/outside || true';
  rig.write(WORKSPACE_FILE, ['setup', 'run', 'teardown'].map((kind) => `${kind}: ${command}\n`).join(''));
  writeFiles(rig.shop, { '.git/hooks/pre-commit': `#!/bin/sh\n${command}\n` });
  rig.git(rig.shop, 'branch', 'mine');
  await worker('a', { 'a.txt': '' });
  await worker('own-branch', {}, { branch: 'mine' });
  await worker('on-agent', {}, { base: 'muster/a' });
  await worker('on-used', {}, { base: 'mine' });
  await core.call('job.start', { agent: 'a', kind: 'setup' });
  await rig.muster('land', 'a');
  const sandboxed = async () =>
    (await core.call('job.list')).flatMap((job) => (job.isSandboxed && job.state === 'passed' ? job.kind : []));
  expect(await sandboxed()).toEqual(['hook', 'setup', 'setup', 'setup', 'setup']);
  await rig.muster('rm', 'a', '--yes');
  await rig.muster('archive', 'restore', 'a');
  await core.call('agent.resume', { agent: 'a' });
  await core.start('boxed', 'pi', { worktree: {}, mode: 'sandbox' });
  expect(rig.read('outside')).toBe('a\nown-branch\n');
  expect(await sandboxed()).toEqual(Array(4).fill('setup'));
  expect(await core.lines('a')).toContainEqual(expect.stringMatching(/teardown.*: ok/));
  await core.call('job.start', { agent: 'a', kind: 'run' });
  await expect.poll(() => rig.read('outside')).toBe('a\nown-branch\na\n');
});

test('two checks serve on the same port at once, and outlast the host', async ({ rig, host }) => {
  const { port, asked } = await service();
  const gates = ['a', 'b'].map((name) => shellGate(rig, name));
  for (const [at, name] of ['a', 'b'].entries()) {
    const server = `node -e 'http.createServer((_, answer) => answer.end("${name}")).listen(${port})' &`;
    const get = `curl -s --retry 100 --retry-connrefused --retry-delay 1 localhost:${port}`;
    const cwd = join(rig.home, name);
    writeFiles(cwd, {
      'try.sh': `${server}\n${gates[at].command}; ${get} && cat ~/.netrc`,
      '.muster/workspace.yml': `check: sh try.sh\nsandbox:\n  write: ~\n`,
    });
    await host.start(name, 'shell', { cwd });
  }
  rig.write('.netrc', SECRET);
  await rig.muster('capacity', '--jobs', '2');
  for (const name of 'ab') check(host, name).catch(() => {});
  for (const gate of gates) await gate.reached();
  await killHost(rig);
  for (const gate of gates) gate.open();
  const jobs = () => Promise.all(['a', 'b'].map(async (agent) => (await host.call('job.list', { agent }))[0]));
  await expect.poll(async () => (await jobs()).map(({ refusals }) => refusals?.[0].kind)).toEqual(['read', 'read']);
  const outputs = await Promise.all((await jobs()).map((job) => outputOf(host, job)));
  expect([outputs.map((text) => text[0]), asked, sandboxFolders(rig)]).toEqual([['a', 'b'], [], []]);
});

test('a sandbox that cannot start fails its job', async ({ rig, core, worker }) => {
  const bwrap = execFileSync('which', ['bwrap'], { encoding: 'utf8' }).trim();
  rig.write('bin/bwrap', `#!/bin/sh\nexec ${bwrap} "$@"\n`);
  writeSetup(rig, 'check: touch ~/ran\n');
  await worker('a');
  expect((await core.call('sandbox.status')).isAvailable).toBe(true);
  rig.write('bin/bwrap', '#!/bin/sh\necho "bwrap: no namespaces today" >&2; exit 1\n');
  expect(await check(core)).toMatchObject({
    state: 'failed',
    summary: 'The sandbox could not start: bwrap: no namespaces today',
  });
  expect(existsSync(join(rig.home, 'ran'))).toBe(false);
});

test(
  'with no sandbox, a race is checked only with consent, and a check that is asked for says so',
  QUICK,
  async ({ rig, core }) => {
    rig.write('bin/bwrap', '#!/bin/sh\nexit 1\n');
    rig.write(WORKSPACE_FILE, 'check: echo >> ~/ran\n');
    await core.call('preferences.set', SCRIPTED);
    await core.call('workspace.add', { path: rig.shop, trust: true });
    const entrants = [{ provider: 'scripted' }, { provider: 'scripted' }];
    const [{ name }] = await core.call('race.start', { name: 'r', cwd: rig.shop, entrants, prompt: '$ pwd > own.txt' });
    const standings = () => core.call('race.standings', { race: 'r' });
    const reason = async () => (await core.get(name)).verdict?.reason;
    await expect.poll(reason).toBe('no-consent');
    expect((await rig.run(['standings', 'r'])).stdout).toContain('muster job consent --give');
    expect(existsSync(join(rig.home, 'ran'))).toBe(false);

    await rig.muster('job', 'consent', rig.shop, '--give');
    await expect.poll(async () => (await standings()).map((each) => each.check)).toEqual(['passed', 'passed']);
    await rig.muster('job', 'consent', rig.shop, '--withdraw');
    await core.turn(name, edits({ 'more.txt': '' }));
    await expect.poll(reason).toBe('no-consent');
    // Each agent's files, and the base.
    expect(rig.read('ran')).toBe('\n\n\n');
    expect((await rig.run(['job', 'start', name, 'check'])).stdout).toContain('passed. It had no sandbox');
    expect((await rig.muster('land', name)).notes).toEqual([expect.stringContaining('It had no sandbox')]);
  },
);

test('a consent goes with its workspace', async ({ rig, core }) => {
  const { id: workspaceId } = await core.call('workspace.add', { path: rig.shop, trust: true });
  const db = new DatabaseSync(join(rig.env.MUSTER_HOME, 'muster.db'), { readOnly: true });
  onTestFinished(() => db.close());
  const stored = () =>
    db
      .prepare('SELECT key FROM check_consents')
      .all()
      .map(({ key }) => key);
  await core.call('check.setConsent', { workspaceId, isGiven: true });
  expect(stored()).toEqual([workspaceId]);
  await core.call('workspace.remove', { workspaceId });
  expect(stored()).toEqual([]);
});

test("a race's results do not outlast a change of what the sandbox allows", async ({ rig, core }) => {
  await core.call('preferences.set', SCRIPTED);
  const { id: workspaceId } = await core.call('workspace.add', { path: rig.shop, trust: true });
  const entrants = [{ provider: 'scripted' }, { provider: 'scripted' }];
  await core.call('race.start', { name: 'r', cwd: rig.shop, entrants, prompt: '$ touch own.txt', check: 'true' });
  const jobs = async () => (await core.call('race.standings', { race: 'r' })).map((each) => each.verdict?.check?.job);
  await expect.poll(jobs).toEqual([expect.any(String), expect.any(String)]);
  const [before] = await jobs();
  await core.call('sandbox.allow', { workspaceId, kind: 'host', target: 'api.shop.test' });
  await expect.poll(async () => (await jobs()).map((job) => Boolean(job) && job !== before)).toEqual([true, true]);
});

test("the sandbox's proxy drops none of the connections that a package manager opens at once", async ({
  rig,
  core,
  worker,
}) => {
  const script = `const { port } = new URL(process.env.HTTP_PROXY);
    const connect = () => require('events').once(require('net').connect(port, '127.0.0.1'), 'connect');
    Promise.all(Array.from({ length: 64 }, connect)).then(() => process.exit());`;
  rig.write(WORKSPACE_FILE, 'check: node burst.js && grep TcpExt /proc/net/netstat\n');
  await worker('a', { 'burst.js': script });
  const [names, counts] = (await outputOf(core, await check(core))).split('\n').map((line) => line.split(' '));
  expect(counts[names.indexOf('ListenOverflows')]).toBe('0');
});
