// The user's own settings, where they change what Muster types into Claude's TUI, reads there or is told.
// @module-tag full

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { TerminalDriver } from '../../electron/providers/claude/terminal-driver.ts';
import { statusReportIn } from '../../electron/providers/kit/tui/status-report.ts';
import { commandHook, subscribe, writeJson } from '../rig/claude.ts';
import { outcomes, thinking, timesReceived } from '../rig/claude-tui.ts';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';

const settle = (rig, settings) => writeJson(rig, '.claude/settings.json', settings);
const bind = (rig, bindings) =>
  writeJson(rig, '.claude/keybindings.json', { bindings: [{ context: 'Chat', bindings }] });

async function interruptThinking(rig, core, task) {
  const held = thinking(rig, task);
  await core.send('a', task);
  await held.reached;
  const agent = await core.call('agent.interrupt', { agent: 'a' }).finally(held.open);
  expect(agent).toMatchObject({ status: 'idle', lastTurn: { outcome: 'interrupted' } });
}

async function approve(rig, core) {
  await core.send('a', rig.model.script('Make it', [{ run: 'touch made' }]));
  await core.wait('a', 'blocked');
  await core.answer('a', 'allow');
  await core.wait('a', 'idle');
  expect(existsSync(join(rig.shop, 'made'))).toBe(true);
}

test('with vim keys a turn is interrupted, in either mode, and the mode stays', async ({ rig, core }) => {
  settle(rig, { editorMode: 'vim' });
  await core.start('a', 'claude', { mode: 'edits' });
  await interruptThinking(rig, core, 'Sort the cart');
  await core.shows('a', '-- INSERT --');
  await core.keys('a', '\x1b');
  await expect.poll(() => core.screen('a')).not.toContain('-- INSERT --');
  await interruptThinking(rig, core, 'Price the cart');
  await core.turn('a', '/effort low');
  await core.turn('a', 'Go on');
  expect(rig.model.requests.at(-1).body.output_config.effort).toBe('low');
  expect(await core.screen('a')).not.toContain('-- INSERT --');
});

test("the user's own keys send, interrupt and open the editor", async ({ rig, core }) => {
  const submit = { enter: 'chat:newline', 'ctrl+enter': 'chat:submit' };
  const editor = { 'ctrl+g': 'chat:stash', 'ctrl+x ctrl+e': null, 'ctrl+x e': 'chat:externalEditor' };
  bind(rig, { ...submit, ...editor, escape: null, 'alt+q': 'chat:cancel' });
  await core.start('a', 'claude');
  await interruptThinking(rig, core, 'Sort the cart');
  await core.keys('a', 'one');
  await core.shows('a', /❯\sone/);
  await core.keys('a', '\x1b\rtwo');
  await core.shows('a', /^ {2}two/m);
  await core.call('agent.stop', { agent: 'a' });
  expect((await core.call('composer.read', { agent: 'a' })).draft.text).toBe('one\ntwo');

  bind(rig, { escape: null });
  await interruptThinking(rig, core, 'Price the cart');
  bind(rig, { escape: null, 'ctrl+c': null });
  await expect(interruptThinking(rig, core, 'Weigh the cart')).rejects.toThrow('keybindings.json');
});

test('with a screen reader the folder is trusted, and messages, approvals and drafts work', async ({ rig, core }) => {
  settle(rig, { axScreenReader: true, editorMode: 'vim' });
  await core.start('a', 'claude', { prompt: rig.model.script('Hello', [{ text: 'Run this:\n$ npm test' }]) });
  expect(await core.wait('a', 'idle')).toMatchObject({ lastTurn: { outcome: 'completed' } });
  await approve(rig, core);
  await interruptThinking(rig, core, 'Sort the cart');
  await core.shows('a', /-- INSERT --[^$]*\$$/);
  await core.keys('a', 'my own words');
  await core.shows('a', 'my own words');
  await core.send('a', 'From outside');
  await expect.poll(async () => (await core.get('a')).queuedReason).toContain('draft');
  await core.call('agent.stop', { agent: 'a' });
  expect((await core.call('composer.read', { agent: 'a' })).draft.text).toBe('my own words');
});

test('a prompt that a hook refuses, or an unknown command, says why and holds nothing up', async ({ rig, core }) => {
  const hook = commandHook('if grep -q secret; then echo No secrets here >&2; exit 2; fi');
  settle(rig, { hooks: { UserPromptSubmit: hook } });
  const failed = { outcome: 'failed', failure: { message: expect.stringContaining('No secrets here') } };
  await core.start('a', 'claude');
  expect(await core.turn('a', 'A secret')).toMatchObject({ lastTurn: failed });
  await core.send('a', '/reveiw the cart');
  await core.turn('a', 'Hello');
  expect(await core.lines('a')).toContainEqual(expect.stringContaining('note Unknown command: /reveiw'));
  expect((await core.rows('a')).filter(({ receipt }) => receipt && receipt.state !== 'delivered')).toEqual([]);
  expect(await core.turn('a', 'Another secret')).toMatchObject({ lastTurn: failed });

  const held = thinking(rig, 'Sort the cart');
  await core.send('a', 'Sort the cart');
  await held.reached;
  const { id } = await core.send('a', 'A secret steer', { how: 'steer' });
  await core.shows('a', 'Original prompt: A secret steer');
  held.open();
  await core.turn('a', 'Last');
  expect((await core.rows('a')).find(({ receipt }) => receipt?.id === id).receipt.state).toBe('failed');
  expect(await outcomes(core, 'a')).toEqual(['failed', 'completed', 'failed', 'completed', 'completed']);
  expect([timesReceived(rig, 'secret'), timesReceived(rig, 'Last')].join()).toBe('0,1');
});

