// `npm run demo`: the app on a sample repository, with the real CLIs and the scripted model. All of it is thrown away.

import { once } from 'node:events';
import { connect } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createRig } from './rig.ts';
import { fixTheTotal, SAMPLE_FILES, writeTheChangelog } from './sample.ts';

const DESKTOP_VARIABLES =
  /^(DISPLAY|XAUTHORITY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|XDG_(RUNTIME_DIR|CURRENT_DESKTOP|SESSION_TYPE))$/;
const paced = (steps) => steps.map((step) => ({ ...step, paceMs: 120 }));

const rig = await createRig({
  env: {
    XAUTHORITY: join(homedir(), '.Xauthority'),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => DESKTOP_VARIABLES.test(name))),
  },
  improvise: () =>
    paced([
      {
        text: 'The model in this demo is a script, so every other task gets these same steps.',
        run: 'git status --short',
      },
      { run: 'touch notes.txt', asks: true },
      { text: 'That is the end of the script. `npm start` runs Muster with your own logins.' },
    ]),
});
const shop = rig.repository('shop', SAMPLE_FILES);
const tasks = [
  ['cart-totals', 'claude', rig.model.script('Cart totals ignore quantity. Fix it.', paced(fixTheTotal(shop)))],
  ['changelog', 'codex', rig.model.script('Start a changelog.', paced(writeTheChangelog(shop)))],
];

const interrupted = once(process, 'SIGINT');
try {
  await rig.muster('add', shop, '--trust');
  await rig.muster();
  const quit = once(connect(join(rig.env.MUSTER_HOME, 'run', 'host.sock')).resume(), 'close').catch(() => {});
  for (const [name, provider, task] of tasks)
    await rig.muster('start', name, '--provider', provider, '--cwd', shop, '--mode', 'edits', '--prompt', task);
  console.log('Two agents are at work on the roster. Quit Muster, or press Ctrl+C, to end the demo.');
  await Promise.race([quit, interrupted]);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
await rig.run(['quit', '--stop-agents']);
rig.dispose();
