// Muster and the plain design behind one face, each on a desktop of its own.
import { join } from 'node:path';
import { _electron } from '@playwright/test';
import { builtElectron, launchApp, sandboxFlags } from '../rig/app.ts';
import { checkout } from '../rig/rig.ts';
import { callerOf } from '../rig/socket.ts';

const plainEntry = join(import.meta.dirname, 'plain/main.cjs');

/** `prepare` makes every later launch show one terminal that runs the command. `open` gives it as `window.shown`. */
export const plain = {
  args: [plainEntry, ...sandboxFlags],
  async prepare(rig, command) {
    rig.env.FIRST_COMMAND = command;
  },
  async open(rig) {
    const app = await _electron.launch({ executablePath: builtElectron(), args: plain.args, env: rig.env });
    const page = await app.firstWindow();
    await page.locator('.xterm-rows').getByText('ready').waitFor();
    await page.evaluate('void (window.shown = terminals[0])');
    return { app, page, addHidden: (command) => page.evaluate((given) => addTerminal(given), command) };
  },
};

export const muster = {
  args: [checkout, ...sandboxFlags],
  async prepare(rig, command) {
    // The app comes first, so that the keeper is its binary, as it is for a user.
    const { app, page } = await launchApp(rig);
    await rig.muster('add', rig.home, '--trust');
    await rig.muster('start', 'shown', '--provider', 'shell', '--', command);
    await page.getByRole('listitem', { name: 'shown' }).click();
    await page.locator('.xterm-rows').getByText('ready').waitFor();
    await app.close();
  },
  async open(rig) {
    const { app, page } = await launchApp(rig);
    await page.locator('.xterm-rows').getByText('ready').waitFor();
    // The product has no hook for this, so the terminal is found in React's state.
    await page.locator('.terminal-host').evaluate((host) => {
      let fiber = host[Object.keys(host).find((key) => key.startsWith('__reactFiber'))];
      for (; !window.shown; fiber = fiber.return)
        for (let hook of [fiber.memoizedState, fiber.alternate?.memoizedState])
          for (; hook; hook = hook.next) window.shown ??= hook.memoizedState?.xterm;
    });
    let count = 0;
    const addHidden = (command) =>
      callerOf(rig)('agent.start', { name: `h${++count}`, provider: 'shell', cwd: rig.home, args: [command] });
    return { app, page, addHidden };
  },
};
