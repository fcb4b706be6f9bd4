// A mount on a file ends when the file is replaced outside the sandbox. One on a file in a copy of its folder lasts.
import { randomUUID } from 'node:crypto';
import { constants, copyFileSync, lstatSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../platform/file-tail';
import { privateFolder } from '../../platform/paths';
import { isInside, mayAccess, realPathOf, statOfTarget } from '../../platform/real-paths';
import { accessTo } from '../../sandbox/policy';
import type { Sandbox } from '../../sandbox/sandbox';

/** These hold no settings, and are mounted in the copy, as is a large file. */
export const BULKY = /(^|\/)(node_modules|\.git|\.?venv)$/;
const MAX_COPIED_BYTES = 1_000_000;

/** `linked` gets the real path of each folder that a link leads to. A skill's own files hold no settings, so it has none there. */
function copyEntries(sandbox: Sandbox, folder: string, copy: string, linked?: Set<string>): void {
  const names = namesIn(folder);
  const isSkill = names.includes('SKILL.md') && !names.includes('.claude-plugin');
  for (const name of names) {
    const followed = (isSkill && name !== 'SKILL.md') || BULKY.test(name) ? undefined : linked;
    const [from, to] = [join(folder, name), join(copy, name)];
    if (!mayAccess(from, constants.R_OK)) continue;
    const stats = lstatSync(from);
    if (stats.isSymbolicLink() && followed) {
      if (sandbox.project?.isAgents(realPathOf(from))) continue;
      if (statOfTarget(from)?.isDirectory()) followed.add(realPathOf(from));
    }
    const isMounted = stats.isDirectory() ? BULKY.test(name) : stats.isFile() && stats.size > MAX_COPIED_BYTES;
    if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
    else if (stats.isDirectory()) privateFolder(to);
    else if (isMounted) writeFileSync(to, '');
    else if (stats.isFile()) copyFileSync(from, to, constants.COPYFILE_FICLONE);
    if (isMounted) sandbox.show({ from, to: from });
    else if (stats.isDirectory()) copyEntries(sandbox, from, to, followed);
  }
}

/** A copy would show what is hidden in a folder, and cover what is writable. */
function mayCopy({ policy: { files }, commandLimits }: Sandbox, folder: string): boolean {
  const special = [...files.hidden, ...files.writable, ...commandLimits.hidden];
  return accessTo(files, folder) === 'read' && !special.some((path) => isInside(folder, path));
}

/**
 * The sandbox sees this folder, and those that its links lead to, as they are at the launch. A link to what the agent can
 * write is left out. Returns the linked folders. Call it before `showText` for a file in any of them.
 */
export function freezeFolder(sandbox: Sandbox, folder: string): string[] {
  if (!statOfTarget(folder)?.isDirectory()) return [];
  const top = realPathOf(folder);
  const frozen: string[] = [];
  const linked = new Set([top]);
  for (const path of linked) {
    if (frozen.some((other) => isInside(other, path)) || (path !== top && !mayCopy(sandbox, path))) continue;
    const copy = sandbox.shownFolder(join('settings', randomUUID()));
    sandbox.show({ from: copy, to: path });
    copyEntries(sandbox, path, copy, linked);
    frozen.push(path);
  }
  return [...linked].filter((path) => !isInside(top, path) && accessTo(sandbox.policy.files, path) !== 'none');
}
