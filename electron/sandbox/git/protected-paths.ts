// The paths in a sandbox's own folder from which git outside it would take a program to run.

import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { decodePath } from '../../platform/path-bytes';
import { isInside, realPathOf } from '../../platform/real-paths';
import { gitlinkFolders, gitPointerOf, hasGitEntry, submoduleGitDir } from './nested';
import { type GitPlace, outsideGit } from './outside-git';

const SEARCH_DEPTH = 3;
const MAX_SEARCHED_FOLDERS = 2000;

export interface ProtectedPaths {
  readOnly: string[];
  /** The gitlinks' folders that are safe for git to enter. */
  submodules: string[];
  /** Husky's `_` folder, which every install writes again. */
  generatedHooks?: string;
}

const gitEntriesOf = (folder: string): string[] => [join(folder, '.git'), ...[gitPointerOf(folder) ?? []].flat()];

/** The hooks, if the user's config puts them in the working tree. Husky's are in `.husky/_`, and run those above. */
async function hooksIn(place: GitPlace): Promise<{ folder: string; generated?: string } | undefined> {
  const args = ['config', '--type=path', '--default=', 'core.hooksPath'];
  const setting = decodePath(await outsideGit(place, args, { withHooks: true })).trim();
  const hooks = realPathOf(resolve(place.root, setting));
  const folder = basename(hooks) === '_' && dirname(hooks) !== place.root ? dirname(hooks) : hooks;
  if (folder === place.root || !isInside(place.root, folder) || isInside(join(place.root, '.git'), folder))
    return undefined;
  if (!existsSync(hooks)) mkdirSync(hooks, { recursive: true });
  return { folder, generated: hooks === folder ? undefined : hooks };
}

export async function protectedInRepository(place: GitPlace, isUsersOwn: boolean): Promise<ProtectedPaths> {
  const [hooks, gitlinks] = await Promise.all([hooksIn(place), gitlinkFolders(place)]);
  const submodules = gitlinks.filter(
    (folder) =>
      existsSync(folder) &&
      realPathOf(folder) === folder &&
      (isUsersOwn || !hasGitEntry(folder) || submoduleGitDir(place.gitDir, folder)),
  );
  // A submodule that is not checked out has no `.git` to protect.
  const entries = submodules.flatMap((folder) => (hasGitEntry(folder) ? gitEntriesOf(folder) : folder));
  return {
    readOnly: [...gitEntriesOf(place.root), ...(hooks ? [hooks.folder] : []), ...entries],
    submodules,
    generatedHooks: hooks?.generated,
  };
}

/** An empty `.git`, which git ignores, holds the place of one that the sandbox could make. The folder may hold repositories. */
export function protectedInPlainFolder(root: string): ProtectedPaths {
  if (['HEAD', 'objects', 'refs'].every((name) => existsSync(join(root, name))))
    throw new Error(`${root} is a bare repository; start the agent in a worktree.`);
  mkdirSync(join(root, '.git'), { recursive: true });
  const folders = [{ path: root, depth: 0 }];
  for (const { path, depth } of folders) {
    if (depth === SEARCH_DEPTH || (depth > 0 && hasGitEntry(path))) continue;
    for (const entry of foldersIn(path))
      if (folders.length < MAX_SEARCHED_FOLDERS) folders.push({ path: join(path, entry), depth: depth + 1 });
  }
  return { readOnly: folders.flatMap(({ path }) => (hasGitEntry(path) ? gitEntriesOf(path) : [])), submodules: [] };
}

function foldersIn(path: string): string[] {
  try {
    return readdirSync(path, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() && !/^(\.git|node_modules)$/.test(entry.name) ? entry.name : [],
    );
  } catch {
    return [];
  }
}
