// @module-tag full
import { globSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { ScreenWatch } from '../../electron/providers/kit/tui/screen-watch.ts';
import { configure, paste } from '../rig/codex.ts';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { kill, running } from '../rig/rig.ts';
import { shorthand } from '../rig/shorthand.ts';
import { callerOf } from '../rig/socket.ts';

const numbered = (count, words) => Array.from({ length: count }, (_, at) => `${at + 1}. ${words}`).join('\n');
const view = (core, wanted, more = {}) => core.call('agent.view', { agent: 'a', view: wanted, ...more });

async function queueFollowUp(core, text, shown) {
  await paste(core, text, shown);
  await core.keys('a', '\t');
  await core.shows('a', `↳ ${shown}`);
}

async function typeBeforeApproval(rig, core, text) {
  const held = gate();
  await core.start('a', 'codex', { prompt: rig.model.script('Work', [{ gate: held, run: 'touch x', asks: true }]) });
  await held.reached;
  await paste(core, text);
  held.open();
  await core.shows('a', 'Yes, proceed');
}

test("a draft of any shape moves whole, and the editor key still opens the user's own editor", async ({
  rig,
  core,
}) => {
  rig.write('my editor', '#!/bin/sh\necho "$1 by my editor" > "$2"\n');
  await core.start('a', 'codex', { env: { EDITOR: `'${rig.home}/my editor' Written` } });
  const drafts = [
    [numbered(45, 'go'), '45. go'],
    ['\nOne paragraph.\n\nAnd another.', 'And another.'],
    [`See this: ${numbered(40, 'a line of a long log file')}`, '[Pasted Content'],
    [`${'a line that wraps '.repeat(20)}end`, /end$/m],
    ['/mod', '/model'],
  ];
  for (const [text, shown] of drafts) {
    await core.shows('a', /Ask Codex.*GPT-5.5/s);
    await paste(core, text, shown);
    await view(core, 'chat');
    expect(await core.takeDraft('a')).toBe(text);
    await view(core, 'terminal');
  }

  await core.shows('a', /Ask Codex.*GPT-5.5/s);
  await core.keys('a', '\x07');
  await core.shows('a', '› Written by my editor');
  await core.call('agent.stop', { agent: 'a' });
  expect(await core.takeDraft('a')).toBe('Written by my editor');
  expect(rig.model.requests).toEqual([]);
});

test("follow-ups queued with Tab move with the draft, in vim mode and with the user's own keys", async ({
  rig,
  core,
}) => {
  const keymap = 'global.open_external_editor = "ctrl-x e"\nchat.edit_queued_message = ["f6"]';
  configure(rig, { tables: `[tui]\nvim_mode_default = true\n[tui.keymap]\n${keymap}` });
  const held = gate();
  await core.start('a', 'codex', { prompt: rig.model.script('Work', [{ gate: held }]) });
  await Promise.all([held.reached, core.shows('a', 'to interrupt')]);
  const long = `Second\n${numbered(6, 'step')}`;
  await queueFollowUp(core, 'First', 'First');
  await queueFollowUp(core, long, 'Second');
  await paste(core, 'Third');
  await core.keys('a', '\x1b');
  await core.shows('a', 'NORMAL');
  await core.call('agent.stop', { agent: 'a' });
  expect(await core.takeDraft('a')).toBe(`First\n\n${long}\n\nThird`);
  expect(rig.model.requests).toHaveLength(1);
});

test('a draft moves from a TUI with no alternate screen and no status line, and an open menu is no draft', async ({
  core,
}) => {
  await core.start('a', 'codex', { args: ['-c', 'tui.alternate_screen="never"', '-c', 'tui.status_line=[]'] });
  await core.turn('a', '1. Press enter to confirm');
  await paste(core, 'One\n\nTwo', 'Two');
  expect(await core.screen('a')).not.toContain('GPT-5.5 default');
  await core.call('agent.stop', { agent: 'a' });
  expect(await core.takeDraft('a')).toBe('One\n\nTwo');

  await core.call('agent.resume', { agent: 'a' });
  await core.wait('a', 'idle');
  await paste(core, '/model');
  await core.keys('a', '\r');
  await core.shows('a', 'Select Model');
  await view(core, 'chat');
  expect(await core.takeDraft('a')).toBe('');
});

test('a draft that cannot be had keeps Codex awake, and is lost only on confirmation', async ({ rig, core }) => {
  configure(rig, { tables: '[tui.keymap.global]\nopen_external_editor = []' });
  await core.start('a', 'codex');
  await paste(core, '\n\n1. Mine', '1. Mine');
  await core.start('other', 'codex', { view: 'chat' });
  await core.call('preferences.set', { sleepMinutes: 0.002 });
  await core.wait('other', 'asleep');
  await expect(view(core, 'chat')).rejects.toMatchObject({ code: 'needs-confirmation' });
  await expect(core.call('agent.stop', { agent: 'a' })).rejects.toMatchObject({ code: 'needs-confirmation' });
  expect(await core.get('a')).toMatchObject({ status: 'idle', view: 'terminal' });
  expect(await view(core, 'chat', { discardDraft: true })).toMatchObject({ view: 'chat' });
});

test('a draft behind an approval is not lost unasked, and no key goes to the dialog', async ({ rig, core }) => {
  await typeBeforeApproval(rig, core, 'Half a thought');
  await expect(core.call('agent.stop', { agent: 'a' })).rejects.toMatchObject({ code: 'needs-confirmation' });
  for (const [name, input] of [
    ['agent.handOver', { agent: 'a', provider: 'claude' }],
    ['host.quit', { stopAgents: true }],
  ])
    await expect(core.call(name, input)).rejects.toThrow('Send or clear it');
  await core.answer('a', 'deny');
  await core.wait('a', 'idle');
  await core.shows('a', 'Half a thought');
  await core.call('agent.stop', { agent: 'a' });
  expect(await core.takeDraft('a')).toBe('Half a thought');
});

test('a draft that an approval covers before Muster has looked is not lost unasked', async ({ rig, core }) => {
  // As on a busy machine, where the first look at a TUI that is ready comes late.
  const { changed } = ScreenWatch.prototype;
  const late = vi.spyOn(ScreenWatch.prototype, 'changed').mockImplementation(function () {
    if (this.context.status === 'starting') changed.call(this);
  });
  onTestFinished(() => late.mockRestore());
  await typeBeforeApproval(rig, core, 'Half a thought');
  await expect(core.call('agent.stop', { agent: 'a' })).rejects.toMatchObject({ code: 'needs-confirmation' });
});

test('a draft outlasts a host that dies while it is moved, and joins what the composer has', async ({ rig }) => {
  await rig.muster('ps');
  const host = shorthand(callerOf(rig), rig);
  await host.start('a', 'codex');
  await host.call('composer.save', { agent: 'a', draft: { text: 'Do not run the tests', attachments: [] } });
  await paste(host, 'run the tests');
  const [editor] = globSync(`${rig.env.MUSTER_HOME}/launches/*/editor`);
  const pids = running(rig, 'host.js');
  const watcher = watch(dirname(editor), (_, name) => name === 'draft-claimed' && kill(pids));
  await expect(view(host, 'chat')).rejects.toMatchObject({ code: 'no-host' });
  watcher.close();
  await rig.muster('status', 'a');
  expect(await host.takeDraft('a')).toBe('Do not run the tests\nrun the tests');
});
