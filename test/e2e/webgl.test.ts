// Not every Electron build has WebGL, so this puts the built page in Chromium, on a real core.
// @module-tag full

import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { expect } from 'vitest';
import { USER } from '../../electron/core/api.ts';
import { toReply } from '../../shared/contract/errors.ts';
import { sandboxFlags } from '../rig/app.ts';
import { test } from '../rig/core.ts';
import { checkout } from '../rig/rig.ts';
import { WAIT_MS } from '../rig/waiting.ts';
import { see } from '../rig/window.ts';

function installBridge() {
  const listeners = new Set();
  window.outputs = [];
  window.muster = {
    platform: 'linux',
    call: (name, input) => hostCall(name, input),
    desktop: async () => ({ value: null }),
    onEvent(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    async session({ type }) {
      if (type !== 'subscribe') return;
      const { value: snapshot } = await hostCall('host.snapshot', {});
      for (const listener of listeners) listener({ type: 'snapshot', snapshot });
    },
    openTerminal(agentId, onOutput) {
      const id = outputs.push(onOutput) - 1;
      openView(id, agentId);
      return { send: (input) => sendToView(id, input), close: () => {} };
    },
  };
}

test('only the visible terminal draws with WebGL, and the DOM takes over when its context is lost', async ({
  rig,
  core,
  onTestFinished,
}) => {
  for (const name of ['a', 'b'])
    await core.start(name, 'shell', { args: [`printf '\\e[48;2;255;0;0m%2000s\\e[Htab ${name}'; cat`] });
  const args = [...sandboxFlags, '--use-angle=swiftshader', '--enable-unsafe-swiftshader'];
  const browser = await chromium.launch({ executablePath: '/usr/bin/chromium', args, env: rig.env });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(WAIT_MS);
  const views = [];
  await page.route('**', (route) =>
    route.fulfill({ path: join(checkout, 'out/renderer', new URL(route.request().url()).pathname) }),
  );
  await page.exposeFunction('hostCall', (name, input) => toReply(() => core.call(name, input)));
  await page.exposeFunction('sendToView', (id, input) => views[id].send(input));
  await page.exposeFunction('openView', (id, agentId) => {
    const relay = (output) => page.evaluate(([to, given]) => outputs[to](given), [id, output]).catch(() => {});
    views[id] = core.host.openTerminal(agentId, USER, relay);
  });
  await page.addInitScript(installBridge);
  await page.goto('http://localhost/index.html');

  const canvas = page.locator('.xterm-screen canvas:not([class])');
  for (const name of ['a', 'b']) {
    await page.getByRole('listitem', { name, exact: true }).click();
    await see(page.getByRole('region', { name: `Pane of ${name}` }).locator(canvas)).toHaveCount(1);
  }
  await see(canvas).toHaveCount(1);
  await see(page.locator('.xterm-rows')).toHaveCount(0);
  const pixel = async () => {
    const picture = await createImageBitmap(new Blob([Uint8Array.fromBase64(await photograph())]));
    const context = new OffscreenCanvas(picture.width, picture.height).getContext('2d');
    context.drawImage(picture, 0, 0);
    return [...context.getImageData(100, 100, 1, 1).data];
  };
  await page.exposeFunction('photograph', async () => (await canvas.screenshot()).toString('base64'));
  await expect.poll(() => page.evaluate(pixel)).toEqual([255, 0, 0, 255]);

  await canvas.evaluate((element) => element.getContext('webgl2').getExtension('WEBGL_lose_context').loseContext());
  await see(page.locator('.xterm-rows')).toContainText('tab b');
});
