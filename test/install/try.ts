// A shell of an ordinary user on a system with the .deb installed, a display and the scripted model.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { checkout, createRig } from '../rig/rig.ts';
import { packageIn } from './releases.ts';
import { addUser, apt, handToUser, startSharedDesktop } from './system.ts';

await apt('install', packageIn(join(checkout, 'dist'), 'deb'));
addUser();
const rig = await createRig({ env: { TERM: 'xterm-256color' } });
try {
  rig.repository();
  await startSharedDesktop(rig);
  const asUser = handToUser(rig);
  console.log('Muster is installed until this shell ends. Try `muster shop`, and `import -window root screen.png`.');
  await once(spawn(asUser, ['bash', '--login'], { env: rig.env, cwd: rig.home, stdio: 'inherit' }), 'exit');
} finally {
  rig.dispose();
}
