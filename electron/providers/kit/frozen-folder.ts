// A mount on a file ends when the file is replaced outside the sandbox. One on a file in a copy of its folder lasts.
import { randomUUID } from 'node:crypto';
import { constants, copyFileSync, lstatSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../platform/file-tail';
import { privateFolder } from '../../platform/paths';
import { mayAccess, statOfTarget } from '../../platform/real-paths';
import type { Sandbox } from '../../sandbox/sandbox';

/** These hold no settings, and are mounted in the copy, as is a large file. */
export const BULKY = /(^|\/)(node_modules|\.git|\.?venv)$/;
const MAX_COPIED_BYTES = 1_000_000;

function copyEntries(sandbox: Sandbox, folder: string, copy: string): void {
  for (const name of namesIn(folder)) {
    const [from, to] = [join(folder, name), join(copy, name)];
    if (!mayAccess(from, constants.R_OK)) continue;
    const stats = lstatSync(from);
    const isMounted = stats.isDirectory() ? BULKY.test(name) : stats.isFile() && stats.size > MAX_COPIED_BYTES;
    if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
    else if (stats.isDirectory()) privateFolder(to);
    else if (isMounted) writeFileSync(to, '');
    else if (stats.isFile()) copyFileSync(from, to, constants.COPYFILE_FICLONE);
    if (isMounted) sandbox.show({ from, to: from });
    else if (stats.isDirectory()) copyEntries(sandbox, from, to);
  }
}

/** The sandbox sees this folder, if there is one, as it is at the launch. Call it before `showText` for a file in it. */
export function freezeFolder(sandbox: Sandbox, folder: string): void {
  if (!statOfTarget(folder)?.isDirectory()) return;
  const copy = sandbox.shownFolder(join('settings', randomUUID()));
  sandbox.show({ from: copy, to: folder });
  copyEntries(sandbox, folder, copy);
}
