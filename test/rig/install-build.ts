import { join } from 'node:path';

/** Makes the rig's `muster` run the build in `folder`, in place of this checkout's. */
export function installBuild(rig, folder) {
  rig.write('bin/muster', `#!/bin/sh\nexec '${process.execPath}' '${join(folder, 'out/main/cli.js')}' "$@"\n`);
}
