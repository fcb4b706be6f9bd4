// The user's own side of Codex: its configuration and its TUI.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pasted } from './paste.ts';
import { checkout } from './rig.ts';

const CONFIG = '.codex/config.toml';

/** TOML wants plain settings before the first table. */
export const configure = (rig, { settings = '', tables = '' }) =>
  rig.write(CONFIG, `${settings}\n${rig.read(CONFIG)}\n${tables}\n`);

export async function paste(core, text, shown = text) {
  await core.keys('a', pasted(text));
  await core.shows('a', shown);
}

/** Runs the script in place of Codex's app-server, which starts if the script goes on. */
export function beforeServer(rig, script) {
  const real = join(checkout, 'test/clis/node_modules/.bin/codex');
  rmSync(join(rig.home, 'bin/codex'));
  rig.write('bin/codex', `#!/bin/sh\nif [ "$1" = app-server ]; then ${script}; fi\nexec '${real}' "$@"\n`);
}
