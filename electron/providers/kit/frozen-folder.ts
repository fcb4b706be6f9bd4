// A mount on a file or a linked folder ends when that is replaced outside the sandbox. So the sandbox is shown a copy.
import { randomUUID } from 'node:crypto';
import { constants, copyFileSync, lstatSync, readlinkSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, matchesGlob, relative } from 'node:path';
import { namesIn } from '../../platform/file-tail';
import { privateFolder } from '../../platform/paths';
import { isInside, mayAccess, realPathOf, statOfTarget } from '../../platform/real-paths';
import { accessTo } from '../../sandbox/policy';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';

/** These hold no settings, and are mounted in the copy, as is a large file. */
export const BULKY = /(^|\/)(node_modules|\.git|\.?venv)$/;
const MAX_COPIED_BYTES = 1_000_000;
const SETTINGS = /\.(md|json|toml)$/;

/** Copies what is not a setting. Links stay links. */
function copyPlain(sandbox: Sandbox, from: string, to: string): void {
  if (!mayAccess(from, constants.R_OK)) return;
  const stats = lstatSync(from);
  const isMounted = stats.isDirectory() ? BULKY.test(from) : stats.isFile() && stats.size > MAX_COPIED_BYTES;
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  else if (stats.isDirectory()) privateFolder(to);
  else if (isMounted) writeFileSync(to, '');
  else if (stats.isFile()) copyFileSync(from, to, constants.COPYFILE_FICLONE);
  if (isMounted) sandbox.show({ from, to: from });
  else if (stats.isDirectory()) for (const name of namesIn(from)) copyPlain(sandbox, join(from, name), join(to, name));
}

/** Lists a folder's files that match glob patterns. */
export type FindFiles = (patterns: string[]) => string[];

const isSkillFolder = (path: string, names: string[]): boolean =>
  basename(dirname(path)) === 'skills' && names.includes('SKILL.md') && !names.includes('.claude-plugin');

/**
 * The sandbox sees the settings in this folder as they are at the launch, also those behind a link. A link to what the agent
 * can write, or cannot read, is left out. `added` are more settings, by name. The result finds the copies of the folder's
 * own settings, which the caller may change.
 */
export function freezeFolder(
  sandbox: Sandbox,
  project: UsersProject,
  folder: string,
  added: Record<string, string> = {},
): FindFiles {
  if (!statOfTarget(folder)?.isDirectory()) return () => [];
  const top = realPathOf(folder);
  const copy = join(sandbox.shownFolder(join('settings', randomUUID())), basename(folder));
  const settings: string[] = [];
  const isUsers = (path: string): boolean =>
    isInside(top, path) || (!project.isAgents(path) && accessTo(sandbox.policy.files, path) !== 'none');

  /** `chain` has the real folders that led to `real`, since a link may lead back to one. */
  const freeze = (real: string, to: string, chain: string[]): void => {
    const names = namesIn(real);
    const isSkill = isSkillFolder(to, names);
    const isLinked = real !== join(top, relative(copy, to));
    privateFolder(to);
    for (const name of names) {
      const [from, entry] = [join(real, name), join(to, name)];
      const target = realPathOf(from);
      const mayHoldSettings = isSkill ? name === 'SKILL.md' : !BULKY.test(name);
      const isLoop = chain.some((path) => isInside(target, path));
      if (mayHoldSettings && (isLoop || !isUsers(target) || !mayAccess(from, constants.R_OK))) continue;
      if (mayHoldSettings && statSync(target).isDirectory()) freeze(target, entry, [...chain, target]);
      else if (mayHoldSettings && SETTINGS.test(name)) copySetting(target, entry);
      // A linked folder's other files stay where they are, so that its scripts find what lies around them.
      else if (isLinked) symlinkSync(from, entry);
      else copyPlain(sandbox, from, entry);
    }
  };
  const copySetting = (from: string, to: string): void => {
    const content = project.read(from);
    if (!content) return;
    writeFileSync(to, content);
    settings.push(to);
  };

  sandbox.show({ from: copy, to: top });
  freeze(top, copy, [top]);
  for (const [name, text] of Object.entries(added)) writeFileSync(join(copy, name), text);
  return (patterns) => settings.filter((path) => patterns.some((glob) => matchesGlob(relative(copy, path), glob)));
}
