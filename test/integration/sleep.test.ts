// @module-tag full
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { CLI_SETUPS, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { isAlive } from '../rig/rig.ts';
import { withMcp } from '../rig/steps.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

const SOON = { sleepMinutes: 0.002 };
const statuses = async (core) =>
  Object.fromEntries((await core.call('agent.list')).map(({ name, status }) => [name, status]));

someQuick(describe, CLI_SETUPS)('$provider in the $view view', ({ provider, view }) => {
  test('sleeps when idle, and wakes with its permissions, MCP servers and environment', async ({ rig, core }) => {
    const { settings, call } = withMcp(provider, rig);
    await core.start('a', provider, { view, ...settings, mode: 'edits', env: { TICKET: '4711' } });
    const { pid, sessionId } = await core.turn('a', 'Hello');
    await core.call('preferences.set', SOON);
    await core.wait('a', 'asleep');
    expect(isAlive(pid)).toBe(false);

    await core.call('preferences.set', { sleepMinutes: 30 });
    const steps = [{ write: { path: join(rig.shop, 'new.txt'), text: 'x\n' } }, call('env')];
    expect(await core.turn('a', rig.model.script('Wake up', steps))).toMatchObject({ sessionId, view });
    expect(rig.read('shop/new.txt')).toBe('x\n');
    expect(rig.model.lastRequest()).toContain('ticket 4711');
  });
});

test('work, a request, background work, a draft or a watcher each keep an agent awake', async ({ rig, core }) => {
  const held = gate();
  const chat = (name, provider, steps) =>
    core.start(name, provider, { view: 'chat', prompt: steps && rig.model.script(`Be ${name}`, steps) });
  await chat('working', 'codex', [{ gate: held }]);
  await chat('blocked', 'codex', [{ run: 'touch x', asks: true }]);
  await chat('serving', 'claude', [
    { tool: { name: 'Bash', input: { command: 'tail -f README.md', run_in_background: true } } },
  ]);
  await chat('drafting', 'codex');
  await core.call('composer.save', { agent: 'drafting', draft: { text: 'Half a thought', attachments: [] } });
  await core.start('typing', 'claude');
  await core.keys('typing', 'half a thought');
  await core.shows('typing', 'half a thought');
  const window = core.host.openSession('window', () => {});
  window.send({ type: 'front', agentIds: [(await chat('watched', 'codex')).id] });
  await Promise.all([held.reached, core.wait('blocked', 'blocked'), core.wait('serving', 'idle')]);
  // The longest idle go first, so the others have had their turn once this one sleeps.
  await chat('last', 'codex');
  await core.call('preferences.set', SOON);
  await core.wait('last', 'asleep');

  const resting = { serving: 'idle', drafting: 'idle', typing: 'idle', watched: 'idle' };
  expect(await statuses(core)).toEqual({ working: 'working', blocked: 'blocked', ...resting, last: 'asleep' });
  window.send({ type: 'front', agentIds: [] });
  await core.wait('watched', 'asleep');
});

test('past the limit of live agents the longest idle sleeps', QUICK, async ({ core }) => {
  await core.call('preferences.set', { maxLive: 2 });
  for (const name of ['a', 'b']) await core.start(name, 'codex', { view: 'chat' });
  await core.turn('a', 'Hello');
  await core.start('c', 'codex', { view: 'chat' });
  await core.wait('b', 'asleep');
  expect(await statuses(core)).toEqual({ a: 'idle', b: 'asleep', c: 'idle' });
});

test('an archived Codex thread stays so until the user says otherwise', async ({ rig, core }) => {
  await core.start('a', 'codex', { view: 'chat' });
  const { sessionId } = await core.turn('a', 'remember the walrus');
  await core.call('agent.stop', { agent: 'a' });
  execFileSync('bash', ['-lc', `codex archive ${sessionId}`], { env: rig.env, cwd: rig.shop });

  await core.send('a', 'Which animal?');
  await expect
    .poll(() => core.get('a'))
    .toMatchObject({ status: 'asleep', queued: 1, problem: { code: 'session-archived' } });
  await core.call('agent.resume', { agent: 'a', unarchive: true });
  expect(await core.wait('a', 'idle')).toMatchObject({ sessionId, queued: 0 });
  expect(rig.model.lastRequest()).toMatch(/walrus.*Which animal/);
});
