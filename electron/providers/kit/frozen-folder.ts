// A mount on a file or a linked folder ends when that is replaced outside the sandbox. So a CLI is shown a copy of its settings.
import { randomUUID } from 'node:crypto';
import { constants, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { namesIn } from '../../platform/file-tail';
import { privateFolder } from '../../platform/paths';
import { isInside, mayAccess, realPathOf, statOfTarget } from '../../platform/real-paths';
import { accessTo } from '../../sandbox/policy';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';

/** Folders with many files and no settings. */
export const BULKY = /^(node_modules|\.git|\.?venv)$/;
export const SETTINGS_FILE = /\.(md|json|toml)$/;

/** Of a skill's files, only `SKILL.md` has settings. */
const isSkillFolder = (path: string, names: string[]): boolean =>
  basename(dirname(path)) === 'skills' && names.includes('SKILL.md') && !names.includes('.claude-plugin');

/**
 * The CLI sees the settings in this folder as they are at the launch, also those behind a link, and links to its other files.
 * Its commands see the folder itself. A link to what the agent can write, or cannot read, is left out. `added` are more
 * settings, by name. Returns the copies of the folder's own settings, which the caller may change.
 */
export async function freezeFolder(
  sandbox: Sandbox,
  project: UsersProject,
  folder: string,
  added: Record<string, string> = {},
): Promise<string[]> {
  if (!statOfTarget(folder)?.isDirectory()) return [];
  const top = realPathOf(folder);
  const copy = join(sandbox.shownFolder(join('settings', randomUUID())), basename(folder));
  const kept = sandbox.cover(top, copy);
  const settings: string[] = [];
  const isUsers = (path: string): boolean =>
    isInside(top, path) || (!project.isAgents(path) && accessTo(sandbox.policy.files, path) !== 'none');

  const copySetting = (from: string, to: string): void => {
    const content = project.read(from);
    if (!content) return;
    writeFileSync(to, content);
    settings.push(to);
  };
  /** `chain` has the real folders that led to `real`, since a link may lead back to one. */
  const freeze = async (real: string, to: string, chain: string[]): Promise<void> => {
    // A user may have hundreds of skills, and the host has other work.
    await setImmediate();
    const names = namesIn(real);
    const isSkill = isSkillFolder(to, names);
    privateFolder(to);
    for (const name of names) {
      const [target, entry] = [realPathOf(join(real, name)), join(to, name)];
      const mayHoldSettings = isSkill ? name === 'SKILL.md' : !BULKY.test(name);
      const isLoop = chain.some((path) => isInside(target, path));
      if (mayHoldSettings && (isLoop || !isUsers(target) || !mayAccess(target, constants.R_OK))) continue;
      if (mayHoldSettings && statSync(target).isDirectory()) await freeze(target, entry, [...chain, target]);
      else if (mayHoldSettings && SETTINGS_FILE.test(name)) copySetting(target, entry);
      else symlinkSync(isInside(top, target) ? join(kept, relative(top, target)) : target, entry);
    }
  };

  await freeze(top, copy, [top]);
  for (const [name, text] of Object.entries(added)) writeFileSync(join(copy, name), text);
  return settings;
}
