// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { QUICK } from '../rig/tiers.ts';
import { see, test } from '../rig/window.ts';

const setting = (page, label) => page.getByRole('dialog').getByLabel(label, { exact: true });

async function type(page, label, text) {
  await setting(page, label).fill(text);
  await page.keyboard.press('Enter');
}

test('looks, programs and keys are found by search, take effect at once and are kept', QUICK, async ({ rig, ui }) => {
  const { page } = ui;
  await page.emulateMedia({ colorScheme: null });
  await ui.shell('first');
  await page.keyboard.press('Control+Shift+Comma');
  await see(setting(page, 'Search the settings')).toBeFocused();
  await page.keyboard.type('font');
  await see(page.locator('.setting label')).toHaveText(['Text font', 'Code and terminal font', 'Terminal font size']);
  await type(page, 'Terminal font size', '99');
  await see(page.getByRole('alert')).toContainText('32');
  await type(page, 'Terminal font size', '17');
  await type(page, 'Code and terminal font', 'DejaVu Sans Mono');
  await see(ui.terminal('first')).toHaveCSS('font-size', '17px');
  await see(ui.terminal('first')).toHaveCSS('font-family', /^"DejaVu Sans Mono"/);

  await setting(page, 'Search the settings').fill('');
  for (const [theme, colour] of Object.entries({ dark: 'rgb(17, 19, 23)', light: 'rgb(255, 255, 255)' })) {
    await setting(page, 'Theme').selectOption(theme);
    await see(page.locator('body')).toHaveCSS('background-color', colour);
  }
  rig.write('bin/own-shell', '#!/bin/sh\necho "my own shell"\nexec cat\n');
  await type(page, 'Shell path', join(rig.home, 'bin/own-shell'));
  const entry = join(rig.home, '.config/autostart/muster.desktop');
  for (const isOn of [true, false]) {
    await setting(page, 'Start at login').click();
    await expect.poll(() => existsSync(entry)).toBe(isOn);
    await see(setting(page, 'Start at login')).toBeChecked({ checked: isOn });
  }
  await setting(page, 'New shell').click();
  await page.keyboard.press('Control+Shift+N');
  await see(page.getByRole('alert')).toContainText('is the key for "New agent"');
  await setting(page, 'New shell').click();
  await page.keyboard.press('Control+Alt+S');
  await see(setting(page, 'New shell')).toHaveText('Ctrl+Alt+S');

  await page.reload();
  await see(ui.terminal('first')).toHaveCSS('font-size', '17px');
  await page.keyboard.press('Control+Alt+S');
  await see(ui.terminal('shell')).toContainText('my own shell');
});

test('defaults, the editor, staying awake and muting apply to agents', async ({ rig, ui, desktop }) => {
  const { page, app } = ui;
  const held = gate();
  const path = join(rig.shop, 'new.txt');
  const isKeptAwake = () =>
    app.evaluate(({ powerSaveBlocker }) => [0, 1, 2, 3].some((id) => powerSaveBlocker.isStarted(id)));
  rig.write('bin/edit', '#!/bin/sh\necho "$@" > "$HOME/edited"\n');
  rig.write('edited', '');
  await rig.muster('add', rig.shop, '--trust');
  await ui.button('Settings').click();
  for (const [label, value] of Object.entries({ Provider: 'codex', View: 'chat', Permissions: 'edits' }))
    await setting(page, label).selectOption(value);
  await type(page, 'Editor', 'edit --wait');
  await ui.button('Close the settings').click();

  await page.keyboard.press('Control+Shift+P');
  await page.keyboard.type('in shop');
  await page.keyboard.press('Enter');
  await page.getByLabel('Where').selectOption('place');
  await page.getByLabel('Task').fill(rig.model.script('Write', [{ gate: held, write: { path, text: 'x\n' } }]));
  await page.keyboard.press('Enter');
  await expect.poll(isKeptAwake).toBe(true);
  held.open();
  await ui.chat('write').getByRole('button', { name: 'new.txt', exact: true }).click();
  await expect.poll(() => rig.read('edited')).toBe(`--wait ${path}\n`);
  await expect.poll(isKeptAwake).toBe(false);

  await ui.row('write').click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Mute agent' }).click();
  await see(ui.row('write')).toContainText('muted');
  await page.keyboard.press('Control+Shift+W');
  await rig.muster('send', 'write', 'Again');
  await rig.muster('wait', 'write');
  await rig.muster('start', 'loud', '--provider', 'codex', '--view', 'chat', '--cwd', rig.shop, '--prompt', 'Hello');
  await expect
    .poll(desktop.notifications)
    .toEqual([{ title: 'loud changed nothing', body: 'Unchanged: No file changed\n“ok”' }]);
});

test('Escape closes a dialog and gives the keyboard back, and a shortcut in the same instant is taken', async ({
  ui,
}) => {
  const { app, page } = ui;
  await ui.button('Usage').click();
  await see(page.getByRole('dialog')).toContainText('Usage');
  await page.keyboard.press('Escape');
  await see(ui.button('Usage')).toBeFocused();

  await ui.button('Schedules').click();
  await see(page.getByRole('dialog')).toContainText('Schedules');
  await app.evaluate(({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0];
    webContents.sendInputEvent({ type: 'keyDown', keyCode: 'Escape' });
    webContents.sendInputEvent({ type: 'keyDown', keyCode: 'P', modifiers: ['control', 'shift'] });
  });
  await see(page.getByRole('dialog').getByRole('combobox')).toBeFocused();
});
