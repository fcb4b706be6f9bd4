// `npm run dev`, in a copy of the sources that the test can edit.
// @module-tag full

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, existsSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { chromium } from '@playwright/test';
import { expect } from 'vitest';
import { test as base } from '../rig/core.ts';
import { startDesktop } from '../rig/desktop.ts';
import { checkout, processesOf, writeFiles } from '../rig/rig.ts';
import { WAIT_MS } from '../rig/waiting.ts';
import { see } from '../rig/window.ts';

const COPIED =
  'electron renderer shared resources scripts test/rig package.json electron.vite.config.ts tsconfig.base.json';

/** A component of the test's own, so that the test does not depend on what the app shows. */
const probe = (text) => ({
  'renderer/app/window/probe.tsx': `export const Probe = () => <p id="probe">${text}</p>;\n`,
});
const MOUNT_PROBE = `import { Probe } from './probe';
createRoot(document.body.appendChild(document.createElement('div'))).render(<Probe />);\n`;

const test = base.extend({
  dev: async ({ rig, task }, use) => {
    const sources = join(rig.root, 'sources');
    for (const path of COPIED.split(' ')) cpSync(join(checkout, path), join(sources, path), { recursive: true });
    for (const path of ['node_modules', 'test/clis']) symlinkSync(join(checkout, path), join(sources, path));
    writeFiles(sources, probe('First'));
    appendFileSync(join(sources, 'renderer/app/window/main.tsx'), MOUNT_PROBE);

    await startDesktop(rig, { hasTray: false });
    // The setup may have put Electron in the user's cache.
    const env = { ...rig.env, XDG_CACHE_HOME: process.env.XDG_CACHE_HOME || join(homedir(), '.cache') };
    const child = spawn(process.execPath, ['test/rig/dev/dev.ts', '--remote-debugging-port=0'], { cwd: sources, env });
    const ended = once(child, 'exit');
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => {
        output += text;
      });
    const dev = {
      sources,
      output: () => output,
      /** The page of the app's first launch, its second, and so on. */
      async page(launch) {
        const address = () => [...output.matchAll(/DevTools listening on (\S+)\n/g)][launch - 1]?.[1];
        await expect.poll(address).toBeDefined();
        const [context] = (await chromium.connectOverCDP(address(), { timeout: WAIT_MS })).contexts();
        context.setDefaultTimeout(WAIT_MS);
        return context.pages()[0] ?? context.waitForEvent('page');
      },
      interrupt() {
        child.kill('SIGINT');
        return ended;
      },
    };
    await use(dev);
    await dev.interrupt();
    if (task.result?.state === 'fail') console.log(output);
  },
});

test('dev updates the page in place, restarts the app under its agents, and leaves nothing behind', async ({ dev }) => {
  const agentPids = async (page) =>
    (await page.evaluate(() => muster.call('agent.list', {}))).value.map(({ pid }) => pid);
  const first = await dev.page(1);
  await see(first.getByRole('listitem', { name: 'cart-totals', exact: true })).toBeVisible();
  await see(first.locator('#probe')).toHaveText('First');
  const pids = await agentPids(first);
  expect(pids).toEqual([expect.any(Number), expect.any(Number)]);

  const loadedAt = () => first.evaluate(() => performance.timeOrigin);
  const firstLoad = await loadedAt();
  writeFiles(dev.sources, probe('Second'));
  await see(first.locator('#probe')).toHaveText('Second');
  expect(await loadedAt()).toBe(firstLoad);

  // The entry cannot be swapped in place, so the page loads again.
  appendFileSync(join(dev.sources, 'renderer/app/window/main.tsx'), "document.body.id = 'reloaded';\n");
  await see(first.locator('#reloaded')).toBeVisible();

  appendFileSync(join(dev.sources, 'electron/desktop/main.ts'), "console.log('The edited main process runs');\n");
  const second = await dev.page(2);
  await see(second.locator('#probe')).toHaveText('Second');
  expect(dev.output()).toContain('The edited main process runs');
  expect(await agentPids(second)).toEqual(pids);

  const [, home] = /Its command is (\S+)\/bin\/muster/.exec(dev.output());
  expect(processesOf(home)).toEqual(expect.arrayContaining(pids));
  await dev.interrupt();
  await expect.poll(() => second.isClosed()).toBe(true);
  expect([processesOf(home), existsSync(dirname(home)), existsSync(join(dev.sources, 'out'))]).toEqual([
    [],
    false,
    false,
  ]);
});
