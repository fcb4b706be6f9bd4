// The user's services on Unix sockets are out of a sandbox's reach, wherever and whenever they were opened.
// @module-tag full
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { release } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { handOver, ORDINARY_IDS, startOrdinaryHost } from '../rig/ordinary-user.ts';
import { checkout, writeFiles } from '../rig/rig.ts';
import { startService } from '../rig/sandbox.ts';
import { test, WORKSPACE_FILE } from '../rig/work.ts';

async function serve(path) {
  const service = await startService(path);
  onTestFinished(service.close);
  return service;
}

/** Serves as the ordinary user. `before` is the command that starts the server's process. */
async function serveFrom(cwd, path, before = []) {
  const [file, ...args] = [...before, 'socat', '-d', '-d', '-u', `UNIX-LISTEN:${path},fork`, '/dev/null'];
  const server = spawn(file, args, { ...ORDINARY_IDS, cwd, env: { PATH: '/usr/bin:/bin' } });
  onTestFinished(() => void server.kill());
  await new Promise((resolve) => server.stderr.on('data', (text) => text.includes('listening') && resolve()));
}

/** A container has a network of its own, and sees `folder` at another path. */
const inContainer = (folder) =>
  `bwrap --unshare-user --unshare-net --die-with-parent --dev-bind / / --tmpfs /run --bind ${folder} /run/db`.split(
    ' ',
  );

/** Shell that prints each of the sockets that takes a connection. */
const reach = (paths) =>
  `for path in ${paths.join(' ')}; do socat -u /dev/null "UNIX-CONNECT:$path" 2>/dev/null && echo "$path"; done`;

async function openOddSockets(rig, name) {
  const folder = join(rig.home, name);
  for (const each of ['app', 'control', 'volume']) mkdirSync(join(folder, each), { recursive: true });
  handOver(rig);
  await serve(join(folder, 'plain.sock'));
  await serveFrom(join(folder, 'app'), 'relative.sock');
  await serveFrom(folder, '/var/run/db/contained.sock', inContainer(join(folder, 'volume')));
  // ssh opens its shared connection under one name, and then gives it another.
  await serve(join(folder, 'control/host.first'));
  linkSync(join(folder, 'control/host.first'), join(folder, 'control/host'));
  rmSync(join(folder, 'control/host.first'));
  const paths = ['plain.sock', 'app/relative.sock', 'volume/contained.sock', 'control/host'].map((each) =>
    join(folder, each),
  );
  expect(execFileSync('sh', ['-c', reach(paths)], { encoding: 'utf8' })).toBe(`${paths.join('\n')}\n`);
  return paths;
}

test.for(['claude', 'codex'])(
  "%s's commands reach no socket of the user's, even one opened while they run, but reach their own",
  async (provider, { rig }) => {
    const early = await openOddSockets(rig, 'early');
    mkdirSync(join(rig.home, `.${provider}`), { recursive: true });
    early.push(join(rig.home, `.${provider}/daemon.sock`));
    await serve(early.at(-1));
    const host = await startOrdinaryHost(rig);
    const { cwd } = await host.start('a', provider, { view: 'chat', mode: 'sandbox', worktree: {} });
    const late = early.slice(0, -1).map((path) => path.replace('/early/', '/late/'));
    late.push(join(cwd, 'run.sock'));
    const script = [
      `${reach(early)} > early; touch waiting; until test -e opened; do sleep 0.02; done`,
      `${reach(late)} > late`,
      `socat -u UNIX-LISTEN:own.sock /dev/null & socat -u /dev/null UNIX-CONNECT:own.sock,retry=999,interval=0.02 && touch own`,
    ];
    writeFiles(cwd, { 'try.sh': script.join('\n') });
    handOver(rig);
    const tryAll =
      provider === 'codex'
        ? { tool: { name: 'exec_command', input: { cmd: 'sh try.sh', yield_time_ms: 30_000 } } }
        : { run: 'sh try.sh' };
    await host.send('a', rig.model.script('Try them', [tryAll, { run: `socat -u /dev/null UNIX-CONNECT:${late[0]}` }]));
    await expect.poll(() => existsSync(join(cwd, 'waiting'))).toBe(true);
    expect(readFileSync(join(cwd, 'early'), 'utf8')).toBe('');

    await openOddSockets(rig, 'late');
    await serve(late.at(-1));
    handOver(rig);
    writeFiles(cwd, { opened: '' });
    await host.wait('a', 'idle');
    expect([readFileSync(join(cwd, 'late'), 'utf8'), existsSync(join(cwd, 'own'))]).toEqual(['', true]);
    expect(await host.call('sandbox.refusals', { agent: 'a' })).toMatchObject([{ kind: 'socket', target: late[0] }]);
  },
);

