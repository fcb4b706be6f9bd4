// @module-tag full
import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { photograph, see, test } from '../rig/window.ts';

test('the window cleans up what is ticked, and shows the list again if that has changed', async ({ rig, ui }) => {
  const { app, page } = ui;
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setContentSize(900, 600));
  rig.commit(rig.shop, { '.gitignore': '.env\n' });
  rig.write('shop/.muster/workspace.yml', 'setup: case $PWD in */totals) echo KEY=1 > .env;; esac\n');
  await rig.muster('add', rig.shop, '--trust');
  const folders = {};
  for (const name of ['totals', 'search', 'coupons']) {
    folders[name] = (await rig.muster('start', name, '--provider', 'shell', '--cwd', rig.shop, '--worktree')).cwd;
    await rig.muster('wait', name);
    await rig.muster('stop', name);
  }
  writeFileSync(join(folders.coupons, 'coupons.csv'), randomBytes(2_000_000));
  await rig.muster('rm', 'coupons');

  await ui.button('Actions for the workspace shop').click();
  await page.getByRole('menuitem', { name: 'Disk space' }).click();
  const dialog = page.getByRole('dialog');
  const item = (name) => dialog.getByRole('listitem', { name, exact: true });
  await see(item('coupons')).toContainText(/2 MB.*Would be lost: its changes to coupons.csv/);
  await see(item('totals')).toContainText('Deletes .env from its setup, but keeps');
  writeFiles(folders.search, { '.env': 'KEY=1\n' });
  await dialog.getByRole('button', { name: /^Clean up 2 items/ }).click();
  await see(item('search')).toContainText('Would be lost: .env');
  await see(dialog).toContainText('nothing was removed');
  await see(item('search').getByRole('checkbox')).not.toBeChecked();
  await item('coupons').getByRole('checkbox').check();
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await photograph(page, `disk-${colorScheme}`);
  }
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().include('dialog').analyze();
  expect(violations.filter(({ impact }) => ['serious', 'critical'].includes(impact))).toEqual([]);
  await dialog.getByRole('button', { name: /^Clean up 2 items/ }).click();
  await see(page.getByText('Cleaned up 2 items.')).toBeVisible();
  expect([existsSync(folders.totals), existsSync(folders.search)]).toEqual([false, true]);
  expect((await rig.muster('archive')).map(({ name }) => name)).toEqual(['totals']);

  await page.keyboard.press('Control+Shift+P');
  await page.getByRole('option', { name: 'Disk space' }).click();
  await see(dialog.getByRole('region', { name: 'Shared by all workspaces' })).toContainText('Transcripts');
  await see(dialog).toContainText(/The last clean-up, .*: Cleaned up 2 items\./);
  await photograph(page, 'disk-all');

  await page.keyboard.press('Escape');
  await ui.button('Actions for the workspace shop').click();
  await page.getByRole('menuitem', { name: 'Archives' }).click();
  await see(item('Archive of totals')).toContainText('It has files kept from .env in /');
  await photograph(page, 'archives-kept');
});
