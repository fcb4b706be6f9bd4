// @module-tag full
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startKeyring } from '../rig/desktop.ts';
import { filesUnder, outsideTurn } from '../rig/outside.ts';
import { writeFiles } from '../rig/rig.ts';
import { see, test } from '../rig/window.ts';

test('old sessions are found as the user types, open at the row, and are continued or pasted in', async ({
  rig,
  ui,
}) => {
  const { page } = ui;
  const reads = Array.from({ length: 30 }, (_, at) => ({
    text: `Step ${at} of ${at === 4 ? '<b>parseInvoice</b>' : 'many'}`,
    read: join(rig.shop, 'README.md'),
  }));
  await outsideTurn(rig, 'claude', rig.model.script('Mend the invoices', reads));
  const thread = await outsideTurn(rig, 'codex', 'Remember the walrus');
  await page.keyboard.press('Control+Shift+K');
  await see(page.getByRole('listbox').getByRole('option')).toHaveText([
    /Remember the walrus.*Codex/,
    /Mend the invoices.*Claude/,
  ]);
  await page.keyboard.type('seinvo');
  await see(page.getByRole('listbox').getByRole('option')).toHaveText([/<b>parseInvoice<\/b>/]);
  await see(page.locator('.reading [aria-current="true"]')).toContainText('Step 4 of');
  await see(page.locator('.reading [aria-current="true"]')).toBeInViewport();

  writeFiles(rig.shop, { '.muster/workspace.yml': 'teardown: make clean\n' });
  await ui.button('Continue in Muster').click();
  await ui.button('Trust this folder').click();
  await page.getByLabel('View', { exact: true }).selectOption('chat');
  await see(ui.button('Trust this folder')).toBeHidden();
  expect(await rig.muster('setup', rig.shop)).toMatchObject({ isConfirmed: false });
  await ui.button('Start').click();
  await see(ui.chat('mend-invoices')).toContainText('continues in Muster');

  await page.keyboard.press('Control+Shift+N');
  await ui.app.evaluate(({ clipboard }, line) => clipboard.writeText(line), `codex resume ${thread} -m gpt-5.5 -c a=1`);
  await see(page.getByLabel('Task')).toBeFocused();
  await page.keyboard.press('Control+V');
  await see(page.getByRole('region', { name: 'The session' })).toContainText('Remember the walrus');
  await see(page.getByLabel('Extra arguments')).toHaveValue(/^-c a\\?=1$/);
  await ui.button('Start').click();
  await see(ui.row('remember-walrus')).toBeVisible();
  expect(await rig.muster('wait', 'remember-walrus')).toMatchObject({ sessionId: thread, model: 'gpt-5.5' });
});

test('a key goes in the keychain, work is handed over to it at a limit, and without the app it says so', async ({
  rig,
  openApp,
}) => {
  const key = 'a-made-up-key-for-the-keychain';
  await startKeyring(rig);
  const ui = await openApp();
  const { page } = ui;
  const limit = {
    status: 429,
    error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: Math.floor(Date.now() / 1000) + 7200 },
  };
  await ui.button('Providers').click();
  await ui.button('Add an account').click();
  await page.getByLabel('Name', { exact: true }).fill('paid');
  await page.getByLabel('Kind').selectOption('endpoint');
  await page.getByLabel('Address', { exact: true }).fill(`${rig.model.url}/v1`);
  await ui.button('Close').click();
  await ui.button('Providers').click();
  await see(page.getByLabel('Address', { exact: true })).toHaveValue(`${rig.model.url}/v1`);
  await page.getByLabel('Model', { exact: true }).fill('claude-sonnet-4-5');
  await page.getByLabel('Or the variable that has it').fill('MISSPELT');
  await ui.button('Save the account').click();
  await see(ui.row('Account paid')).toContainText(/takes its key from MISSPELT/);
  await ui.button('Change').click();
  await page.getByLabel('Or the variable that has it').clear();
  await ui.button('Save the account').click();
  await see(ui.row('Account paid')).toContainText(/Ready.*claude-sonnet-4-5(?!.*key in)/);
  await ui.button('Change').click();
  await page.getByLabel('Key, for the keychain').fill(key);
  await ui.button('Save the account').click();
  await see(ui.row('Account paid')).toContainText(/Ready.*key in the keychain/);
  await ui.button('Close').click();

  await ui.agent('a', 'codex', '--prompt', rig.model.script('Build the gate', [limit]));
  await see(page.getByLabel('Continue then')).not.toBeChecked();
  await ui.button('Hand over…').click();
  await see(page.getByLabel('Brief')).toHaveValue(/Build the gate/);
  await page.getByRole('dialog').getByLabel('Provider').selectOption('claude');
  await page.getByLabel('Account').selectOption('paid');
  await page.getByLabel('Brief').fill(rig.model.script('Finish the fence', [{ text: 'Fenced' }]));
  await ui.button('Hand over').click();
  await see(ui.row('a')).toContainText(/Fenced.*Claude · a · paid/);
  expect(rig.model.requests.at(-1).headers.authorization).toBe(`Bearer ${key}`);
  await ui.button('Usage').click();
  await see(page.getByRole('table')).toContainText(/100 in, 20 out\$0\./);

  const closed = ui.app.waitForEvent('close');
  await rig.muster('quit', '--stop-agents');
  await closed;
  expect(Object.keys(filesUnder(rig.env.MUSTER_HOME)).filter((path) => readFileSync(path).includes(key))).toEqual([]);
  expect(await rig.run(['resume', 'a'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('only while the app is open'),
  });
});

test('a half-typed search outlasts Esc and a restart, and typing goes on at its end', async ({ rig, openApp }) => {
  let ui = await openApp();
  const search = () => ui.page.getByLabel('Search every transcript');
  const period = () => ui.page.getByLabel('Time', { exact: true });
  await ui.page.keyboard.press('Control+Shift+K');
  await period().selectOption('7');
  await search().fill('wal');
  await search().press('Escape');
  await see(search()).toHaveCount(0);
  await ui.page.keyboard.press('Control+Shift+K');
  await see(search()).toBeFocused();
  await ui.page.keyboard.type('r');
  await see(search()).toHaveValue('walr');

  await expect.poll(async () => JSON.stringify((await ui.call('host.snapshot', {})).ui)).toContain('"walr"');
  await Promise.all([ui.app.waitForEvent('close'), rig.muster('quit')]);
  ui = await openApp();
  await see(search()).toHaveValue('walr');
  await see(period()).toHaveValue('7');
});
