// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { expect } from 'vitest';
import { uninstallSandbox } from '../rig/no-sandbox.ts';
import { pretend } from '../rig/versions.ts';
import { photograph, see, test } from '../rig/window.ts';

const INSTALL = /sudo \S+ \S+ bubblewrap/;

/** Lets axe look at the parts that only a sandbox shows. */
async function inBothThemes(page, name) {
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await page.waitForFunction((scheme) => matchMedia(`(prefers-color-scheme: ${scheme})`).matches, colorScheme);
    if (name === 'chat' || name === 'terminal') {
      const axeSource = (await page.evaluate(() => 'axe' in window)) ? '/* loaded */' : undefined;
      const axe = new AxeBuilder({ page, axeSource }).setLegacyMode().include('.refusal, .refusals-button, .badge');
      expect((await axe.analyze()).violations.map(({ id }) => id)).toEqual([]);
    }
    await photograph(page, `sandbox-${name}-${colorScheme}`);
  }
}

async function openRace({ page, button }) {
  await button('Actions for the workspace shop').click();
  await page.getByRole('menuitem', { name: 'New race' }).click();
}

test('a new agent gets the sandbox, and its refusals are allowed in either view and revoked', async ({ rig, ui }) => {
  const { page } = ui;
  const mode = page.getByLabel('Permissions', { exact: true });
  const tool = join(rig.home, '.tool');
  await rig.muster('add', rig.shop, '--trust');
  const released = { provider: 'claude', choices: { claude: { model: '', effort: '', mode: 'edits', view: 'chat' } } };
  await ui.call('ui.save', { key: 'new-agent', value: released });
  await page.reload();
  await ui.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setContentSize(900, 600));

  await ui.button('New agent').click();
  await see(mode).toHaveValue('sandbox');
  await page.getByLabel('Where').selectOption('place');
  await see(mode).toHaveValue('edits');
  await page.getByLabel('Where').selectOption('worktree');
  await page.getByText('More', { exact: true }).click();
  await see(page.getByLabel("Claude's permission mode")).toBeDisabled();
  await page.getByText('More', { exact: true }).click();
  const steps = [
    { run: 'curl -sS http://api.example.test/' },
    { write: { path: join(tool, 'cache/index'), text: 'x' } },
    { run: `touch ${rig.shop}/new` },
    { text: 'Three things were refused.' },
  ];
  await page.getByLabel('Task').fill(rig.model.script('Try', steps));
  await inBothThemes(page, 'new-agent');
  await ui.button('Start').click();
  await see(ui.chat('try')).toContainText('Three things were refused.');
  await see(ui.tabs).toHaveText([/try.*Sandbox/]);

  const refused = (place, what) => place.getByRole('region', { name: `Refused ${what}` });
  const allowIn = (row) => row.getByRole('button', { name: 'Allow for this workspace' });
  const [host, checkout] = ['connecting to api.example.test', `writing ${rig.shop}/new`].map((what) =>
    refused(ui.chat('try'), what),
  );
  await see(checkout).toContainText('it is part of your own checkout');
  await see(allowIn(checkout)).toHaveCount(0);
  await see(ui.button('2 refused')).toBeVisible();
  await allowIn(host).click();
  await see(host).toContainText('in effect at once');
  await inBothThemes(page, 'chat');
  await ui
    .chat('try')
    .getByRole('button', { name: /Permissions/ })
    .click();
  await see(page.getByRole('menuitem', { name: 'Sandbox' })).toContainText('It works without asking');
  await inBothThemes(page, 'menu');
  await page.keyboard.press('Escape');

  await rig.muster('view', 'try', 'terminal');
  await ui.button('1 refused').click();
  const write = refused(page.getByRole('dialog'), `writing ${tool}`);
  await see(allowIn(write)).toBeVisible();
  await inBothThemes(page, 'terminal');
  await allowIn(write).click();
  await see(write).toContainText('Allowed for this workspace, and in effect.');
  await ui.button('Close').click();
  await rig.muster('send', 'try', rig.model.script('Again', [{ run: `mkdir ${tool}/made` }]));
  await expect.poll(() => existsSync(join(tool, 'made'))).toBe(true);

  await ui.button('Settings').click();
  await page.getByLabel('Search the settings').fill('sandbox');
  await see(ui.button(`Revoke Writing ${tool}`)).toBeVisible();
  await inBothThemes(page, 'settings');
  await ui.button('Revoke Connecting to api.example.test').click();
  await see(ui.button('Revoke Connecting to api.example.test')).toHaveCount(0);
  expect(await rig.muster('sandbox', 'ls', '--cwd', rig.shop)).toMatchObject([{ kind: 'write', target: tool }]);
  await ui.button('Close the settings').click();

  // A mode that the user picks replaces the default, and the default in Settings replaces both.
  await ui.button('New agent').click();
  await see(mode).toHaveValue('sandbox');
  await mode.selectOption('plan');
  await ui.button('Start').click();
  await see(ui.tabs).toHaveCount(2);
  await ui.button('New agent').click();
  await see(page.getByRole('dialog').getByLabel('Permissions', { exact: true })).toHaveValue('plan');
  await ui.button('Cancel').click();
  await openRace(ui);
  await see(page.getByRole('dialog').getByLabel('Permissions', { exact: true })).toHaveValue('sandbox');
  await inBothThemes(page, 'race');
  await ui.button('Cancel').click();
  await ui.call('preferences.set', { defaultMode: 'ask' });
  for (const open of [() => ui.button('New agent').click(), () => openRace(ui)]) {
    await open();
    await see(page.getByRole('dialog').getByLabel('Permissions', { exact: true })).toHaveValue('ask');
    await ui.button('Cancel').click();
  }
});

