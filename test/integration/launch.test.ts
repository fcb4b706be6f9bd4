import { globSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished } from 'vitest';
import { HOME } from '../rig/claude-tui.ts';
import { CLIS, startCore, test } from '../rig/core.ts';
import { isAlive, processesOf, readProc } from '../rig/rig.ts';
import { holdTimers } from '../rig/waiting.ts';

const launchFiles = (rig) =>
  globSync(join(rig.env.MUSTER_HOME, 'launches/**/*')).filter((path) => statSync(path).isFile());

/** A `claude` that passes the probe and then does this. */
function breakClaude(rig, script) {
  rmSync(join(rig.home, 'bin/claude'));
  rig.write('bin/claude', `#!/bin/sh\ncase "$1" in --version) echo 2.1.358; exit;; auth|-p) exit;; esac\n${script}\n`);
}

test('nothing runs in a folder until it is trusted', async ({ rig, core }) => {
  const start = () => core.call('agent.start', { provider: 'shell', cwd: rig.shop });
  await expect(start()).rejects.toMatchObject({ code: 'untrusted' });
  const { id } = await core.call('workspace.add', { path: rig.shop });
  await expect(start()).rejects.toMatchObject({ code: 'untrusted' });
  await core.call('workspace.trust', { workspaceId: id });
  expect(await start()).toMatchObject({ status: 'idle' });
});

test('bad options are refused by name before anything starts', async ({ rig, core }) => {
  const refused = [
    ['claude', { model: '--dangerously-skip-permissions' }, 'model'],
    ['claude', { effort: 'x'.repeat(129) }, 'effort'],
    ['claude', { addDirs: ['relative'] }, 'absolute'],
    ['claude', { addDirs: Array(33).fill(rig.home) }, '32'],
    ['claude', { addDirs: [join(rig.home, 'gone')] }, 'gone'],
    ['claude', { args: ['--resume=abc'] }, '--resume'],
    ['claude', { args: ['--permission-mode', 'auto'] }, '--permission-mode'],
    ['claude', { options: { permissionMode: 'bypassPermissions' } }, 'permissionMode'],
    ['claude', { options: { sandbox: 'read-only' } }, 'sandbox'],
    ['claude', { env: { 'A B': 'c' } }, 'A B'],
    ['claude', { surprise: true }, 'surprise'],
    ['codex', { args: ['-c', 'sandbox_mode="danger-full-access"'] }, 'sandbox_mode'],
    ['codex', { effort: 'frantic' }, 'does not take the effort frantic'],
    ['codex', { args: ['--yolo'] }, '--yolo'],
    ['codex', { options: { profile: '-x' } }, 'profile'],
    ['codex', { options: { profile: 'missing' } }, 'missing.config.toml'],
    ['codex', { options: { webSearch: 'yes' } }, 'webSearch'],
    ['codex', { mode: 'full', options: { sandbox: 'read-only' } }, 'Full access'],
    ['shell', { model: 'opus' }, 'model'],
    ['other', {}, 'claude, codex'],
  ];
  for (const [provider, settings, cause] of refused)
    await expect(core.start('a', provider, settings)).rejects.toThrow(cause);
  expect(await core.call('agent.list')).toEqual([]);
});

test('a name in use is refused, and a generated one gets a suffix', async ({ core }) => {
  await core.start('Mine', 'shell');
  await expect(core.start('mine', 'shell')).rejects.toMatchObject({ code: 'name-taken' });
  const made = await Promise.all([core.start(undefined, 'shell'), core.start(undefined, 'shell')]);
  expect(made.map(({ name }) => name).sort()).toEqual(['shell', 'shell-2']);
  await expect(core.call('agent.rename', { agent: 'shell', name: 'MINE' })).rejects.toMatchObject({
    code: 'name-taken',
  });
});