test('a check loses a service that restarts while it runs, and keeps those that the set-up lists', async ({
  rig,
  core,
  worker,
}) => {
  const [closed, ...listed] = ['closed.sock', 'listed.sock', 'services/late.sock'].map((name) => join(rig.home, name));
  const [first] = [await serve(closed), await serve(listed[0])];
  rig.write('services/kept', '');
  rig.write(WORKSPACE_FILE, `check: sh try.sh\nsandbox:\n  read: [${listed[0]}]\n  write: [~/services]\n`);
  const script = `touch ~/services/waiting; until test -e ~/services/opened; do sleep 0.02; done
    ${reach([closed, ...listed])}`;
  await worker('a', { 'try.sh': script });
  const check = core.call('job.start', { agent: 'a', kind: 'check' });
  await expect.poll(() => existsSync(join(rig.home, 'services/waiting'))).toBe(true);
  first.close();
  await serve(listed[1]);
  await serve(closed);
  rig.write('services/opened', '');
  expect((await core.call('job.output', { job: (await check).id })).text).toBe(listed.join('\n'));
});

test('an allowed socket in a hidden folder is reached after its service restarts, or starts late', async ({
  rig,
  core,
  agent,
}) => {
  const [restarted, late, closed] = ['restarted', 'late', 'closed'].map((name) => join(rig.env.TMPDIR, name));
  const services = [await serve(restarted), await serve(late)];
  await rig.muster('add', rig.shop, '--trust');
  for (const path of [restarted, late]) await rig.muster('sandbox', 'allow', 'socket', path, '--cwd', rig.shop);
  services[1].close();
  const cwd = await agent('a', `$ ln -s ${restarted} link; ${reach([restarted])} > before`, { mode: 'sandbox' });
  expect(readFileSync(join(cwd, 'before'), 'utf8')).toBe(`${restarted}\n`);

  services[0].close();
  for (const path of [restarted, late, closed]) services.push(await serve(path));
  await core.turn('a', `$ ${reach([restarted, 'link', late, closed])} > after; true`);
  expect(readFileSync(join(cwd, 'after'), 'utf8')).toBe(`${restarted}\nlink\n${late}\n`);

  // A link in its place does not open another socket.
  services[2].close();
  symlinkSync(closed, restarted);
  await core.turn('a', `$ ${reach([restarted])} > linked; true`);
  expect(readFileSync(join(cwd, 'linked'), 'utf8')).toBe('');
});

const SCRIPT = join(checkout, 'test/rig/sockets.py');

/** Starts one function of the script as a check, which has one socket allowed. `result` gives what it printed. */
async function startTrial(rig, name) {
  await serve(join(rig.home, 'allowed.sock'));
  rig.write('signs/kept', '');
  const sandbox = 'sandbox:\n  read: [~/allowed.sock]\n  write: [~/signs]';
  rig.write(WORKSPACE_FILE, `check: /usr/bin/python3 ${SCRIPT} ${name}\n${sandbox}\n`);
  const host = await startOrdinaryHost(rig);
  await host.start('a', 'shell', { worktree: {} });
  const check = host.call('job.start', { agent: 'a', kind: 'check' });
  return {
    untilWaiting: () => expect.poll(() => existsSync(join(rig.home, 'signs/waiting'))).toBe(true),
    result: async () => (await host.call('job.output', { job: (await check).id })).text,
  };
}

