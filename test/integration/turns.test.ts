// @module-tag full
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { CLIS, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { isAlive, kill } from '../rig/rig.ts';
import { outline } from '../rig/shorthand.ts';

const DIALOG = /Do you want to|Would you like to/;

describe.each(CLIS)('%s', (provider) => {
  test('a turn has each row once and ends in one notice', async ({ rig, core }) => {
    const readme = join(rig.shop, 'README.md');
    const prompt = rig.model.script('Retitle it', [
      { thinking: 'Reading first', read: readme },
      { edit: { path: readme, from: '# Shop', to: '# Store\nOpen daily' } },
      { text: 'Retitled.' },
    ]);
    await core.start('a', provider, { prompt, mode: 'edits' });
    const agent = await core.wait('a', 'idle');

    expect(readFileSync(readme, 'utf8')).toBe('# Store\nOpen daily\n');
    expect(outline(await core.rows('a'))).toEqual([
      'message Retitle it',
      'thought Reading first',
      'read README.md: ok',
      'edit README.md: ok',
      'said Retitled.',
      'turn completed',
    ]);
    expect(agent).toMatchObject({ unread: true, lastTurn: { outcome: 'completed', added: 2, removed: 1 } });
    await expect.poll(core.notices).toMatchObject([{ kind: 'done', agentName: 'a', text: 'Retitled.' }]);
    expect(core.statuses('a')).toEqual(['starting', 'idle', 'working', 'idle']);
  });

  test.for(['allow', 'deny'])('an approval is answered from Muster: %s', async (decision, { rig, core }) => {
    const prompt = rig.model.script('Make it', [{ run: 'touch made', asks: true }, { text: 'Over.' }]);
    await core.start('a', provider, { prompt });
    const { requests } = await core.wait('a', 'blocked');
    expect(requests).toMatchObject([{ kind: 'approval', summary: 'touch made' }]);
    await expect.poll(core.notices).toMatchObject([{ kind: 'request', text: 'Wants to run a command: touch made' }]);

    await core.call('agent.answer', { agent: 'a', decision });
    expect(await core.wait('a', 'idle')).toMatchObject({ requests: [], lastTurn: { outcome: 'completed' } });
    expect(existsSync(join(rig.shop, 'made'))).toBe(decision === 'allow');
    expect(outline(await core.rows('a'))).toContain(`run touch made: ${decision === 'allow' ? 'ok' : 'error'}`);
  });

  test('a slow command approved in the TUI is working at once, and its request goes', async ({ rig, core }) => {
    const prompt = rig.model.script('Serve', [{ run: 'touch started; tail -f /dev/null', asks: true }]);
    await core.start('a', provider, { prompt });
    await core.wait('a', 'blocked');
    await core.shows('a', DIALOG);
    await core.press('a', '\r', 'working');
    expect(await core.get('a')).toMatchObject({ status: 'working', requests: [] });
    await expect.poll(() => existsSync(join(rig.shop, 'started'))).toBe(true);
  });

  test.for(['in mid-turn', 'at an approval'])('Esc %s interrupts, and is no "done"', async (when, { rig, core }) => {
    const held = gate();
    const steps = when === 'in mid-turn' ? [{ run: 'echo hi' }, { gate: held }] : [{ run: 'touch made', asks: true }];
    await core.start('a', provider, { prompt: rig.model.script('Go on', steps) });
    if (when === 'in mid-turn') {
      await Promise.all([held.reached, provider === 'codex' && core.shows('a', 'to interrupt')]);
      await core.keys('a', '\x1b');
    } else await core.choose('a', DIALOG, '\x1b');
    expect(await core.wait('a', 'idle')).toMatchObject({
      requests: [],
      unread: false,
      lastTurn: { outcome: 'interrupted' },
    });

    // A notice for the interrupted turn would come before that of the next.
    await core.turn('a', rig.model.script('Another', [{ text: 'Next.' }]));
    await expect.poll(() => core.notices().filter(({ kind }) => kind !== 'request')).toMatchObject([{ text: 'Next.' }]);
  });

  test('interrupt pauses the queue, and --drop empties it', async ({ rig, core }) => {
    const held = gate();
    await core.start('a', provider, { prompt: rig.model.script('Go on', [{ gate: held }]) });
    await held.reached;
    await core.send('a', 'Later');
    const agent = await core.call('agent.interrupt', { agent: 'a' });
    expect(agent).toMatchObject({ status: 'idle', queued: 1, isQueuePaused: true });
    expect(await core.call('agent.interrupt', { agent: 'a', drop: true })).toMatchObject({ queued: 0 });
    expect((await core.rows('a')).find(({ text }) => text === 'Later').receipt.state).toBe('dropped');
    await expect(core.call('agent.interrupt', { agent: 'a' })).rejects.toMatchObject({ code: 'not-working' });

    held.open();
    await core.turn('a', 'Something else');
    expect(rig.model.requests.at(-1).prompts.at(-1)).not.toContain('Later');
  });

  test('a turn that ends as a queued one starts makes one notice', async ({ rig, core }) => {
    const held = gate();
    await core.start('a', provider, { prompt: rig.model.script('First', [{ gate: held, text: 'One.' }]) });
    await held.reached;
    expect(await core.send('a', rig.model.script('Second', [{ text: 'Two.' }]))).toMatchObject({ state: 'queued' });
    held.open();
    await core.wait('a', 'idle');
    await expect.poll(core.notices).toMatchObject([{ kind: 'done', text: 'Two.' }]);
    expect(outline(await core.rows('a')).filter((line) => line.startsWith('turn'))).toHaveLength(2);
  });

  test('a process killed from outside fails its turn as a crash, and resumes', async ({ rig, core }) => {
    const prompt = rig.model.script('Make it', [{ run: 'touch made', asks: true }]);
    await core.start('a', provider, { prompt });
    const { pid, sessionId } = await core.wait('a', 'blocked');
    await expect.poll(async () => outline(await core.rows('a'))).toContain('run touch made: active');
    kill([pid]);
    expect(await core.wait('a', 'asleep')).toMatchObject({ requests: [], lastTurn: { failure: { kind: 'crash' } } });
    expect(outline(await core.rows('a')).slice(-2)).toEqual(['run touch made: unsettled', 'turn failed']);

    expect(await core.turn('a', 'Are you back?')).toMatchObject({ sessionId, lastTurn: { outcome: 'completed' } });
    expect(rig.model.requests.at(-1).prompts.join()).toContain('Make it');
  });

  test('stop ends the whole tree, a detached child too', async ({ rig, core }) => {
    const run = "setsid sh -c 'echo $$ > child; exec tail -f /dev/null' >/dev/null 2>&1 & tail -f /dev/null";
    await core.start('a', provider, { prompt: rig.model.script('Serve', [{ run, asks: true }]) });
    const { pid } = await core.wait('a', 'blocked');
    await core.call('agent.answer', { agent: 'a', decision: 'allow' });
    const child = () => Number(readFileSync(join(rig.shop, 'child'), 'utf8'));
    await expect.poll(child).toBeGreaterThan(0);

    expect(await core.call('agent.stop', { agent: 'a' })).toMatchObject({ status: 'asleep', pid: undefined });
    expect([pid, child()].filter(isAlive)).toEqual([]);
  });
});
