import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from './rig.ts';

/** Puts the real program behind a script that tells another version. */
export function pretend(rig, name, version, real = join(checkout, 'test/clis/node_modules/.bin', name)) {
  rmSync(join(rig.home, 'bin', name), { force: true });
  rig.write(`bin/${name}`, `#!/bin/sh\n[ "$1" = --version ] && exec echo ${version}\nexec ${real} "$@"\n`);
}
