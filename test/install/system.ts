// The system as apt and an ordinary user see it. scratch-system.sh makes it safe to change.
import { execFile, execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startDesktop } from '../rig/desktop.ts';
import { writeFiles } from '../rig/rig.ts';

export const work = process.env.MUSTER_INSTALL_WORK;
if (!work || !readFileSync('/proc/self/mounts', 'utf8').includes(`upperdir=${work}/layers/usr/`))
  throw new Error('These tests change the system: run them with `npm run test:install`.');

const USER = 'muster-tester';

export function apt(...args) {
  const env = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin', DEBIAN_FRONTEND: 'noninteractive' };
  return promisify(execFile)('apt-get', ['-y', '--no-install-recommends', ...args], { env });
}

export function addUser() {
  execFileSync('/usr/sbin/useradd', ['--no-create-home', '--user-group', '--shell', '/bin/bash', USER]);
  return Number(execFileSync('id', ['-u', USER], { encoding: 'utf8' }));
}

/** A desktop of root's, whose session bus would let no other user in. */
export async function startSharedDesktop(rig) {
  const desktop = await startDesktop(rig);
  rig.env.DBUS_SESSION_BUS_ADDRESS = 'disabled:';
  return desktop;
}

/** Gives the rig to the ordinary user, with the system's `muster`. Returns a program that runs others as that user. */
export function handToUser(rig) {
  const bin = (name) => join(rig.home, 'bin', name);
  for (const name of ['muster', 'node', 'claude', 'codex', 'opencode', 'pi']) rmSync(bin(name));
  for (const name of ['claude', 'codex']) symlinkSync(join(work, 'clis/node_modules/.bin', name), bin(name));
  // Codex is started by a script.
  if (!existsSync(join(work, 'node'))) copyFileSync(process.execPath, join(work, 'node'));
  symlinkSync(join(work, 'node'), bin('node'));

  const asUser = join(rig.root, 'as-user');
  writeFiles(rig.root, {
    'as-user': `#!/bin/sh\nexec setpriv --reuid=${USER} --regid=${USER} --init-groups "$@"\n`,
    muster: `#!/bin/sh\nexec '${asUser}' muster "$@"\n`,
  });
  rig.command = join(rig.root, 'muster');
  execFileSync('chown', ['-hR', `${USER}:`, rig.root]);
  return asUser;
}
