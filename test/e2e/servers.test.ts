// @module-tag full
import { join } from 'node:path';
import { expect } from 'vitest';
import { checkout, writeFiles } from '../rig/rig.ts';
import { photograph, see, test } from '../rig/window.ts';

const API = `require('node:http').createServer((_, response) => response.end('{}', () => process.exit())).listen(process.env.PORT)`;

test('"Open the server" opens the Vite server of a sandboxed agent, and lists several', async ({ rig, ui }) => {
  const { page } = ui;
  await rig.muster('add', rig.shop, '--trust');
  const { cwd } = await rig.muster(
    'start',
    'a',
    ...['--provider', 'claude', '--view', 'chat', '--mode', 'sandbox', '--worktree', '--cwd', rig.shop],
  );
  const serve = (command) =>
    rig.muster(
      'send',
      'a',
      rig.model.script(`Start ${command}`, [{ run: `nohup ${command} > /dev/null 2>&1 &` }, { text: 'It runs.' }]),
    );
  writeFiles(cwd, { 'index.html': '<h1>The shop</h1>', 'api.cjs': API });
  await ui.row('a').click();
  const open = ui.button('Open the server');
  await see(ui.button('Shell here')).toBeVisible();
  await see(open).toHaveCount(0);

  await serve(`node ${join(checkout, 'node_modules/vite/bin/vite.js')}`);
  await open.click();
  await expect.poll(() => rig.read('opened-links')).toMatch(/^http:\/\/localhost:\d+\/\n$/);
  const url = rig.read('opened-links').trim();
  expect(await (await fetch(url)).text()).toMatch(/@vite\/client.*The shop/s);

  await serve('node api.cjs');
  await expect.poll(async () => (await rig.muster('job', 'address', 'a')).servers.length).toBe(2);
  const { stdout } = await rig.run(['job', 'address', 'a']);
  expect(stdout).toMatch(/^http:\S+ +vite\.js\nhttp:\S+ +api\.cjs\n$/);
  await open.click();
  const dialog = page.getByRole('dialog', { name: 'Open a server of a' });
  await see(dialog).toContainText(/vite\.js.*api\.cjs/);
  await photograph(page, 'servers');
  await fetch(stdout.split('\n')[1].split(' ')[0]);
  await see(dialog.getByRole('button', { name: /^Open/ })).toHaveText(['Open', 'Ended']);
  await dialog.getByRole('button', { name: /^Open/ }).first().click();
  await expect.poll(() => rig.read('opened-links')).toBe(`${url}\n${url}\n`);

  await rig.muster('stop', 'a');
  await see(open).toHaveCount(0);
});