test('with no sandbox the mode is refused, and the window and doctor give the line that installs it', async ({
  rig,
  openApp,
}) => {
  const install = uninstallSandbox(rig);
  const ui = await openApp();
  const { page } = ui;
  await see(page.getByRole('main')).toContainText(INSTALL);
  await inBothThemes(page, 'none-first-run');
  await rig.muster('add', rig.shop, '--trust');
  expect(await rig.run(['doctor'])).toMatchObject({ code: 0, stdout: expect.stringMatching(INSTALL) });
  const start = ['start', 'a', '--provider', 'claude', '--cwd', rig.shop, '--worktree', '--mode', 'sandbox'];
  expect((await rig.run(start)).stderr).toMatch(INSTALL);
  expect(await rig.muster('ps')).toEqual([]);

  await ui.button('Providers').click();
  await see(page.getByRole('dialog')).toContainText(INSTALL);
  await ui.button('Close').click();
  await ui.button('New agent').click();
  const mode = page.getByLabel('Permissions', { exact: true });
  await see(mode).toHaveValue('ask');
  await see(mode.getByRole('option', { name: 'Sandbox (not available)' })).toBeDisabled();
  await see(page.getByRole('dialog')).toContainText(INSTALL);
  await inBothThemes(page, 'none-new-agent');
  install();
  await ui.button('Check for it').click();
  await see(mode).toHaveValue('sandbox');
});

test('the window and doctor say that a CLI is too old for the sandbox', async ({ rig, openApp }) => {
  const advice = '2.1.300 is too old for the sandbox mode. Update it to 2.1.340 or later';
  pretend(rig, 'claude', '2.1.300');
  const { page, button } = await openApp();
  await rig.muster('add', rig.shop, '--trust');
  expect(await rig.run(['doctor'])).toMatchObject({ code: 0, stdout: expect.stringContaining(advice) });
  await button('New agent').click();
  const mode = page.getByLabel('Permissions', { exact: true });
  await see(page.getByRole('dialog')).toContainText(advice);
  await see(mode).toHaveValue('ask');
  await see(mode.getByRole('option', { name: 'Sandbox (not available)' })).toBeDisabled();
  await photograph(page, 'sandbox-old-cli');
  pretend(rig, 'claude', '2.1.358');
  await button('Check again').click();
  await see(mode).toHaveValue('sandbox');
  await see(page.getByRole('dialog')).not.toContainText(advice);
});
