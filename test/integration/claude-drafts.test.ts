// What is half typed in Claude's TUI when that closes.
// @module-tag full

import { expect } from 'vitest';
import { writeJson } from '../rig/claude.ts';
import { numbered } from '../rig/claude-tui.ts';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { pasted } from '../rig/paste.ts';

const typed = (text) => text.split('\n').map(pasted).join('\x1b\r');

test.for(['fullscreen', 'default'])('a long draft moves whole from the %s renderer', async (tui, { rig, core }) => {
  rig.write('bin/own-editor', '#!/bin/sh\necho "edited by hand" > "$1"\n');
  writeJson(rig, '.claude/settings.json', { tui, env: { VISUAL: 'own-editor' } });
  writeJson(rig, '.claude.json', { ...JSON.parse(rig.read('.claude.json')), externalEditorContext: true });
  await core.start('a', 'claude', { prompt: 'Hello' });
  await core.wait('a', 'idle');
  await core.keys('a', '\x07');
  await core.shows('a', 'edited by hand');

  const [wrapping, folded, tall] = ['a word and '.repeat(30).trim(), numbered(40, 'pasted'), numbered(60)];
  await core.keys('a', typed(`\n\n${wrapping}\n`) + pasted(folded) + typed(`\n${tall}`));
  await core.shows('a', 'line 59');
  await core.send('a', 'From outside');
  await expect.poll(async () => (await core.get('a')).queuedReason).toContain('draft');
  await core.call('agent.view', { agent: 'a', view: 'chat' });
  expect(await core.takeDraft('a')).toBe(`edited by hand\n\n${wrapping}\n${folded}\n${tall}`);
});

test('a draft that cannot be had whole is lost only after a confirmation', async ({ rig, core }) => {
  const unbound = { 'ctrl+g': null, 'ctrl+x ctrl+e': null };
  writeJson(rig, '.claude/keybindings.json', { bindings: [{ context: 'Chat', bindings: unbound }] });
  const refusal = { code: 'needs-confirmation' };
  const held = gate();
  await core.start('a', 'claude', { prompt: rig.model.script('Make it', [{ gate: held, run: 'touch made' }]) });
  await held.reached;
  await core.keys('a', 'one line');
  await core.shows('a', 'one line');
  held.open();
  await core.wait('a', 'blocked');
  await core.shows('a', 'Do you want to proceed?');
  await core.call('agent.stop', { agent: 'a' });
  expect(await core.takeDraft('a')).toBe('one line');

  await core.call('agent.resume', { agent: 'a' });
  await core.keys('a', pasted(numbered(40)));
  await core.shows('a', '[Pasted text');
  await expect(core.call('agent.view', { agent: 'a', view: 'chat' })).rejects.toMatchObject(refusal);
  await core.keys('a', '\x0f');
  await expect.poll(() => core.screen('a')).not.toContain('[Pasted text');
  await expect(core.call('agent.stop', { agent: 'a' })).rejects.toMatchObject(refusal);
  await core.keys('a', '\x0f');
  await core.shows('a', '[Pasted text');
  await core.keys('a', '\x13');
  await core.shows('a', 'stashed');
  await expect(core.call('agent.stop', { agent: 'a' })).rejects.toMatchObject(refusal);
  expect(await core.call('agent.stop', { agent: 'a', discardDraft: true })).toMatchObject({ status: 'asleep' });
});
