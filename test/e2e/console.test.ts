// The packaged host's web console, in Chromium.
// @module-tag full

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { expect } from 'vitest';
import { sandboxFlags } from '../rig/app.ts';
import { gate } from '../rig/model/model.ts';
import { relay } from '../rig/network.ts';
import { SCRIPTED, shellGate } from '../rig/scripted.ts';
import { callerOf } from '../rig/socket.ts';
import { someQuick } from '../rig/tiers.ts';
import { WAIT_MS } from '../rig/waiting.ts';
import { doubleClick, photograph, see, test } from '../rig/window.ts';

/** The second tap is dated 150 ms after the first, and comes once `settled` has seen what the first did. */
async function doubleTap(target, settled) {
  const session = await target.page().context().newCDPSession(target.page());
  const { x, y, width, height } = await target.boundingBox();
  const tap = async (timestamp) => {
    const touchPoints = [{ x: x + width / 2, y: y + height / 2 }];
    await session.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints, timestamp });
    await session.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [], timestamp: timestamp + 0.02 });
  };
  const first = Date.now() / 1000;
  await tap(first);
  await settled();
  await tap(first + 0.15);
}

/** A private window, which is what a new context is, shows no notifications. */
const launchBrowser = (rig, options = {}) =>
  chromium.launchPersistentContext(join(rig.root, 'browser'), {
    executablePath: '/usr/bin/chromium',
    headless: false,
    args: [...sandboxFlags, '--disable-webgl', '--disable-webgl2'],
    env: rig.env,
    permissions: ['notifications'],
    ...options,
  });

someQuick(test, [
  { width: 1280, height: 800 },
  { width: 375, height: 700 },
])('the console answers, follows and types at $width px, and outlasts its host', async (viewport, { rig, desktop }) => {
  const isPhone = viewport.width < 500;
  await rig.muster('add', rig.shop, '--trust');
  const prompt = rig.model.script('Make it', [{ run: 'touch made', asks: true }, { text: 'It is <b>made</b>' }]);
  await rig.muster('start', 'maker', '--provider', 'claude', '--cwd', rig.shop, '--prompt', prompt);
  await rig.muster('start', 'sh', '--provider', 'shell', '--cwd', rig.shop);
  const { url } = await rig.muster('console');
  const context = await launchBrowser(rig, { viewport, hasTouch: isPhone, isMobile: isPhone });
  context.setDefaultTimeout(WAIT_MS);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  await page.goto(url);
  const row = (name) => page.getByRole('listitem', { name, exact: true });
  const button = (name) => page.getByRole('button', { name, exact: true });
  const fits = async () => expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);

  await see(page).toHaveTitle('(1) Muster');
  expect(page.url()).not.toContain('#');
  await fits();
  await button('More').click();
  await see(row('maker needs you').locator('.others button')).toHaveText([/^Deny with a reason/]);
  await button('Deny with a reason').click();
  await page.keyboard.type('Not ye');
  await page.reload();
  await see(page.getByLabel('Why, or what to do instead')).toHaveValue('Not ye');
  await button('Back').click();
  await row('maker needs you').getByRole('button', { name: 'Allow', exact: true }).click();
  await expect
    .poll(desktop.notifications)
    .toEqual([{ title: 'maker is unchecked', body: expect.stringContaining('It is &lt;b&gt;made') }]);
  expect(existsSync(join(rig.shop, 'made'))).toBe(true);

  await row('maker').getByRole('button').first().click();
  await see(page.getByRole('navigation')).toBeVisible({ visible: !isPhone });
  await see(page.getByRole('main')).toContainText('It is <b>made</b>');
  await see(page.getByRole('main')).toContainText('API key');
  const held = gate();
  await page
    .getByRole('textbox', { name: 'Message to maker' })
    .fill(rig.model.script('More', [{ gate: held, text: 'Here is more' }]));
  await button('Send').click();
  await held.reached;
  for (const text of ['Kept', 'Dropped']) await rig.muster('send', 'maker', text);
  await see(button('Drop')).toHaveCount(2);
  await (isPhone ? doubleTap : doubleClick)(button('Drop').last(), () => see(button('Drop')).toHaveCount(1));
  expect((await rig.muster('status', 'maker')).queue).toMatchObject([{ excerpt: 'Kept' }]);
  await button('Edit').click();
  await see(page.getByLabel('Queued message')).toHaveValue('Kept');
  await fits();
  await photograph(page, `console-${viewport.width}`);
  await button('Cancel').click();
  held.open();
  await see(page.getByRole('main')).toContainText('Here is more');
  await fits();
  await page.getByText('Terminal', { exact: true }).click();
  await see(page.locator('.xterm-rows')).toContainText('Here is more');

  await rig.muster('quit');
  await see(page.getByRole('alert')).toContainText('The connection is lost');
  await rig.muster('ps');
  await button('Back to the roster').click();
  await row('sh').getByRole('button').first().click();
  await see(page.locator('.xterm-rows')).toContainText('shop');
  await page.locator('.xterm').click();
  await page.keyboard.type('echo $((6 * 7))x$(($(tput cols) < 60))');
  await button('Enter').click();
  await see(page.locator('.xterm-rows')).toContainText(`42x${Number(isPhone)}`);
  await fits();

  const stranger = await (await context.browser().newContext()).newPage();
  await stranger.goto(url, { timeout: WAIT_MS });
  await see(stranger.getByRole('heading')).toHaveText('This browser is not signed in');
  await rig.muster('console', '--off');
  await see(page.getByRole('heading', { name: 'This browser is not signed in' })).toBeVisible();
  expect(faults).toEqual([]);
  await context.close();
});

