// @module-tag full
import { chromium } from '@playwright/test';
import { onTestFinished } from 'vitest';
import { sandboxFlags } from '../rig/app.ts';
import { see, test } from '../rig/window.ts';

test('a console whose connection goes silent says so, and connects again', async ({ rig }) => {
  await rig.muster('add', rig.shop, '--trust');
  const browser = await chromium.launch({ executablePath: '/usr/bin/chromium', args: sandboxFlags, env: rig.env });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  let isSilent = false;
  await page.routeWebSocket(/console/, (socket) => {
    socket.connectToServer().onMessage((frame) => isSilent || socket.send(frame));
  });
  await page.clock.install();
  await page.goto((await rig.muster('console')).url);
  await see(page.getByText('shop').first()).toBeVisible();

  isSilent = true;
  await rig.muster('start', 'missed', '--provider', 'shell', '--cwd', rig.shop);
  await page.clock.pauseAt(Date.now() + 60_000);
  await see(page.getByText('The connection is lost')).toBeVisible();
  isSilent = false;
  await page.clock.runFor(40_000);
  await page.clock.resume();
  await see(page.getByRole('listitem', { name: 'missed' })).toBeVisible();
});
