// @module-tag full
import { join } from 'node:path';
import { expect } from 'vitest';
import { see, test } from '../rig/window.ts';

test('a skill and an MCP server are added and removed in the window', async ({ rig, ui }) => {
  const { app, page } = ui;
  const installed = async () => [
    ...(await rig.muster('skill', 'ls', 'claude')),
    ...(await rig.muster('mcp', 'ls', 'claude')),
  ];
  rig.write('deploy/SKILL.md', '---\nname: deploy\ndescription: Ships it\n---\nRun the script.\n');
  await app.evaluate(({ dialog }) => {
    const { promise, resolve } = Promise.withResolvers();
    Object.assign(dialog, { showOpenDialog: () => promise, choose: resolve });
  });
  await ui.button('Providers').click();
  await ui.button('Install from a folder').click();
  await see(ui.button('Install from a folder')).toBeDisabled();
  await app.evaluate(({ dialog }, folder) => dialog.choose({ filePaths: [folder] }), join(rig.home, 'deploy'));
  await see(ui.row('deploy')).toContainText('Ships it');

  await page.getByLabel('Server name').fill('depot');
  await page
    .getByLabel('Command or address')
    .fill(`"${process.execPath}" "${join(import.meta.dirname, '../rig/mcp-server.mjs')}"`);
  await ui.button('Add the server').click();
  await see(ui.row('depot')).toContainText('connected');
  expect(await installed()).toMatchObject([{ name: 'deploy' }, { name: 'depot' }]);

  for (const name of ['deploy', 'depot']) {
    await ui.row(name).getByRole('button', { name: 'Remove' }).click();
    await ui.button('Really remove').click();
    await see(ui.row(name)).toBeHidden();
  }
  await see(page.getByRole('dialog').getByText('None.')).toHaveCount(2);
  expect(await installed()).toEqual([]);
});