/** Opens the console through a link that the test can cut. */
async function openConsole(rig) {
  const url = new URL((await rig.muster('console')).url);
  const link = await relay(Number(url.port));
  url.port = link.port;
  const context = await launchBrowser(rig);
  const page = await context.newPage();
  await page.goto(url.href);
  return {
    page,
    link,
    show: (name) => page.getByRole('listitem', { name, exact: true }).getByRole('button').first().click(),
    async close() {
      await context.close();
      link.close();
    },
  };
}

test('the console and the window keep what the other has half typed', async ({ rig, ui }) => {
  const busy = shellGate(rig);
  const stored = async () => (await ui.call('composer.read', { agent: 'a' })).draft.text;
  await ui.call('preferences.set', SCRIPTED);
  await ui.agent('a', 'scripted', '--prompt', `$ ${busy.command}`);
  await busy.reached();
  await ui.box('a').fill('A long');
  await expect.poll(stored).toBe('A long');
  const web = await openConsole(rig);
  await web.show('a');
  const box = web.page.getByRole('textbox', { name: 'Message to a' });
  await see(box).toHaveValue('A long');
  await ui.box('a').fill('A long thought');
  await expect.poll(stored).toBe('A long thought');
  await box.fill('Quick reply');
  await expect.poll(stored).toBe('A long thought\nQuick reply');
  await box.press('Enter');
  await expect.poll(stored).toBe('A long thought');
  await ui.page.reload();
  await see(ui.box('a')).toHaveValue('A long thought');

  await ui.button('Edit').click();
  await see(web.page.getByLabel('Queued message')).toHaveValue('Quick reply');
  await ui.page.getByLabel('Queued message').fill('A careful reply');
  const { queue } = await rig.muster('status', 'a');
  await expect
    .poll(() => ui.call('queue.read', { agent: 'a', id: queue[0].id }))
    .toMatchObject({ edit: 'A careful reply' });
  await web.page.getByRole('button', { name: 'Save' }).click();
  await see(ui.box('a')).toHaveValue('A long thought\nA careful reply');
  await ui.page.reload();
  await see(ui.box('a')).toHaveValue('A long thought\nA careful reply');
  busy.open();
  await web.close();
});

test("the console's notifications are withdrawn after a reload, and after a time offline", async ({ rig, desktop }) => {
  const call = callerOf(rig);
  await rig.muster('add', rig.shop, '--trust');
  await call('preferences.set', SCRIPTED);
  for (const name of ['a', 'b']) await call('agent.start', { name, provider: 'scripted', cwd: rig.shop });
  const { page, link, close } = await openConsole(rig);
  const shown = () =>
    page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title }) => title).sort(),
    );
  await see(page.getByRole('listitem', { name: 'b', exact: true })).toBeVisible();
  for (const agent of ['a', 'b']) await call('agent.send', { agent, text: 'Hello' });
  await expect.poll(shown).toEqual(['a changed nothing', 'b changed nothing']);

  await page.reload();
  await page.getByRole('button', { name: 'Mark a as read' }).click();
  await expect.poll(shown).toEqual(['b changed nothing']);

  link.cut();
  await call('agent.markRead', { agent: 'b' });
  link.restore();
  await expect.poll(shown).toEqual([]);
  await expect.poll(desktop.displayed).toBe(0);
  await close();
});
