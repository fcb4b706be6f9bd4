import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { _electron } from '@playwright/test';
import { checkout } from './rig.ts';
import { WAIT_MS } from './waiting.ts';

/** Chromium's sandbox refuses to run as root. */
export const sandboxFlags = process.getuid?.() === 0 ? ['--no-sandbox'] : [];

export const builtElectron = () => JSON.parse(readFileSync(join(checkout, 'out/runtimes.json'), 'utf8')).electron;

/** Opens the packaged app in the folder `packaged`, or else the build. */
export async function launchApp(rig, packaged?) {
  const app = await _electron.launch({
    executablePath: packaged ? join(packaged, 'muster') : builtElectron(),
    args: packaged ? sandboxFlags : [checkout, ...sandboxFlags],
    env: rig.env,
    cwd: rig.home,
    colorScheme: 'dark',
  });
  app.context().setDefaultTimeout(WAIT_MS);
  const page = await app.firstWindow({ timeout: WAIT_MS });
  await page.locator('.app, .halted').waitFor();
  return { app, page };
}

/** Drops files as the system does, on an element or else on the footer. */
export async function drop(page, files, target = page.locator('footer')) {
  const { x, y, width, height } = await target.boundingBox();
  const session = await page.context().newCDPSession(page);
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await session.send('Input.dispatchDragEvent', {
      type,
      x: x + width / 2,
      y: y + height / 2,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
  await session.detach();
}
