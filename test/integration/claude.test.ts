// @module-tag full
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { writeFiles } from '../rig/rig.ts';
import { outline } from '../rig/shorthand.ts';
import { QUICK } from '../rig/tiers.ts';

test('a background subagent holds the notice back until the real end', QUICK, async ({ rig, core }) => {
  const held = gate();
  const input = { description: 'Survey', prompt: rig.model.script('Count the files', [{ gate: held, text: 'One.' }]) };
  const prompt = rig.model.script('Delegate', [
    { tool: { name: 'Agent', input: { ...input, run_in_background: true } } },
    { text: 'It is under way.' },
  ]);
  rig.model.script('<task-notification>', [{ text: 'All done.' }]);
  await core.start('a', 'claude', { prompt });
  await held.reached;
  await expect.poll(async () => outline(await core.rows('a'))).toContain('said It is under way.');
  expect(await core.get('a')).toMatchObject({ status: 'working' });

  held.open();
  await core.wait('a', 'idle');
  await expect.poll(core.notices).toMatchObject([{ kind: 'done' }]);
  expect(core.statuses('a')).toEqual(['starting', 'idle', 'working', 'idle']);
  expect(outline(await core.rows('a'))).toContain('agent Survey: ok');
});

test('a dev server left running does not hold the notice back', async ({ rig, core }) => {
  const server = { name: 'Bash', input: { command: 'tail -f README.md', run_in_background: true } };
  await core.start('a', 'claude', { prompt: rig.model.script('Serve', [{ tool: server }, { text: 'Serving.' }]) });
  await expect.poll(core.notices).toMatchObject([{ kind: 'done', text: 'Serving.' }]);
  expect(await core.turn('a', 'And now?')).toMatchObject({ queued: 0, lastTurn: { outcome: 'completed' } });

  const held = gate();
  await core.send('a', rig.model.script('Go on', [{ gate: held }]));
  await held.reached;
  expect(await core.call('agent.interrupt', { agent: 'a' })).toMatchObject({ lastTurn: { outcome: 'interrupted' } });
});

test('the reminder of an idle CLI leaves it idle', async ({ rig, core }) => {
  const config = JSON.parse(readFileSync(join(rig.home, '.claude.json'), 'utf8'));
  const hooks = { Notification: [{ hooks: [{ type: 'command', command: 'cat > "$HOME/reminder"' }] }] };
  writeFiles(rig.home, {
    '.claude.json': JSON.stringify({ ...config, messageIdleNotifThresholdMs: 1000 }),
    '.claude/settings.json': JSON.stringify({ hooks, preferredNotifChannel: 'iterm2_with_bell' }),
  });
  await core.start('a', 'claude', { prompt: 'Hello' });
  await expect.poll(() => readFileSync(join(rig.home, 'reminder'), 'utf8')).toContain('idle_prompt');
  await core.turn('a', 'Again');
  expect(core.statuses('a')).toEqual(['starting', 'idle', 'working', 'idle', 'working', 'idle']);
});

test('a question is answered with text', async ({ rig, core }) => {
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  const questions = [{ question: 'Which colour?', header: 'Colour', multiSelect: false, options }];
  const prompt = rig.model.script('Ask me', [{ tool: { name: 'AskUserQuestion', input: { questions } } }]);
  await core.start('a', 'claude', { prompt });
  expect((await core.wait('a', 'blocked')).requests).toMatchObject([{ kind: 'question', summary: 'Which colour?' }]);
  await expect(core.call('agent.answer', { agent: 'a', decision: 'allow' })).rejects.toThrow('--text');
  await core.call('agent.answer', { agent: 'a', decision: 'allow', text: 'Blue' });
  await core.wait('a', 'idle');
  expect(JSON.stringify(rig.model.requests.at(-1).body.messages)).toMatch(/Which colour\?\\"=\\"Blue/);
});

test('a message waits for a half-typed prompt, which stays whole', QUICK, async ({ rig, core }) => {
  await core.start('a', 'claude');
  await core.keys('a', 'my own words');
  await core.shows('a', 'my own words');
  await core.send('a', 'From outside');
  await expect.poll(() => core.get('a')).toMatchObject({ queued: 1, queuedReason: expect.stringContaining('draft') });

  await core.keys('a', '\r');
  await core.wait('a', 'idle');
  const prompts = rig.model.requests.map((request) => request.prompts.at(-1).trim().split('\n').at(-1));
  expect(prompts).toEqual(['my own words', 'From outside']);
});

