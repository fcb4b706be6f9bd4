// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { photograph, see, test } from '../rig/window.ts';

test('the new-agent form proposes a set-up, which is edited, accepted by starting, and changed later', async ({
  rig,
  ui,
}) => {
  const { page } = ui;
  const line = (name) => page.getByRole('textbox', { name, exact: true });
  const openSetup = async () => {
    await ui.button('Actions for the workspace shop').click();
    await page.getByRole('menuitem', { name: 'Set-up commands' }).click();
  };
  rig.commit(rig.shop, { Makefile: 'setup:\n\tcp .env copied\ntest:\ndev:\n', '.gitignore': '.env\ncopied\n' });
  rig.write('shop/.env', 'KEY=1\n');
  await rig.muster('add', rig.shop, '--trust');

  const release = await ui.holdCalls('setup.read');
  await ui.button('New agent').click();
  await line('Task').fill(rig.model.script('Paint', [{ text: 'Painted.' }]));
  await line('Task').press('Enter');
  await release();
  await see(page.getByRole('dialog')).toContainText('Look over the proposed set-up');
  expect([await rig.muster('ps'), existsSync(join(rig.shop, 'copied'))]).toEqual([[], false]);
  expect(rig.git(rig.shop, 'worktree', 'list').split('\n')).toHaveLength(1);

  await line('check').fill('make te');
  await page.keyboard.press('Escape');
  await page.reload();
  await ui.button('New agent').click();
  await see(line('check')).toHaveValue('make te');
  await line('check').fill('make test lint');
  await photograph(page, 'setup-proposal');
  await ui.button('Accept and start').click();
  await see(ui.row('paint')).toContainText('Painted.');
  const [{ cwd }] = await rig.muster('ps');
  expect([rig.read(join(cwd, 'copied')), rig.git(rig.shop, 'status', '--short')]).toEqual(['KEY=1\n', '']);

  await openSetup();
  await see(line('check')).toHaveValue('make test lint');
  await line('timeout').fill('soon');
  await ui.button('Save').click();
  await see(page.getByRole('dialog')).toContainText('The timeout line must be a time');
  await photograph(page, 'setup-kept');
  await line('timeout').fill('5m');
  await line('timeout').press('Enter');
  await see(page.getByRole('dialog')).toHaveCount(0);
  expect((await rig.muster('setup', rig.shop)).file).toMatchObject({ check: 'make test lint', timeoutMs: 300_000 });

  rig.write('shop/.muster/workspace.yml', 'check: make test\n');
  await ui.button('New agent').click();
  await see(page.getByRole('dialog')).toContainText('The file takes the place of the set-up kept in Muster');
  await photograph(page, 'setup-replaced');
});

test('a start that is refused for a changed set-up shows its reason, and the commands to confirm', async ({
  rig,
  ui,
}) => {
  const { page } = ui;
  await ui.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setContentSize(900, 600));
  const dialog = page.getByRole('dialog');
  const isUncovered = (element) => {
    const { left, bottom } = element.getBoundingClientRect();
    return document.elementFromPoint(left + 2, bottom - 2) === element;
  };
  const openRace = async () => {
    await ui.button('Actions for the workspace shop').click();
    await page.getByRole('menuitem', { name: 'New race' }).click();
  };
  rig.write('shop/.muster/workspace.yml', 'setup: touch trusted\n');
  await rig.muster('add', rig.shop, '--trust');
  for (const [name, open] of Object.entries({ agent: () => ui.button('New agent').click(), race: openRace })) {
    rig.write('shop/.muster/workspace.yml', 'setup: touch shown\n');
    await open();
    await see(dialog).toContainText('touch shown');
    rig.write('shop/.muster/workspace.yml', `setup: touch ${name}\n`);
    await dialog.getByLabel('Task').fill('Work');
    await dialog.locator('[type=submit]').click();
    await see(dialog.getByRole('alert')).toContainText('are new or have changed');
    expect.soft(await dialog.getByRole('alert').evaluate(isUncovered), name).toBe(true);
    await see(dialog).toContainText(`touch ${name}`);
    await photograph(page, `setup-changed-${name}`);
    await ui.button('Confirm').click();
    await see(ui.button('Confirm')).toBeHidden();
    expect((await rig.muster('setup', rig.shop)).isConfirmed).toBe(true);
    await ui.button('Cancel').click();
  }
});
