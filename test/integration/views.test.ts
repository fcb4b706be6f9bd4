// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { CLIS, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { isAlive } from '../rig/rig.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

const show = (core, view, more) => core.call('agent.view', { agent: 'a', view, ...more });

someQuick(describe, CLIS)('%s', (provider) => {
  test('goes to and fro in one session, with one writer and each row once', async ({ rig, core }) => {
    await core.start('a', provider, { view: 'chat' });
    const views = ['terminal', 'chat', 'terminal', 'chat'];
    const { sessionId } = await core.turn('a', rig.model.script('say 0', [{ run: 'echo 0' }, { text: 'Said 0' }]));
    for (const [at, view] of views.entries()) {
      const before = await core.get('a');
      expect(await show(core, view)).toMatchObject({ view, sessionId });
      // Codex's server is the one writer in both views.
      if (provider === 'claude' || view === 'chat') expect(isAlive(before.pid)).toBe(false);
      if (view === 'terminal') await core.shows('a', `Said ${at}`);
      await core.turn('a', rig.model.script(`say ${at + 1}`, [{ run: `echo ${at + 1}` }, { text: `Said ${at + 1}` }]));
    }
    expect(await core.lines('a')).toEqual(
      [0, 1, 2, 3, 4].flatMap((n) => [`message say ${n}`, `run echo ${n}: ok`, `said Said ${n}`, 'turn completed']),
    );
    expect(rig.model.lastRequest()).toMatch(/say 0.*say 1.*say 2.*say 3.*say 4/);
  });

  test('switches before any turn, and carries a draft out of the terminal', async ({ core }) => {
    await core.start('a', provider, { view: 'chat' });
    await show(core, 'terminal');
    await core.shows('a', /[❯›]/);
    await core.keys('a', 'half a thought');
    await core.shows('a', 'half a thought');
    await show(core, 'chat');
    expect((await core.call('composer.read', { agent: 'a' })).draft.text).toBe('half a thought');
    await expect(core.screen('a')).rejects.toMatchObject({ code: 'unsupported' });
    expect((await core.turn('a', 'Hello')).lastTurn.outcome).toBe('completed');
  });
});

test('Codex switches in mid-turn, and its approval can be given in the terminal', async ({ rig, core }) => {
  const prompt = rig.model.script('Make it', [{ run: 'touch made', asks: true }, { text: 'Made' }]);
  await core.start('a', 'codex', { view: 'chat', prompt });
  await core.wait('a', 'blocked');
  expect(await show(core, 'terminal')).toMatchObject({ view: 'terminal', status: 'blocked' });
  await core.shows('a', 'Yes, proceed');
  expect(await show(core, 'chat')).toMatchObject({ view: 'chat', status: 'blocked' });
  await show(core, 'terminal');
  await core.choose('a', 'Yes, proceed', 'y');
  await core.wait('a', 'idle');
  expect(existsSync(join(rig.shop, 'made'))).toBe(true);
  expect(await core.lines('a')).toEqual(['message Make it', 'run touch made: ok', 'said Made', 'turn completed']);
});

test('Claude switches when the turn ends, or now by interrupting it', async ({ rig, core }) => {
  const [first, second] = [gate(), gate()];
  await core.start('a', 'claude', { prompt: rig.model.script('First', [{ gate: first, text: 'Done' }]) });
  await Promise.all([first.reached, core.wait('a', 'working')]);
  await core.send('a', rig.model.script('Second', [{ gate: second }]));
  expect(await show(core, 'chat')).toMatchObject({ view: 'terminal', pending: { view: 'chat' } });
  first.open();
  await Promise.all([
    second.reached,
    expect.poll(() => core.get('a')).toMatchObject({ view: 'chat', status: 'working' }),
  ]);

  await show(core, 'terminal', { now: true });
  expect(await core.wait('a', 'idle')).toMatchObject({ view: 'terminal', pending: undefined });
  expect((await core.lines('a')).toSorted()).toEqual([
    'message First',
    'message Second',
    'said Done',
    'turn completed',
    'turn interrupted',
  ]);
});

test('the command starts a chat, steers it, sends an id once and switches it', QUICK, async ({ rig, core }) => {
  const held = gate();
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('start', 'a', '--provider', 'codex', '--view', 'chat', '--cwd', rig.shop);
  const refused = await rig.run(['--json', 'send', 'a', 'Left', '--steer']);
  expect([refused.code, JSON.parse(refused.stdout).error.code]).toEqual([1, 'not-working']);

  const work = rig.model.script('Work', [{ gate: held }]);
  await Promise.all([1, 2].map(() => rig.muster('send', 'a', work, '--id', 'once')));
  await held.reached;
  await rig.muster('send', 'a', rig.model.script('Urgent', []), '--now');
  await core.wait('a', 'idle');
  expect((await core.lines('a')).filter((line) => line.startsWith('message'))).toEqual([
    'message Work',
    'message Urgent',
  ]);
  expect(await rig.muster('view', 'a', 'terminal')).toMatchObject({ view: 'terminal' });
});
