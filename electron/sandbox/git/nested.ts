// A repository inside a working tree has its own config, which can name programs. `git status` runs git in it.

import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { decodePath } from '../../platform/path-bytes';
import { isInside, realPathOf } from '../../platform/real-paths';
import { type GitPlace, outsideGit } from './outside-git';
import { readSmallFile } from './untrusted-folder';

export const hasGitEntry = (folder: string): boolean =>
  realPathOf(folder) !== folder ||
  (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === true &&
    lstatSync(join(folder, '.git'), { throwIfNoEntry: false }) !== undefined);

/** The git folder that `folder/.git` names, if that is a file. */
export function gitPointerOf(folder: string): string | undefined {
  const pointer = /^gitdir: (.+)/.exec(readSmallFile(join(folder, '.git')) ?? '')?.[1];
  return pointer && realPathOf(resolve(folder, pointer));
}

/** Undefined unless the folder is a submodule whose git folder is in `gitDir`, where no sandbox can write. */
export function submoduleGitDir(gitDir: string, folder: string): string | undefined {
  const own = realPathOf(folder) === folder ? gitPointerOf(folder) : undefined;
  return own && isInside(join(realPathOf(gitDir), 'modules'), own) && existsSync(join(own, 'HEAD')) ? own : undefined;
}

/** The paths in the output of `ls-files --stage -z` that are repositories. */
export const gitlinksIn = (listing: string): string[] =>
  listing.split('\0').flatMap((line) => (line.startsWith('160000') ? line.slice(line.indexOf('\t') + 1) : []));

/** Every gitlink's folder, also within submodules. `gitDir` is that of the outermost repository. */
export async function gitlinkFolders(place: GitPlace, gitDir = place.gitDir): Promise<string[]> {
  const found: string[] = [];
  for (const path of new Set(gitlinksIn(await outsideGit(place, ['ls-files', '--stage', '-z'])))) {
    const root = join(place.root, decodePath(path));
    const own = submoduleGitDir(gitDir, root);
    found.push(root, ...(own ? await gitlinkFolders({ root, gitDir: own, env: place.env }, gitDir) : []));
  }
  return found;
}

/** The gitlinks' folders whose `.git` a sandbox may have written. */
export async function foreignRepositories(place: GitPlace): Promise<string[]> {
  return (await gitlinkFolders(place)).filter(
    (folder) => hasGitEntry(folder) && !submoduleGitDir(place.gitDir, folder),
  );
}

/** The folders from `path`'s own up to `root`, which is left out. */
export const foldersBetween = (root: string, path: string): string[] =>
  path === root || !isInside(root, path) ? [] : [path, ...foldersBetween(root, dirname(path))];