test.for([
  'waiting',
  'with_own_mounts',
  'at_an_allowed_path',
  'through_a_link_into_proc',
  'swapping_the_address',
  'swapping_the_socket',
])('code that tries for a new socket does not reach it: %s', async (name, { rig }) => {
  const trial = await startTrial(rig, name);
  await trial.untilWaiting();
  let connections = 0;
  const service = createServer((socket) => socket.destroy(void connections++));
  onTestFinished(() => void service.close());
  await once(service.listen({ path: join(rig.home, 'closed.sock'), writableAll: true }), 'listening');
  expect([await trial.result(), connections]).toEqual(['tried', 0]);
});

test("no datagram reaches the user's socket, and the ways around the supervisor are closed", async ({ rig }) => {
  const path = join(rig.home, 'closed.sock');
  const trial = await startTrial(rig, 'datagrams');
  await trial.untilWaiting();
  const options = { ...ORDINARY_IDS, env: { PATH: '/usr/bin:/bin' } };
  const receiver = spawn('socat', ['-u', `UNIX-RECV:${path}`, '-'], options);
  onTestFinished(() => void receiver.kill());
  const first = once(receiver.stdout, 'data');
  const printed = await trial.result();
  execFileSync('socat', ['-u', '-', `UNIX-SENDTO:${path}`], { ...options, input: 'from the user' });
  expect(`${(await first)[0]}`).toBe('from the user');
  expect(printed).toBe('io_uring ENOSYS\nvsock EAFNOSUPPORT\nfilters held 0');
});

test('its own sockets work as they do outside', async ({ rig }) => {
  const printed = await (await startTrial(rig, 'own')).result();
  expect(printed).toBe(execFileSync('/usr/bin/python3', [SCRIPT, 'own'], { env: rig.env, encoding: 'utf8' }).trim());
  expect(printed).toMatch(/^allowed connected\n.*\nnested connected$/s);
});

test('a time limit or a signal ends the wait for a connection, as it does outside', async ({ rig }) => {
  const printed = await (await startTrial(rig, 'cut_short')).result();
  const outside = execFileSync('/usr/bin/python3', [SCRIPT, 'cut_short'], { env: rig.env, encoding: 'utf8' });
  expect(printed).toBe(outside.trim());
  expect(printed).toBe('time limit EAGAIN\ntime limit EINPROGRESS\nsignal -1 EINTR\nrestarted 0');
});

test('its server stays in reach, however many others leave their sockets behind', async ({ rig }) => {
  expect(await (await startTrial(rig, 'beside_many_that_ended')).result()).toBe('connected');
});

const hasThreadDescriptors = release().localeCompare('6.9', 'en', { numeric: true }) >= 0;

test.runIf(hasThreadDescriptors)('a program whose main thread has ended can connect', async ({ rig }) => {
  expect(await (await startTrial(rig, 'after_the_main_thread')).result()).toBe('connected');
});

test('under another supervisor doctor says why there is no sandbox, and the mode is refused', async ({ rig }) => {
  const command = [process.execPath, join(checkout, 'out/main/host.js'), '--foreground'];
  const stdio = ['ignore', 'ignore', 'inherit', 'ipc'];
  await once(spawn('/usr/bin/python3', [SCRIPT, 'under_a_supervisor', ...command], { env: rig.env, stdio }), 'message');
  const reason = 'The sandbox needs a seccomp supervisor, which cannot run here (Muster already runs under one).';
  expect((await rig.run(['doctor'])).stdout).toContain(reason);
  await rig.muster('add', rig.shop, '--trust');
  const start = ['start', 'a', '--provider', 'claude', '--worktree', '--mode', 'sandbox', '--cwd', rig.shop];
  expect(await rig.run(start)).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
});
