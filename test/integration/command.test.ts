// The contract that scripts are written against.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { killHost, SCRIPTED } from '../rig/scripted.ts';
import { outline } from '../rig/shorthand.ts';
import { callerOf } from '../rig/socket.ts';

test('the exit status tells refusal, wrong usage and a time-out apart', async ({ rig, core }) => {
  await core.start('a', 'shell');
  const cases = [
    [['status', 'nobody'], 1, 'not-found'],
    [['answer', 'a', 'allow'], 1, 'no-request'],
    [['interrupt', 'a'], 1, 'not-working'],
    [['start', 'b', '--provider', 'shell', '--cwd', rig.home], 1, 'untrusted'],
    [['start', 'b', '--cwd', rig.shop], 2, 'usage'],
    [['answer', 'a', 'maybe'], 2, 'usage'],
    [['wait', 'a', '--until', 'done'], 2, 'usage'],
    [['ps', '--nonsense'], 2, 'usage'],
    [['stauts'], 2, 'usage'],
    [['wait', 'a', '--until', 'exited', '--timeout', '0.1'], 124, 'timeout'],
  ];
  for (const [args, status, code] of cases) {
    const { code: exit, stdout, stderr } = await rig.run([...args, '--json']);
    expect([args, exit, JSON.parse(stdout)]).toEqual([args, status, { error: { code, message: stderr.trimEnd() } }]);
    expect(stderr).toMatch(/^.+\n$/);
  }
});

test('an agent is started, followed, read and removed', async ({ rig }) => {
  const held = gate();
  expect(await rig.muster('add', 'shop', '--trust')).toMatchObject({ path: rig.shop, trusted: true });
  const started = await rig.muster('start', 'a', '--provider', 'codex', '--cwd', 'shop');
  expect(started).toMatchObject({
    name: 'a',
    provider: 'codex',
    view: 'terminal',
    cwd: rig.shop,
    status: 'idle',
    queued: 0,
  });

  const input = rig.model.script('Two\nlines', [{ gate: held, text: 'Read \x1b[2Jboth.' }]);
  expect(JSON.parse((await rig.run(['send', 'a', '-', '--json'], { input })).stdout)).toMatchObject({
    state: 'queued',
  });
  await held.reached;
  const follower = rig.spawn('log', 'a', '--follow', '--json');
  const followed = [];
  createInterface(follower.stdout).on('line', (line) => followed.push(JSON.parse(line)));
  await expect.poll(() => followed.at(-1)?.receipt.state).toBe('delivered');
  expect((await rig.run(['rm', 'a'])).stderr).toContain('--yes');

  held.open();
  expect(await rig.muster('wait', 'a')).toMatchObject({ status: 'idle', lastTurn: { outcome: 'completed' } });
  expect(outline(await rig.muster('log', 'a', '--tail', '1'))).toEqual(['turn completed']);
  expect((await rig.run(['log', 'a'])).stdout).toMatch(/^user> Two\nlines\nRead [^\x1b]*both\.\n-- Completed/);
  await expect.poll(async () => (await rig.run(['ps'])).stdout).toMatch(/^a +codex +idle +Two +Unchanged: “Read/m);

  const ended = once(follower, 'close');
  await rig.muster('rm', 'a');
  expect(await ended).toEqual([0, null]);
  expect([...new Set(followed.map(({ kind }) => kind))]).toEqual(['message', 'said', 'turn']);
  expect(await rig.muster('ps')).toEqual([]);
});

test('log --follow keeps to its agent when another takes the name and the host restarts', async ({ rig }) => {
  await rig.muster('add', rig.shop, '--trust');
  await callerOf(rig)('preferences.set', SCRIPTED);
  const start = (prompt) => rig.muster('start', 'a', '--provider', 'light', '--cwd', rig.shop, '--prompt', prompt);
  await start('First');
  const follower = rig.spawn('log', 'a', '--follow', '--json');
  const messages = new Set();
  createInterface(follower.stdout).on('line', (line) => {
    const { kind, text } = JSON.parse(line);
    if (kind === 'message') messages.add(text);
  });
  await expect.poll(() => [...messages]).toEqual(['First']);
  await rig.muster('rename', 'a', 'b');
  await start('For the other');
  await killHost(rig);
  await rig.muster('send', 'b', 'Second');
  await expect.poll(() => [...messages]).toEqual(['First', 'Second']);
  const ended = once(follower, 'close');
  await rig.muster('rm', 'b', '--yes');
  await ended;
});

test('attach shows the live terminal in another, and Ctrl+] leaves it running', async ({ rig, core }) => {
  await core.start('inner', 'shell');
  await core.turn('inner', 'echo before$((1 + 1))');
  await core.start('outer', 'shell', { args: [rig.command, 'attach', 'inner'] });
  await core.shows('outer', 'before2');
  await core.keys('outer', 'echo after$((1 + 2))\r');
  for (const name of ['inner', 'outer']) await core.shows(name, 'after3');
  await core.keys('outer', '\x1d');
  expect(await core.wait('outer', 'exited')).toMatchObject({ exitCode: 0 });
  expect(await core.get('inner')).toMatchObject({ status: 'idle' });
});

test('a message past the limit is refused', async ({ rig, core }) => {
  await core.start('a', 'shell');
  const { code, stderr } = await rig.run(['send', 'a', '-'], { input: 'x'.repeat(1_000_001) });
  expect([code, stderr]).toEqual([1, expect.stringContaining('1,000,000')]);
});

test('two homes are two hosts, and doctor names what each has', async ({ rig, core }) => {
  await core.start('a', 'shell');
  expect((await rig.run(['ps'], { env: { MUSTER_HOME: `${rig.root}/${'long'.repeat(30)}` } })).stdout).toBe(
    'No agents.\n',
  );
  const { providers, problems } = await rig.muster('doctor');
  expect(providers.map(({ id, state }) => `${id} ${state}`)).toEqual([
    'claude ready',
    'codex ready',
    'opencode ready',
    'gemini missing',
    'pi ready',
    'shell ready',
  ]);
  expect(problems).toEqual([]);
});
