// A host on a machine whose administrator has set up the CLIs. Only that host sees those files in /etc.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from './rig.ts';
import { shorthand } from './shorthand.ts';
import { callerOf } from './socket.ts';

/** Each folder in `etc` appears in /etc, in a mount namespace of the host's own. */
export async function startManagedHost(rig, etc) {
  const added = readdirSync(etc);
  const shown = (from, to) =>
    lstatSync(from).isSymbolicLink() ? ['--symlink', readlinkSync(from), to] : ['--ro-bind', from, to];
  const mounts = [...new Set([...readdirSync('/etc'), ...added])].flatMap((name) =>
    shown(join(added.includes(name) ? etc : '/etc', name), join('/etc', name)),
  );
  const command = [process.execPath, join(checkout, 'out/main/host.js'), '--foreground'];
  const options = { env: rig.env, cwd: rig.home, stdio: ['ignore', 'ignore', 'inherit', 'ipc'] };
  await once(spawn('bwrap', ['--dev-bind', '/', '/', '--tmpfs', '/etc', ...mounts, ...command], options), 'message');
  return shorthand(callerOf(rig), rig);
}
