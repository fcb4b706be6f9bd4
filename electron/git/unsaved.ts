// Finds what a checkout has that no snapshot of it holds.

import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { decodePath } from '../platform/path-bytes';
import { changedEntries, changedPaths, type Entry, isPlainFile, SUBMODULE } from './diff';
import type { Git } from './run';
import { keptInSandbox } from './sandboxed-folders';
import { MAX_UNTRACKED_BYTES } from './snapshot';
import { foldersOf, statIn, withFolders } from './work-files';

export interface StatusLine {
  code: string;
  /** A folder's path ends in a slash. */
  path: string;
}

export const isIgnored = ({ code }: StatusLine): boolean => code === '!!';

export async function statusLines(git: Git): Promise<StatusLine[]> {
  const flags = ['--no-renames', '--untracked-files=all', '--ignored=matching', '--ignore-submodules=all'];
  const lines = await git.fields(['status', '--porcelain', '-z', ...flags]);
  return lines.map((line) => ({ code: line.slice(0, 2), path: line.slice(3) }));
}

/** The paths among `lines` that a move of the checkout from one tree to another would write over. */
export async function overwrittenPaths(git: Git, lines: StatusLine[], from: string, to: string): Promise<string[]> {
  const taken = new Set(lines.map(({ path }) => path));
  const holders = withFolders(lines.map(({ path }) => path.replace(/\/$/, '')));
  const isTaken = (path: string): boolean =>
    holders.has(path) ||
    foldersOf(path).some((folder) => taken.has(folder) || (taken.has(`${folder}/`) && existsSync(join(git.cwd, path))));
  return (await changedPaths(git, from, to)).filter(isTaken);
}

const isRepository = (folder: string): boolean => existsSync(join(folder, '.git'));

/** Whether any of these commits is on no remote. A commit that the repository lacks came from elsewhere. */
async function hasUnpushed(git: Git, revisions: string[]): Promise<boolean> {
  return (await git.text(['rev-list', '-1', '--ignore-missing', ...revisions, '--not', '--remotes'])) !== '';
}

/** The submodules and embedded repositories that have work which exists nowhere else. */
async function innerWork(git: Git): Promise<string[]> {
  const found: string[] = [];
  for (const line of await git.fields(['ls-files', '--stage', '-z'])) {
    if (!line.startsWith(SUBMODULE)) continue;
    const path = line.slice(line.indexOf('\t') + 1);
    const inner = git.at(join(git.cwd, path));
    const hasWork = isRepository(inner.cwd)
      ? inner.sandboxed?.isForeign ||
        (await statusLines(inner)).length + (await innerWork(inner)).length > 0 ||
        (await hasUnpushed(inner, ['HEAD', '--branches', 'refs/stash']))
      : (await readdir(inner.cwd).catch(() => [])).length > 0;
    if (hasWork) found.push(`${path}/`);
  }
  return found;
}

/** The submodules that the changes point at a commit which only this checkout has. */
export async function unpushedSubmodules(git: Git, changes: Entry[]): Promise<string[]> {
  const found: string[] = [];
  for (const { path, mode, id } of changes) {
    const folder = join(git.cwd, decodePath(path));
    if (mode !== SUBMODULE || !isRepository(folder)) continue;
    if (git.at(folder).sandboxed?.isForeign || (await hasUnpushed(git.at(folder), [id]))) found.push(decodePath(path));
  }
  return found;
}

/** What deleting the checkout would lose. `work` is what cannot simply be built or copied again. */
export async function unsavedPaths(git: Git): Promise<{ ignored: string[]; work: string[] }> {
  const [lines, inner] = await Promise.all([statusLines(git), innerWork(git)]);
  const staged = lines.filter(({ code }) => /^[AM][MD]$/.test(code)).map(({ path }) => `the staged version of ${path}`);
  return {
    ignored: lines.filter(isIgnored).map(({ path }) => path),
    work: [...inner, ...staged, ...keptInSandbox(git.sandboxed)],
  };
}

/** The changed files that are too large for a snapshot to hold their bytes, and that a filter such as Git LFS replaces. */
export async function savedAsPointers(git: Git, head: string, tree: string): Promise<string[]> {
  const found: string[] = [];
  for (const { path, id, mode } of await changedEntries(git, head, tree)) {
    const size = (isPlainFile(mode) && statIn(git.cwd, path)?.size) || 0;
    if (size > MAX_UNTRACKED_BYTES && Number(await git.text(['cat-file', '-s', id])) < size / 2)
      found.push(decodePath(path));
  }
  return found;
}