test('where HTTP hooks are limited, turns and approvals are followed by commands', async ({ rig, core }) => {
  settle(rig, { allowedHttpHookUrls: ['https://hooks.example.invalid/*'], httpHookAllowedEnvVars: [] });
  await core.start('a', 'claude');
  await approve(rig, core);
  expect(await core.get('a')).toMatchObject({ unavailable: [], lastTurn: { outcome: 'completed' } });
});

test('where they are blocked after the launch, turns are followed and the tab says what is missing', async ({
  rig,
  core,
}) => {
  const hooks = { ConfigChange: commandHook('touch "$HOME/changed"') };
  settle(rig, { hooks });
  await core.start('a', 'claude');
  await expect
    .poll(
      () => {
        settle(rig, { hooks, allowedHttpHookUrls: [] });
        return existsSync(join(rig.home, 'changed'));
      },
      { interval: 3000 },
    )
    .toBe(true);
  await core.turn('a', 'Hello');
  await expect.poll(() => outcomes(core, 'a')).toEqual(['completed']);
  await expect.poll(async () => (await core.get('a')).unavailable).toEqual([expect.stringContaining('hooks')]);
});

/** An order that a slow machine gives: Claude reports the error, then `working`, and its hook is too late to count. */
function reportWorkingAfterError() {
  const { onRecord } = TerminalDriver.prototype;
  let hasReported = false;
  const spy = vi.spyOn(TerminalDriver.prototype, 'onRecord').mockImplementation(function (role, record) {
    if (record.body?.includes('"StopFailure"')) return;
    onRecord.call(this, role, record);
    if (hasReported || statusReportIn(record)?.state !== 'error') return;
    hasReported = true;
    onRecord.call(this, role, { ...record, data: 'state=working' });
  });
  onTestFinished(() => spy.mockRestore());
}

test.for([
  ['as they come', () => {}],
  ['out of order', reportWorkingAfterError],
])(
  'after a limit only Muster goes on, once, and the menu is no obstacle, with signals %s',
  async ([, reorder], { rig, core }) => {
    reorder();
    subscribe(rig);
    settle(rig, { autoContinueAtUsageLimit: true });
    const plan = {
      status: 'rejected',
      'representative-claim': 'five_hour',
      reset: Math.ceil(Date.now() / 1000) + 3600,
    };
    const headers = Object.entries(plan).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]);
    const limit = { status: 429, headers: Object.fromEntries(headers) };
    await core.start('a', 'claude', { prompt: rig.model.script('Sort the cart', [limit]) });
    rig.model.script('The usage limit has reset', [{ text: 'Done.' }]);
    await core.shows('a', 'Stop and wait for limit');
    await expect.poll(() => outcomes(core, 'a')).toEqual(['failed']);
    // The menu stays open for longer than Muster takes to report a dialog that it cannot explain.
    vi.useFakeTimers({ toFake: ['Date'], now: plan.reset * 1000 - 3000, shouldAdvanceTime: true });
    await core.call('agent.continueAtReset', { agent: 'a', isOn: true });
    await expect.poll(() => core.lines('a')).toContainEqual(expect.stringContaining('The usage limit has reset'));
    vi.useRealTimers();
    await expect.poll(() => outcomes(core, 'a')).toEqual(['failed', 'completed']);
    expect([rig.model.requests.length, timesReceived(rig, 'Sort the cart')]).toEqual([2, 1]);
    expect(core.statuses('a')).not.toContain('blocked');
  },
);

test('a status line, a suggested prompt and a Stop hook that blocks mislead nothing', async ({ rig, core }) => {
  const wantsTests = 'if grep -q "All written"; then echo Run the tests first >&2; exit 2; fi';
  settle(rig, {
    statusLine: { type: 'command', command: 'printf "──────\\n❯ plan mode on\\n──────"' },
    hooks: { Stop: commandHook(wantsTests) },
  });
  const prompt = rig.model.script('Write it', [{ text: 'All written.' }, { text: 'They pass.' }]);
  const suggested = gate();
  rig.model.script('SUGGESTION MODE', [{ gate: suggested, text: 'commit the change' }]);
  await core.start('a', 'claude', { env: { CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'true' } });
  // Claude suggests nothing before its second reply, and drops a suggestion that comes before the turn's end.
  for (const text of ['Hello', 'Again']) await core.turn('a', text);
  suggested.open();
  await core.shows('a', 'commit the change');
  const lastTurn = { outcome: 'completed', summary: 'They pass.' };
  expect(await core.turn('a', prompt)).toMatchObject({ mode: 'ask', lastTurn });
  expect(await outcomes(core, 'a')).toEqual(['completed', 'completed', 'completed']);
  await core.call('agent.stop', { agent: 'a' });
  expect((await core.call('composer.read', { agent: 'a' })).draft.text).toBe('');
});
