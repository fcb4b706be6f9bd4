// @module-tag full

import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { CONFIRM_MS } from '../../electron/agents/outbox.ts';
import { drop } from '../rig/app.ts';
import { gate } from '../rig/model/model.ts';
import { isAlive, kill } from '../rig/rig.ts';
import { PIXEL } from '../rig/steps.ts';
import { QUICK } from '../rig/tiers.ts';
import { see, test } from '../rig/window.ts';

test(
  'a chat streams, queues and asks, outlives the app, and goes on in the terminal',
  QUICK,
  async ({ rig, openApp }) => {
    const midway = gate();
    const steps = [
      { text: 'I am **now** midway through', midway, run: 'touch made', asks: true },
      { text: 'Made it.\n\n```js\nconst made = true;\n```' },
    ];
    let ui = await openApp();
    const say = async (text) => {
      await ui.box('make').fill(text);
      await ui.page.keyboard.press('Enter');
    };
    await drop(ui.page, [rig.shop]);
    await ui.button('Trust folder').click();
    await ui.page.getByLabel('Task').fill(rig.model.script('Make it', steps));
    await ui.page.getByLabel('View', { exact: true }).selectOption('chat');
    await ui.page.getByLabel('Permissions', { exact: true }).selectOption('ask');
    await ui.button('Start').click();
    await see(ui.chat('make').locator('[data-kind=live] strong')).toHaveText('now');
    await see(ui.box('make')).toBeFocused();

    for (const text of ['Second', 'Frist']) await say(text);
    const queue = () => ui.page.getByRole('region', { name: 'Queue' }).getByRole('listitem');
    await queue().nth(1).getByRole('button', { name: 'Move up' }).click();
    await see(queue()).toHaveText([/Frist/, /Second/]);
    await queue().first().getByRole('button', { name: 'Edit' }).click();
    await ui.page.getByLabel('Queued message').fill('First');
    await ui.page.keyboard.press('Enter');
    await see(queue()).toHaveText([/First/, /Second/]);
    await ui.box('make').fill('A draft');
    await expect.poll(async () => (await ui.call('composer.read', { agent: 'make' })).draft.text).toBe('A draft');

    const main = ui.app.process().pid;
    kill([main]);
    await expect.poll(() => isAlive(main)).toBe(false);
    midway.open();
    ui = await openApp();
    await see(ui.box('make')).toHaveValue('A draft');
    await see(queue()).toHaveText([/First/, /Second/]);
    await ui.chat('make').getByRole('button', { name: 'Allow', exact: true }).click();
    const ending = /^Completed.*tokens in.*\$0\.\d+/;
    const rows = [
      ...[/^Make it.*delivered/, 'I am now midway through', /Ran.*touch made.*exit 0/, /^Made it\./, ending],
      ...[/^First/, 'ok', ending, /^Second/, 'ok', ending],
    ];
    await see(ui.chat('make').locator('.entry')).toHaveText(rows);
    await see(ui.page.locator('.hljs-keyword')).toHaveText('const');
    await see(ui.page.getByText(/\d+% of context/)).toBeVisible();

    await ui.page.getByRole('radio', { name: 'Terminal' }).click();
    await see(ui.terminal('make')).toContainText('Made it.');
    await see(ui.box('make')).toHaveValue('A draft');
    await say('From the side');
    await see(ui.terminal('make')).toContainText('From the side');
    await see(ui.page.locator('.entry')).toHaveText([...rows, /^From the side/, 'ok', /^Completed/]);
  },
);