describe.each(CLIS)('%s', (provider) => {
  test('is probed for its version, models and efforts', async ({ core }) => {
    const { state, version, models } = await core.call('provider.probe', { provider });
    expect([state, version]).toEqual(['ready', expect.stringMatching(/^\d+\.\d+\.\d+$/)]);
    expect(models.flatMap(({ efforts }) => efforts)).toContain('high');
  });

  test('says how to sign in, and how to install it', async ({ rig, core }) => {
    rig.write('.bash_profile', `${rig.read('.bash_profile')}unset ANTHROPIC_API_KEY\n`);
    rig.write('.codex/config.toml', '');
    const advice = { command: expect.stringContaining('login') };
    expect(await core.call('provider.probe', { provider })).toMatchObject({ state: 'signed-out', advice });
    expect(await core.start('out', provider)).toMatchObject({ unavailable: [expect.stringContaining('login')] });
    rmSync(join(rig.home, 'bin', provider));
    await expect(core.start('a', provider)).rejects.toThrow(/not installed.*npm install/);
  });

  test('gets its model, effort, folders and variables', async ({ rig, core }) => {
    const extra = rig.repository('extra');
    const model = { claude: 'opus[1m]', codex: 'vendor/model:tag' }[provider];
    const prompt = rig.model.script('Look', [{ run: 'touch made; printenv COLOUR', asks: true }]);
    await core.start('a', provider, { model, effort: 'low', addDirs: [extra], env: { COLOUR: 'teal-ish' }, prompt });
    // Claude asks about an extra folder that it has not worked in. Neither input does harm if it arrives twice.
    const acceptFolder = async () => {
      const screen = await core.screen('a');
      if (screen.includes('❯ No, start without it')) await core.keys('a', `${HOME}\x1b[B`);
      if (screen.includes('❯ Yes, add it')) await core.keys('a', '\r');
      return (await core.get('a')).requests;
    };
    await expect.poll(acceptFolder, { interval: 500 }).toHaveLength(1);
    await core.call('agent.answer', { agent: 'a', decision: 'allow' });
    await core.wait('a', 'idle');
    const { body } = rig.model.requests.at(-1);
    expect(body.model).toMatch(/opus|^vendor\/model:tag$/);
    expect((body.output_config ?? body.reasoning).effort).toBe('low');
    for (const told of [extra, 'teal-ish']) expect(JSON.stringify(body)).toContain(told);
  });
});

test("a launch's files and tokens are private, stay out of arguments, and go with it", async ({ rig, core }) => {
  const { pid } = await core.start('a', 'claude', { prompt: 'A private task' });
  const files = launchFiles(rig);
  for (const path of files) expect(statSync(path).mode & 0o777, path).toBe(path.endsWith('/editor') ? 0o700 : 0o600);
  const callback = JSON.parse(rig.read(files.find((path) => path.endsWith('callback.json'))));
  const secrets = [Object.values(callback.headers)[0], /MUSTER_AGENT_TOKEN=([^\0]+)/.exec(readProc(pid, 'environ'))[1]];
  const shown = processesOf(rig.home).map((each) => readProc(each, 'cmdline'));
  for (const secret of [...secrets, 'A private task']) expect(shown.join() + rig.logs()).not.toContain(secret);

  const modeOf = (path) => statSync(join(rig.env.MUSTER_HOME, path)).mode & 0o777;
  expect(['.', 'run/host.sock'].map(modeOf)).toEqual([0o700, 0o600]);
  await core.call('agent.stop', { agent: 'a' });
  await expect.poll(() => launchFiles(rig)).toEqual([]);
});

test('a CLI that ends while it starts is reported with its first complaint', async ({ rig, core }) => {
  await expect(core.start('a', 'claude', { args: ['--no-such-flag'] })).rejects.toThrow(
    /unknown option.*--no-such-flag/,
  );
  expect(await core.get('a')).toMatchObject({ status: 'exited', problem: { code: 'launch-failed' } });
  await expect.poll(() => launchFiles(rig)).toEqual([]);
});

test('a launch that shows nothing by its deadline is stopped, and names its first cause', async ({ rig }) => {
  breakClaude(
    rig,
    'echo $$ > "$HOME/pid"; echo Loading; echo "Error: no licence"; echo "Error: later"; exec tail -f /dev/null',
  );
  rig.env.MUSTER_LAUNCH_DEADLINE = '6';
  const core = await startCore(rig);
  const reachDeadline = holdTimers(6000);
  onTestFinished(reachDeadline);
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const starting = rig.run(['start', 'a', '--provider', 'claude', '--cwd', rig.shop]);
  await core.shows('a', 'Error: later');
  reachDeadline();
  const { code, stderr } = await starting;
  expect([code, stderr]).toEqual([
    1,
    'Claude made no progress for 6 s while starting, and was stopped: Error: no licence\n',
  ]);
  expect(isAlive(Number(rig.read('pid')))).toBe(false);
  await expect.poll(() => launchFiles(rig)).toEqual([]);
  await core.close();
});
