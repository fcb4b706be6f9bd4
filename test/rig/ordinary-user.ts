// A host that runs as a user with no privileges, as Muster's users do. CI runs the tests as root.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import { checkout } from './rig.ts';
import { shorthand } from './shorthand.ts';
import { callerOf } from './socket.ts';

const ID = 54_321;
const isRoot = process.getuid() === 0;

/** The options with which a process is spawned as that user. */
export const ORDINARY_IDS = isRoot ? { uid: ID, gid: ID } : {};

const foldersAbove = (path) => (path === '/' ? [] : [...foldersAbove(dirname(path)), dirname(path)]);

/** In a mount namespace of its own: the user has an account, and can reach the checkout. */
function asUser(rig) {
  const passwd = join(rig.root, 'passwd');
  rig.write(passwd, `${readFileSync('/etc/passwd', 'utf8')}user:x:${ID}:${ID}::${rig.home}:/bin/bash\n`);
  const closed = foldersAbove(checkout).find((folder) => (statSync(folder).mode & 0o001) === 0);
  const opening = closed && [
    ['mount', '--rbind', checkout, '/mnt'],
    ['mount', '-t', 'tmpfs', '-o', 'mode=755', 'tmpfs', closed],
    ['mkdir', '-p', checkout],
    ['mount', '--rbind', '/mnt', checkout],
  ];
  const steps = [['mount', '--bind', passwd, '/etc/passwd'], ...(opening ?? [])].map((words) => quote(words));
  const script = `${steps.join(' && ')} && exec setpriv --reuid ${ID} --regid ${ID} --clear-groups "$@"`;
  return ['unshare', '--mount', 'sh', '-c', script, 'sh'];
}

/** Gives the user all that the rig has made so far. */
export function handOver(rig) {
  if (isRoot) execFileSync('chown', ['-hR', `${ID}:${ID}`, rig.root]);
}

export async function startOrdinaryHost(rig) {
  rig.git(rig.home, 'config', '--global', 'safe.directory', '*');
  const [file, ...args] = [...(isRoot ? asUser(rig) : []), process.execPath, join(checkout, 'out/main/host.js')];
  handOver(rig);
  const stdio = ['ignore', 'ignore', 'inherit', 'ipc'];
  const host = spawn(file, [...args, '--foreground'], { env: rig.env, cwd: rig.home, stdio });
  await once(host, 'message');
  return { ...shorthand(callerOf(rig), rig), process: host };
}