test('the composer suggests, attaches, remembers, steers and stops', QUICK, async ({ rig, ui }) => {
  const { page } = ui;
  const { keyboard } = page;
  const box = ui.box('a');
  await ui.agent('a', 'codex');
  await keyboard.type('/comp');
  await see(page.getByRole('option')).toHaveText([/^\/compact/]);
  await box.fill('');
  await keyboard.type('See @read');
  await see(page.getByRole('option')).toHaveText(['@README.md']);
  await keyboard.press('Enter');
  await keyboard.press('Shift+Enter');
  await keyboard.type('and this');

  const huge = join(rig.home, 'huge.png');
  writeFileSync(huge, Buffer.alloc(5_000_001));
  await drop(page, [huge], ui.chat('a'));
  await box.evaluate((target, pixel) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([Uint8Array.fromBase64(pixel)], 'image.png', { type: 'image/png' }));
    target.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
  }, PIXEL);
  await see(page.locator('.composer li')).toHaveCount(2);
  await keyboard.press('Enter');
  await see(page.getByRole('alert')).toContainText('at most 5 MB');
  await see(box).toHaveValue('See @README.md \nand this');
  await ui.button('Remove huge.png').click();
  await ui.button('Send').click();
  await see(page.locator('[data-kind=turn]')).toHaveCount(1);
  await see(page.locator('[data-kind=message] img')).toHaveJSProperty('naturalWidth', 1);
  expect(rig.model.lastRequest()).toContain('data:image/png');
  await box.press('ArrowUp');
  await see(box).toHaveValue('See @README.md \nand this');

  await page.getByRole('button', { name: /^Effort/ }).click();
  await page.getByRole('menuitem', { name: 'Low' }).click();
  await see(ui.button('Effort: Low')).toBeVisible();
  const [first, second] = [gate(), gate()];
  await box.fill(rig.model.script('Work', [{ gate: first, read: 'README.md' }]));
  await box.press('Enter');
  await see(ui.button('Queue')).toBeVisible();
  await box.fill(rig.model.script('Go left', [{ gate: second }]));
  await box.press('Control+Enter');
  await see(page.locator('[data-kind=message]').last()).toContainText('Go left');
  first.open();
  await second.reached;
  await box.fill('Later');
  await box.press('Enter');
  await box.press('Escape');
  await see(page.locator('[data-kind=turn]')).toHaveText([/^Completed/, /^Interrupted/]);
  await ui.button('Resume the queue').click();
  await see(page.locator('[data-kind=turn]')).toHaveCount(3);

  await ui.button('Fork').first().click();
  await see(ui.chat('a-fork')).toContainText('Forked from a');
});

test('a message that may not have arrived can be sent again', async ({ rig, ui }) => {
  await ui.agent('a', 'claude');
  const { pid } = await rig.muster('status', 'a');
  await ui.holdHostTimers(CONFIRM_MS);
  process.kill(pid, 'SIGSTOP');
  await rig.muster('send', 'a', 'Are you there');
  await see(ui.page.locator('.receipt')).toHaveText('sent');
  kill([pid]);
  await see(ui.page.locator('.receipt')).toContainText('uncertain');
  await ui.button('Send again').click();
  await see(ui.page.locator('.receipt').last()).toHaveText('delivered');
});

test("an agent's Markdown and HTML stay text, and load nothing", async ({ rig, ui }) => {
  const asked = [];
  const server = createServer(({ url }, response) => response.end(String(asked.push(url))));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const html = `<img src="${url}/a" onerror="document.title='run'"><script>document.title='run'</script><iframe src="${url}/b"></iframe>`;
  const text = `${html}\n\n![picture](${url}/c) [press](javascript:document.title='run') <style>@import "${url}/d";</style> midway end`;
  const midway = gate();
  await ui.agent('a', 'codex', '--prompt', rig.model.script('Show', [{ text, midway }]));

  for (const kind of ['live', 'said']) {
    const reply = ui.page.locator(`[data-kind=${kind}]`);
    await see(reply.getByRole('link')).toHaveText(['picture', `${url}/d`]);
    await see(reply).toContainText(html);
    await see(reply.locator('img, script, iframe, style')).toHaveCount(0);
    await reply.getByText('press').click();
    midway.open();
  }
  expect([await ui.page.title(), asked]).toEqual(['Muster', []]);
});
