// The user's services on Unix sockets are out of a sandbox's reach, wherever and whenever they were opened.
// @module-tag full
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { handOver, ORDINARY_IDS, startOrdinaryHost } from '../rig/ordinary-user.ts';
import { writeFiles } from '../rig/rig.ts';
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

/** Shell that waits until none of them is a socket. The test's time-out ends it if one stays. */
const untilHidden = (paths) => `for path in ${paths.join(' ')}; do while test -S "$path"; do sleep 0.02; done; done`;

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
      `${untilHidden(late)}; ${reach(late)} > late`,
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
    ${untilHidden([closed])}; ${reach([closed, ...listed])}`;
  await worker('a', { 'try.sh': script });
  const check = core.call('job.start', { agent: 'a', kind: 'check' });
  await expect.poll(() => existsSync(join(rig.home, 'services/waiting'))).toBe(true);
  first.close();
  await serve(listed[1]);
  await serve(closed);
  rig.write('services/opened', '');
  expect((await core.call('job.output', { job: (await check).id })).text).toBe(listed.join('\n'));
});
