import { expect } from 'vitest';
import { drop } from '../rig/app.ts';
import { gate } from '../rig/model/model.ts';
import { isAlive, kill } from '../rig/rig.ts';
import { fixTheTotal, SAMPLE_FILES, writeTheChangelog } from '../rig/sample.ts';
import { see, test } from '../rig/window.ts';

test('Claude Code and Codex work side by side in a dropped folder, and outlive the app', async ({
  rig,
  desktop,
  openApp,
}) => {
  const cart = rig.repository('cart', SAMPLE_FILES);
  const agents = [
    { name: 'fix-total', provider: 'Claude', task: 'Fix the total', steps: fixTheTotal(cart), asks: 'node --test' },
    {
      name: 'changelog',
      provider: 'Codex',
      task: 'Changelog',
      steps: writeTheChangelog(cart),
      asks: 'git add CHANGELOG.md',
    },
  ].map((agent) => ({ ...agent, end: gate() }));
  let ui = await openApp();
  const entries = (name) => ui.page.getByRole('complementary', { name: `Transcript of ${name}` }).locator('.entry');

  await drop(ui.page, [cart]);
  await ui.button('Trust folder').click();
  for (const { name, provider, task, steps, asks, end } of agents) {
    rig.model.script(task, steps.with(-1, { ...steps.at(-1), gate: end }));
    if (provider === 'Codex') await ui.button('New agent').click();
    await ui.page.getByLabel('Task').fill(task);
    await ui.page.getByRole('radio', { name: provider }).check();
    await ui.page.getByLabel('Permissions', { exact: true }).selectOption('edits');
    await ui.page.getByLabel('Where').selectOption('place');
    await ui.button('Start').click();

    const card = ui.row(`${name} needs you`);
    await see(card).toContainText(asks);
    await see(ui.row(name)).toHaveAttribute('data-status', 'blocked');
    await see(ui.terminal(name)).toContainText(asks);
    await see(entries(name).filter({ hasText: /Edited.*\+\d/ })).toHaveCount(1);
    await card.getByRole('button', { name: 'Allow', exact: true }).click();
    await end.reached;
    await see(ui.row(name)).toHaveAttribute('data-status', 'working');
    await see(card).toHaveCount(0);
  }
  expect(rig.read('cart/src/cart.mjs')).toContain('item.price * item.quantity');
  expect(rig.read('cart/CHANGELOG.md')).toContain('# Changelog');
  // Each was in front when it asked.
  expect(desktop.notifications()).toEqual([]);

  const pids = async () => (await rig.muster('ps')).map(({ pid }) => pid);
  const before = await pids();
  const main = ui.app.process().pid;
  kill([main]);
  await expect.poll(() => isAlive(main)).toBe(false);
  ui = await openApp();
  await see(ui.tabs).toHaveText(['fix-total', 'changelog']);
  for (const { name } of agents) await see(ui.row(name)).toHaveAttribute('data-status', 'working');
  expect(await pids()).toEqual(before);
  await see(ui.terminal('changelog')).toContainText('I will start a changelog.');

  agents[1].end.open();
  await see(entries('changelog')).toHaveText([
    /^Changelog.*delivered$/,
    'Thought',
    /Read.*README\.md/,
    'I will start a changelog.',
    /Edited.*CHANGELOG\.md.*\+3/,
    /Ran.*git add CHANGELOG\.md/,
    'The changelog is written and staged.',
    /^Completed/,
  ]);

  agents[0].end.open();
  await expect.poll(desktop.displayed).toBe(1);
  await expect
    .poll(desktop.notifications)
    .toEqual([{ title: 'fix-total is unchecked', body: expect.stringMatching(/no check\n“Totals now count/) }]);
  await see(ui.row('fix-total')).toContainText(/\+1.*−1.*Unchecked The workspace has no check/);
  desktop.clickNotification();
  await see(ui.terminal('fix-total')).toContainText('Totals now count quantity.');
  await see(entries('fix-total')).toHaveText([
    /^Fix the total.*delivered$/,
    'Thought',
    'Read 2 files',
    /^The total adds up/,
    /Edited.*src\/cart\.mjs.*\+1.*−1/,
    /Ran.*node --test/,
    /^Totals now count quantity/,
    /^Completed/,
  ]);
  await see(entries('fix-total').locator('strong')).toHaveText(['price', 'quantity']);
  await expect.poll(() => rig.muster('status', 'fix-total')).toMatchObject({ status: 'idle', unread: false });
});
