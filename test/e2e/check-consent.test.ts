// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { SCRIPTED } from '../rig/scripted.ts';
import { callerOf } from '../rig/socket.ts';
import { photograph, see, test } from '../rig/window.ts';
import { WORKSPACE_FILE } from '../rig/work.ts';

test("with no sandbox, a race's standings ask before its checks run, and the set-up takes that back", async ({
  rig,
  openApp,
}) => {
  rig.write('bin/bwrap', '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1\n');
  rig.write(WORKSPACE_FILE, 'check: touch ~/ran\nsandbox:\n  ports: 5432\n  docker: true\n');
  const { page, button } = await openApp();
  const card = page.getByRole('region', { name: 'Checks without a sandbox' });
  const choose = async (name) => {
    await button('Actions for the workspace shop').click();
    await page.getByRole('menuitem', { name }).click();
  };
  await callerOf(rig)('preferences.set', SCRIPTED);
  await rig.muster('add', rig.shop, '--trust');
  await choose('New race');
  await page.getByRole('textbox', { name: 'Task' }).fill('$ pwd > own.txt');
  for (const row of [0, 1]) await page.getByRole('combobox', { name: 'Provider' }).nth(row).selectOption('scripted');
  await see(card).toContainText('Muster starts no check by itself');
  await photograph(page, 'consent-form');
  await button('Start the race').click();
  await see(page.getByText(/Idle.*1 file.*Unchecked This machine has no sandbox/i)).toHaveCount(2);
  await photograph(page, 'consent-standings');
  expect(existsSync(join(rig.home, 'ran'))).toBe(false);
  await button('Run checks without a sandbox').click();
  await see(page.getByRole('region', { name: /^The race/ }).getByText('Ready', { exact: true })).toHaveCount(2);
  expect(existsSync(join(rig.home, 'ran'))).toBe(true);

  await choose('Set-up commands');
  await see(page.getByRole('dialog')).toContainText('ports: [5432], docker: true');
  await see(button('Stop allowing')).toBeVisible();
  await photograph(page, 'consent-setup');
  await button('Stop allowing').click();
  await expect.poll(async () => (await rig.muster('job', 'consent', rig.shop)).isGiven).toBe(false);
});
