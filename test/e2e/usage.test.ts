// @module-tag full
import { expect } from 'vitest';
import { photograph, see, test } from '../rig/window.ts';

test('Usage marks estimates, and prices the earlier turns of a model once its price is set', async ({ rig, ui }) => {
  const { page } = ui;
  const prompt = rig.model.script('Count', [
    { text: 'Counted', tokens: { input: 50_000, cacheRead: 40_000, output: 2000 } },
  ]);
  const cwd = rig.repository('counted');
  await ui.call('workspace.add', { path: cwd, trust: true });
  for (const provider of ['codex', 'pi']) await rig.muster('run', '--provider', provider, '--cwd', cwd, prompt);
  await ui.button('Usage').click();
  const dialog = page.getByRole('dialog');
  await see(dialog.getByRole('table')).toContainText('about $0.13 + 1 turn unknown');
  await dialog.getByText('Model', { exact: true }).click();
  const row = dialog.getByRole('row', { name: 'large' });
  await see(row).toContainText('unknown');

  await ui.button('Set price').click();
  await dialog.getByLabel('Input').fill('1,5');
  await ui.button('Save the price').click();
  await see(dialog).toContainText('Input must be a number of US dollars from 0 to 10,000.');
  await photograph(page, 'usage-price-form');
  await dialog.getByLabel('Input').fill('3');
  await dialog.getByLabel('Output').fill('15');
  await dialog.getByLabel('Cache read').fill('0.5');
  await ui.button('Save the price').click();
  await see(row).toContainText('about $0.08');
  expect(await rig.muster('price')).toEqual([{ model: 'large', price: { input: 3, output: 15, cacheRead: 0.5 } }]);
  await photograph(page, 'usage');

  await ui.button('Remove').click();
  await see(row).toContainText('unknown');
});
