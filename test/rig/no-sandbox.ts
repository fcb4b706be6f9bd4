import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';

/** Gives the user a PATH without bubblewrap. Call it before the host starts. Returns the function that installs it. */
export function uninstallSandbox(rig) {
  const folder = join(rig.root, 'programs');
  const link = (name) => symlinkSync(join('/usr/bin', name), join(folder, name));
  mkdirSync(folder);
  for (const name of readdirSync('/usr/bin')) if (name !== 'bwrap') link(name);
  rig.write('.bash_profile', `${rig.read('.bash_profile')}export PATH="$HOME/bin:${folder}"\n`);
  rig.env.PATH = folder;
  return () => link('bwrap');
}
