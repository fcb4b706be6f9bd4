// Approvals in Claude's TUI: several at once, from subagents, and answered in the terminal.
// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { commandHook, writeJson } from '../rig/claude.ts';
import { END, HOME } from '../rig/claude-tui.ts';
import { test } from '../rig/core.ts';
import { QUESTIONS, withMcp } from '../rig/steps.ts';

const requests = async (core) => (await core.get('a')).requests;

const moveTo = (core, key, option) => core.pressUntil('a', key, async () => option.test(await core.screen('a')));

test('two background subagents that write one file each have a request', async ({ rig, core }) => {
  const path = join(rig.shop, 'note.txt');
  const delegate = (text) => {
    const prompt = rig.model.script(`Write ${text}`, [{ write: { path, text } }]);
    return { tool: { name: 'Agent', input: { description: text, prompt, run_in_background: true } } };
  };
  await core.start('a', 'claude', { prompt: rig.model.script('Delegate', [delegate('red'), delegate('blue')]) });
  await expect.poll(() => requests(core)).toHaveLength(2);
  await expect.poll(() => core.approvals('a')).toEqual([{ state: 'waiting' }, { state: 'waiting' }]);
  await expect(core.call('agent.interrupt', { agent: 'a' })).rejects.toThrow('background subagents');

  const idOf = async (text) => (await requests(core)).find(({ detail }) => detail.includes(text)).id;
  await core.answer('a', 'deny', { requestId: await idOf('red'), text: 'Not red' });
  await core.answer('a', 'allow', { requestId: await idOf('blue') });
  await core.wait('a', 'idle');
  expect(rig.read(path)).toBe('blue');
  expect(await core.approvals('a')).toEqual(
    expect.arrayContaining([{ state: 'denied', text: 'Not red' }, { state: 'allowed' }]),
  );
});

test('two calls of one tool are two requests, and an answer in the TUI ends only its own', async ({ rig, core }) => {
  rig.write('stock.txt', 'apples\npears\n');
  const read = (offset) => ({ name: 'Read', input: { file_path: join(rig.home, 'stock.txt'), offset, limit: 1 } });
  await core.start('a', 'claude', { prompt: rig.model.script('Look', [{ tool: [read(1), read(2)] }]) });
  await expect.poll(() => requests(core)).toHaveLength(2);
  const [first, second] = await requests(core);
  expect(first.rowKey).not.toBe(second.rowKey);

  const isAtFirst = async () => (await core.screen('a')).includes('lines 1-1)');
  // The dialog drops an Enter that comes as it opens. A move after it shows that it was read, so none goes to the second.
  const allowFirst = async () => {
    await moveTo(core, HOME, /❯ 1\./);
    if (await isAtFirst()) await core.keys('a', '\r');
    await moveTo(core, END, /❯ \d\. No/);
    return isAtFirst();
  };
  await core.shows('a', 'lines 1-1)');
  await expect.poll(allowFirst, { interval: 1000 }).toBe(false);
  await expect.poll(() => requests(core)).toEqual([second]);
  await core.answer('a', 'deny', { text: 'One is enough' });
  await core.wait('a', 'idle');
  expect(rig.model.lastRequest()).toMatch(/apples.*One is enough/);
  expect(await core.approvals('a')).toEqual([{ state: 'allowed' }, { state: 'denied', text: 'One is enough' }]);
});

test('two calls of one MCP tool are told apart by their input', async ({ rig, core }) => {
  const { settings } = withMcp('claude', rig);
  rig.write('.claude/settings.json', '{}');
  const call = (shelf) => ({ name: 'mcp__depot__env', input: { shelf } });
  const prompt = rig.model.script('Look', [{ tool: [call('upper'), call('lower')] }]);
  await core.start('a', 'claude', { ...settings, env: { READ_ONLY: '1', TICKET: 'T-7' } });
  // Until the server has connected, Claude does not know that its tool only reads, and asks about one call at a time.
  const heardInTurn = () => core.turn('a', 'Hello').then(() => rig.model.lastRequest());
  await expect.poll(heardInTurn).toContain('"mcp__depot__env"');
  await core.send('a', prompt);
  await expect.poll(() => requests(core)).toHaveLength(2);
  const idOf = async (shelf) => (await requests(core)).find((request) => JSON.stringify(request).includes(shelf)).id;
  await core.answer('a', 'deny', { requestId: await idOf('lower'), text: 'Not that shelf' });
  await core.answer('a', 'allow', { requestId: await idOf('upper') });
  await core.wait('a', 'idle');
  expect(rig.model.lastRequest().match(/ticket T-7/g)).toHaveLength(1);
  expect(await core.approvals('a')).toEqual([{ state: 'allowed' }, { state: 'denied', text: 'Not that shelf' }]);
});

test("rows keep what the user answered in the TUI, and the user's own hook still decides", async ({ rig, core }) => {
  const allow = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } };
  const hook = commandHook(`if grep -q trusted; then echo '${JSON.stringify(allow)}'; fi`);
  writeJson(rig, '.claude/settings.json', { hooks: { PermissionRequest: hook } });
  // Claude may pass the user's words on as a prompt of their own.
  rig.model.script('not now', [QUESTIONS.claude[1]]);
  await core.start('a', 'claude', { prompt: rig.model.script('Make', [{ run: 'touch made' }, QUESTIONS.claude[1]]) });
  await core.wait('a', 'blocked');
  await moveTo(core, END, /❯ \d\. No/);
  await core.keys('a', '\t');
  // An Enter that comes as the dialog opens only empties the field.
  const refuse = async () => {
    if (!(await core.screen('a')).includes('No, and tell')) return;
    await core.keys('a', 'not now');
    await core.shows('a', 'not now');
    await core.keys('a', '\r');
  };
  await expect.poll(() => refuse().then(() => requests(core))).toMatchObject([{ kind: 'question' }]);
  await core.press('a', '\r', 'idle');
  expect(await core.approvals('a')).toEqual([
    { state: 'denied', text: 'not now' },
    { state: 'allowed', text: 'Red' },
  ]);

  const input = { description: 'Help', prompt: rig.model.script('Help me', [{ run: 'touch trusted-too' }]) };
  await core.send('a', rig.model.script('Again', [{ run: 'touch trusted' }, { tool: { name: 'Agent', input } }]));
  await expect.poll(() => existsSync(join(rig.shop, 'trusted-too'))).toBe(true);
  expect(await core.wait('a', 'idle')).toMatchObject({ requests: [] });
});
