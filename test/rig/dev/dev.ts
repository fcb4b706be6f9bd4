// `npm run dev [-- ELECTRON_FLAG…]`: the demo, with hot reload. A change to the page shows at once, and a change to the
// main process restarts the app, while its agents keep running.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { findElectron } from '../../../scripts/setup/electron.mjs';
import { sandboxFlags } from '../app.ts';
import { createDemoRig, startDemoAgents } from '../demo-rig.ts';
import { installBuild } from '../install-build.ts';
import { startBuilds } from './builds.ts';

const rig = await createDemoRig();
const folder = join(rig.root, 'app');
/** Electron, while it runs. */
let app;
let state: 'preparing' | 'open' | 'restarting' = 'preparing';

// Every way out comes through here, also a crash of this script and Vite's own exit at SIGTERM.
process.on('exit', () => {
  app?.kill('SIGKILL');
  rig.dispose();
});
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));

function open() {
  state = 'open';
  const args = [folder, ...sandboxFlags, ...process.argv.slice(2)];
  // In a process group of its own, Ctrl+C reaches only this script, which then ends everything.
  const options = {
    env: { ...rig.env, ...devEnv },
    cwd: rig.home,
    detached: true,
    stdio: ['ignore', 'inherit', 'inherit'],
  };
  app = spawn(findElectron().binary, args, options).once('exit', (code, signal) => {
    app = undefined;
    if (state === 'restarting') open();
    else if (code === 0) process.exit(0);
    else
      console.error(`The app ended with ${signal ?? `code ${code}`}. It opens again when the main process is rebuilt.`);
  });
}

function restart() {
  if (state !== 'open') return;
  console.log('Rebuilt. Restarting the app…');
  if (!app) return open();
  state = 'restarting';
  // An app that failed to start shows a dialog and ignores a request to quit. Agents outlive a host that is killed.
  app.kill('SIGKILL');
}

const devEnv = await startBuilds(folder, restart);
installBuild(rig, folder);
await rig.muster('add', rig.shop, '--trust');
await startDemoAgents(rig);
open();
console.log(`Muster is opening. Its command is ${rig.command}, and its logs are in ${rig.env.MUSTER_HOME}/logs.`);
console.log('F12 opens the developer tools. Quit Muster, or press Ctrl+C, to end.');
