// The packaged app on a desktop of its own.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect as expectPage } from '@playwright/test';
import { inject } from 'vitest';
import { CHANNELS } from '../../shared/contract/desktop/channels.ts';
import { launchApp } from './app.ts';
import { test as base } from './core.ts';
import { startDesktop } from './desktop.ts';
import { checkout } from './rig.ts';
import { holdTimers, WAIT_MS } from './waiting.ts';

/** Waits until a locator is as expected. */
export const see = expectPage.configure({ timeout: WAIT_MS });

/** A double click whose second half comes once `settled` has seen the effect of the first, by when rows may have moved. */
export async function doubleClick(target, settled, button = 'left') {
  const { mouse } = target.page();
  await target.click({ button });
  await settled();
  await mouse.down({ button, clickCount: 2 });
  await mouse.up({ button, clickCount: 2 });
}

const KEYS = { Enter: { windowsVirtualKeyCode: 13, text: '\r' }, Escape: { windowsVirtualKeyCode: 27 } };

/** The same for a key. The second press is dated 150 ms after the first, however slow the machine is. */
export async function doubleKey(target, key, settled) {
  const page = target.page();
  const session = await page.context().newCDPSession(page);
  const press = async (timestamp) => {
    const event = { key, code: key, ...KEYS[key], timestamp };
    for (const type of ['keyDown', 'keyUp']) await session.send('Input.dispatchKeyEvent', { type, ...event });
  };
  await target.focus();
  const first = Date.now() / 1000;
  await press(first);
  await settled();
  await press(first + 0.15);
  await session.detach();
}

/** With PHOTOGRAPHS set to a folder, saves the page there. */
export async function photograph(page, name) {
  if (process.env.PHOTOGRAPHS) await page.screenshot({ path: join(process.env.PHOTOGRAPHS, `${name}.png`) });
}

async function open(rig, pageErrors) {
  const { app, page } = await launchApp(rig, inject('packaged'));
  const watch = (opened) => opened.on('pageerror', (error) => pageErrors.push(error.stack));
  watch(page);
  app.on('window', watch);
  const row = (name) => page.getByRole('listitem', { name, exact: true });
  const terminal = (name) => page.getByRole('region', { name: `Pane of ${name}` }).locator('.xterm-rows');
  return {
    app,
    page,
    row,
    terminal,
    button: (name) => page.getByRole('button', { name, exact: true }),
    tabs: page.getByRole('tab'),

    call: async (...args) => (await page.evaluate((given) => muster.call(...given), args)).value,
    chat: (name) => page.getByRole('region', { name: `Chat with ${name}` }),
    box: (name) => page.getByRole('textbox', { name: `Message to ${name}` }),

    /** Delays the page's calls of one command, as a busy machine would. Returns the function that lets them through. */
    async holdCalls(command) {
      const gate = await app.evaluateHandle(
        ({ ipcMain }, [channel, held]) => {
          const { promise, resolve } = Promise.withResolvers();
          const handle = ipcMain._invokeHandlers.get(channel);
          ipcMain._invokeHandlers.set(channel, async (event, name, input) => {
            if (name === held) await promise;
            return handle(event, name, input);
          });
          return { open: resolve };
        },
        [CHANNELS.call, command],
      );
      return () => gate.evaluate(({ open }) => open());
    },

    /** `holdTimers` for the main process. */
    async holdHostTimers(ms) {
      const fire = await app.evaluateHandle(`(${holdTimers})(${ms})`);
      return () => fire.evaluate((held) => held());
    },

    async closeWindow() {
      const closed = page.waitForEvent('close');
      await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close());
      await closed;
    },

    /** Starts an agent, by default in the chat view, and opens its tab. */
    async agent(name, provider, ...more) {
      await rig.muster('add', rig.shop, '--trust');
      await rig.muster('start', name, '--provider', provider, '--cwd', rig.shop, '--view', 'chat', ...more);
      await row(name).getByRole('button').first().click();
    },

    /** Starts a shell or a command, and opens its tab. */
    async shell(name, ...command) {
      await rig.muster('add', rig.shop, '--trust');
      await rig.muster('start', name, '--provider', 'shell', '--cwd', rig.shop, '--', ...command);
      await row(name).getByRole('button').first().click();
      await see(terminal(name)).toContainText(/\S/);
    },
  };
}

export const test = base.extend({
  hasTray: true,
  desktop: async ({ rig, hasTray, task }, use) => {
    rig.command = join(inject('packaged'), 'bin/muster');
    const desktop = await startDesktop(rig, { hasTray });
    await use(desktop);
    if (task.result?.state !== 'fail') return;
    mkdirSync(join(checkout, 'test-results'), { recursive: true });
    desktop.photograph(join(checkout, 'test-results', `${task.name.replace(/\W+/g, '-').slice(0, 60)}.png`));
  },
  openApp: async ({ rig, desktop: _ }, use) => {
    const pageErrors = [];
    await use(() => open(rig, pageErrors));
    see(pageErrors).toEqual([]);
  },
  ui: async ({ openApp }, use) => use(await openApp()),
});
