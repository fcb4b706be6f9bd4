// @module-tag full
import { existsSync, globSync, readdirSync, readlinkSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { USER } from '../../electron/core/api.ts';
import { test } from '../rig/core.ts';
import { processesOf, readProc, running } from '../rig/rig.ts';
import { QUICK } from '../rig/tiers.ts';

const keeperOf = (rig) => running(rig, 'keeper.js')[0];
const descriptorsOf = (pid) => readdirSync(`/proc/${pid}/fd`);
const megabytesOf = (pid) => Number(/VmRSS:\s*(\d+)/.exec(readProc(pid, 'status'))[1]) / 1024;

test(
  "a CLI on the path that a talkative rc file adds is run with that file's variables",
  QUICK,
  async ({ rig, core }) => {
    rig.write('.bash_profile', `echo Welcome; echo oops >&2\n${rig.read('.bash_profile')}export FROM_RC='a\nb'\n`);
    const { pid } = await core.start('a', 'claude');
    expect(readProc(pid, 'environ').split('\0')).toContain('FROM_RC=a\nb');
  },
);

test('an rc file that hangs holds up nothing else, and is named', async ({ rig, core }) => {
  rig.write('.bash_profile', 'tail -f /dev/null\n');
  const doctor = core.call('host.doctor');
  expect(await Promise.race([doctor, core.call('host.snapshot')])).toHaveProperty('workspaces');
  expect((await doctor).problems).toEqual([expect.stringContaining('/bin/bash')]);
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
});

test(
  "a tab has nothing of Electron's, an AppImage's or an outer agent's, and three descriptors",
  QUICK,
  async ({ rig, core }) => {
    const foreign = `ELECTRON_RUN_AS_NODE APPIMAGE APPDIR ARGV0 OWD CLAUDECODE CLAUDE_CODE_SESSION_ID CODEX_THREAD_ID
    OPENCODE_SESSION_ID PI_SESSION_ID TMUX MUSTER_AGENT_TOKEN`.split(/\s+/);
    for (const name of foreign) vi.stubEnv(name, '/mount/outer');
    vi.stubEnv('PATH', `/mount/outer/bin:${rig.env.PATH}`);
    await core.start('first', 'shell');
    const { pid } = await core.start('a', 'shell', { args: ['cat'] });
    // While cat starts, it has its libraries open. It has started once it repeats a line.
    await core.keys('a', 'ping\r');
    await core.shows('a', /ping\s+ping/);
    expect(readProc(pid, 'comm')).toBe('cat\n');
    const variables = readProc(pid, 'environ').split('\0');
    expect(variables.filter((entry) => /outer|^ELECTRON/.test(entry))).toEqual([]);
    expect(variables).toEqual(expect.arrayContaining(['TERM=xterm-256color', 'COLORTERM=truecolor']));
    expect(descriptorsOf(pid)).toEqual(['0', '1', '2']);
  },
);

test('600 terminals, some with a bad command, leave no descriptor or process', async ({ rig, core }) => {
  await core.start('anchor', 'shell');
  const keeper = keeperOf(rig);
  // Opened once and kept: the one for all watchers, and a backup's, whose closing would drop the host's locks.
  const targetsOf = (pid) =>
    globSync(`/proc/${pid}/fd/*`).filter(
      (link) => existsSync(link) && !/(inotify|muster\.db)$/.test(readlinkSync(link)),
    );
  const held = () => [targetsOf(keeper).length, targetsOf(process.pid).length, processesOf(rig.home).length];
  const commands = [['true'], ['cat'], ['no-such-program'], ['seq', '2000'], ['exit 7']];
  const round = () =>
    Promise.all(
      Array.from({ length: 40 }, async (_, index) => {
        const args = commands[index % commands.length];
        await core.start(`t${index}`, 'shell', { args }).catch((error) => expect(error.code).toBe('launch-failed'));
        await core.call('agent.remove', { agent: `t${index}`, confirmed: true });
      }),
    );
  const before = held();
  for (let count = 0; count < 15; count++) await round();
  await expect.poll(() => held().map((now, index) => Math.max(0, now - before[index]))).toEqual([0, 0, 0]);
  expect(globSync('journals/*/*', { cwd: rig.env.MUSTER_HOME })).toEqual([]);
});

test('a flood behind a stalled view is bounded, holds up no other terminal, and ends at Ctrl+C', async ({
  rig,
  core,
}) => {
  await core.start('flood', 'shell');
  await core.start('calm', 'shell');
  let unacknowledged = 0;
  const view = core.host.openTerminal('flood', USER, ({ data = '' }) => {
    unacknowledged += data.length;
  });
  // 200 MB, and then for ever.
  await core.keys('flood', 'yes $(printf %099d) | head -n 2000000; touch past; yes\r');
  await expect.poll(() => readdirSync(rig.shop)).toContain('past');
  expect(unacknowledged).toBeLessThan(2_000_000);
  expect(megabytesOf(keeperOf(rig))).toBeLessThan(250);

  await core.keys('calm', 'echo $((6 * 7))\r');
  await core.shows('calm', /^42$/m);
  view.send({ type: 'keys', data: '\x03' });
  await core.wait('flood', 'idle');
  view.close();
});

test.for(['claude', 'codex', 'shell'])('%s works in a folder with an odd name', async (provider, { rig, core }) => {
  const cwd = rig.repository(`-it's "café" $HOME 日本`);
  const { pid } = await core.start('a', provider, { cwd });
  expect(readlinkSync(`/proc/${pid}/cwd`)).toBe(cwd);
  await core.turn('a', 'pwd');
  await core.shows('a', provider === 'shell' ? cwd : /\bok\b/);
});

test('a link to a workspace is that workspace, and one that has moved is named', QUICK, async ({ rig, core }) => {
  const link = join(rig.home, 'link');
  symlinkSync(rig.shop, link);
  const { id } = await core.call('workspace.add', { path: rig.shop, trust: true });
  expect(await core.call('workspace.add', { path: `${link}/` })).toMatchObject({ id, added: false, branch: 'main' });
  expect(await core.start('a', 'shell', { cwd: link })).toMatchObject({ workspaceId: id, cwd: rig.shop });
  await core.call('agent.stop', { agent: 'a' });

  renameSync(rig.shop, `${rig.shop}-moved`);
  expect(await core.call('workspace.refresh')).toMatchObject([{ problem: expect.stringContaining(rig.shop) }]);
  await expect(core.call('agent.resume', { agent: 'a' })).rejects.toThrow(rig.shop);
  await expect(core.call('workspace.add', { path: join(rig.home, '.gitconfig') })).rejects.toMatchObject({
    code: 'not-a-folder',
  });
});
