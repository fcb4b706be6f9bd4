// A rig on the user's own desktop, with a sample repository and a model that improvises. For `demo` and `dev`.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createRig } from './rig.ts';
import { fixTheTotal, SAMPLE_FILES, writeTheChangelog } from './sample.ts';

const DESKTOP_VARIABLES =
  /^(DISPLAY|XAUTHORITY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|XDG_(RUNTIME_DIR|CURRENT_DESKTOP|SESSION_TYPE))$/;
const paced = (steps) => steps.map((step) => ({ ...step, paceMs: 120 }));

export async function createDemoRig() {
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
  rig.shop = rig.repository('shop', SAMPLE_FILES);
  return rig;
}

/** The sample repository must be a trusted workspace by now. */
export async function startDemoAgents(rig) {
  const { shop, model } = rig;
  const tasks = [
    ['cart-totals', 'claude', model.script('Cart totals ignore quantity. Fix it.', paced(fixTheTotal(shop)))],
    ['changelog', 'codex', model.script('Start a changelog.', paced(writeTheChangelog(shop)))],
  ];
  for (const [name, provider, task] of tasks)
    await rig.muster('start', name, '--provider', provider, '--cwd', shop, '--mode', 'edits', '--prompt', task);
}
