// Where the user has worked lately: the folders of their CLIs' sessions, and repositories in common project folders.

import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { RecentFolder } from '../../../../shared/contract/history/schemas';
import { namesIn } from '../../../platform/file-tail';
import type { SessionRoot } from '../protocol';
import { readHead } from '../session-reader';
import { filesOf } from './sources';

const MAX_SESSIONS_READ = 60;
/** Leaves out Documents and Desktop, for which macOS would ask the user's permission. */
const PROJECT_FOLDERS = /^(src|code|dev|developer|git|projects|repos|work|workspace)$/i;

/** A folder that is missing or unreadable is not suggested. */
function orEmpty<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const isWorktree = (path: string): boolean => orEmpty(() => [statSync(join(path, '.git')).isFile()])[0] === true;

const newestFirst = (a: { at: number }, b: { at: number }): number => b.at - a.at;

function sessionFolders({ provider, root }: SessionRoot): RecentFolder[] {
  const files = filesOf(provider);
  return files
    .list(root)
    .flatMap((file) => orEmpty(() => (file.parentId ? [] : [{ file, at: statSync(file.path).mtimeMs }])))
    .sort(newestFirst)
    .slice(0, MAX_SESSIONS_READ)
    .flatMap(({ file, at }) => orEmpty(() => [{ path: readHead({ files, file }).cwd, at }]));
}

function repositories(userHome: string): RecentFolder[] {
  const visibleIn = (folder: string): string[] => namesIn(folder).filter((name) => name[0] !== '.');
  const parents = [
    userHome,
    ...visibleIn(userHome).flatMap((name) => (PROJECT_FOLDERS.test(name) ? join(userHome, name) : [])),
  ];
  return parents
    .flatMap((parent) => visibleIn(parent).map((name) => join(parent, name)))
    .flatMap((path) => orEmpty(() => [{ path, at: statSync(join(path, '.git')).mtimeMs }]));
}

/** Newest first. The home folder is never suggested, since trusting it would trust everything in it. */
export function recentFolders(roots: SessionRoot[], userHome: string): RecentFolder[] {
  const tooBroad = ['/', ...orEmpty(() => [realpathSync(userHome)])];
  const found = [...roots.flatMap(sessionFolders), ...repositories(userHome)]
    .flatMap(({ path, at }) => orEmpty(() => (path ? [{ path: realpathSync(path), at: Math.round(at) }] : [])))
    .filter(({ path }) => !tooBroad.includes(path) && !isWorktree(path))
    .sort(newestFirst);
  return found.filter(({ path }, index) => found.findIndex((other) => other.path === path) === index);
}