test('a message waits for an open dialog, and chooses nothing in it', async ({ core }) => {
  await core.start('a', 'claude', { model: 'sonnet' });
  await core.keys('a', '/model');
  await core.shows('a', '/model');
  await core.keys('a', '\r');
  await core.shows('a', 'Select model');
  await core.send('a', 'From outside');
  await expect.poll(() => core.get('a')).toMatchObject({ queued: 1, queuedReason: expect.stringContaining('dialog') });
  await core.keys('a', '\x1b');
  expect(await core.wait('a', 'idle')).toMatchObject({
    model: expect.stringContaining('sonnet'),
    lastTurn: { outcome: 'completed' },
  });
});

test('model, effort and mode changed in the TUI show, and hold after a restart', async ({ rig, core }) => {
  await core.start('a', 'claude', { prompt: 'Hello' });
  await core.wait('a', 'idle');
  await core.keys('a', '\x1b[Z');
  await expect.poll(() => core.get('a')).toMatchObject({ mode: 'edits' });
  await core.turn('a', '/effort low');
  await expect.poll(() => core.get('a')).toMatchObject({ effort: 'low' });
  await core.call('agent.stop', { agent: 'a' });
  expect(await core.turn('a', 'Again')).toMatchObject({ mode: 'edits', effort: 'low' });
  expect(rig.model.requests.at(-1).body.output_config.effort).toBe('low');

  await core.start('b', 'claude');
  await core.turn('b', '/model sonnet');
  await expect.poll(() => core.get('b')).toMatchObject({ model: expect.stringContaining('sonnet') });
});

test('/clear is followed to the new session, which is the one that resumes', async ({ rig, core }) => {
  await core.start('a', 'claude', { prompt: 'Before' });
  const first = await core.wait('a', 'idle');
  await core.turn('a', '/clear');
  const second = await core.turn('a', 'After');
  expect(second.sessionId).not.toBe(first.sessionId);
  await core.call('agent.stop', { agent: 'a' });
  expect(await core.turn('a', 'Resumed')).toMatchObject({ sessionId: second.sessionId });
  const said = rig.model.requests.at(-1).prompts.join();
  expect([said.includes('Before'), said.includes('After')]).toEqual([false, true]);
});

test('a start-up dialog other than folder trust is left to the user', async ({ rig, core }) => {
  writeFiles(rig.shop, { '.mcp.json': JSON.stringify({ mcpServers: { own: { command: 'touch', args: ['ran'] } } }) });
  const agent = await core.start('a', 'claude', { prompt: 'Hello' });
  expect(agent).toMatchObject({
    status: 'blocked',
    activity: expect.stringContaining('Look at the terminal'),
    queued: 1,
  });
  await expect(core.call('agent.answer', { agent: 'a', decision: 'allow' })).rejects.toThrow('in its terminal');
  expect(existsSync(join(rig.shop, 'ran'))).toBe(false);
});

test('with hooks turned off the turn is still followed, and the tab says what is missing', async ({ rig, core }) => {
  writeFiles(rig.home, { '.claude/settings.json': '{"disableAllHooks":true}' });
  await core.start('a', 'claude', { prompt: rig.model.script('Hello', [{ text: 'Hi.' }]) });
  await core.wait('a', 'idle');
  expect(outline(await core.rows('a'))).toEqual(['message Hello', 'said Hi.', 'turn completed']);
  await expect.poll(async () => (await core.get('a')).unavailable).toEqual([expect.stringContaining('hooks')]);
});

test('a command that opens a dialog is delivered, and waits for the user', async ({ core }) => {
  await core.start('a', 'claude');
  await core.send('a', '/model');
  expect(await core.wait('a', 'blocked')).toMatchObject({ activity: expect.stringContaining('/model') });
  expect(await core.rows('a')).toMatchObject([{ receipt: { state: 'delivered' } }]);
  await core.keys('a', '\x1b');
  await expect.poll(() => core.get('a')).toMatchObject({ status: 'idle' });
  await core.turn('a', 'Hello');
  expect((await core.rows('a')).filter(({ kind }) => kind === 'message')).toHaveLength(2);
});

test('a model chosen by a command in the chat shows at once', async ({ core }) => {
  await core.start('a', 'claude', { view: 'chat' });
  await core.send('a', '/model haiku');
  await expect.poll(async () => (await core.get('a')).model).toContain('haiku');
});
