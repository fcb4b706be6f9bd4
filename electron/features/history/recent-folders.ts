// Where the user has worked lately: the folders of their CLIs' sessions, and repositories in the usual places.

import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { RecentFolder } from '../../../shared/contract/history/schemas';
import { namesIn } from '../../platform/file-tail';
import { filesOf } from './indexer';
import type { Root } from './protocol';
import { readHead } from './session-reader';

const READ_SESSIONS = 60;
/** Not Documents or Desktop, for which macOS would ask the user. */
const USUAL_PLACES = /^(src|code|dev|developer|git|projects|repos|work|workspace)$/i;

/** What is gone or unreadable is no suggestion. */
function attempt<Found>(look: () => Found[]): Found[] {
  try {
    return look();
  } catch {
    return [];
  }
}

const isWorktree = (path: string): boolean => attempt(() => [statSync(join(path, '.git')).isFile()])[0] === true;

const newestFirst = (a: { at: number }, b: { at: number }): number => b.at - a.at;

function ofSessions({ provider, root }: Root): RecentFolder[] {
  const files = filesOf(provider);
  return files
    .list(root)
    .flatMap((file) => attempt(() => (file.parentId ? [] : [{ file, at: statSync(file.path).mtimeMs }])))
    .sort(newestFirst)
    .slice(0, READ_SESSIONS)
    .flatMap(({ file, at }) => attempt(() => [{ path: readHead({ files, file }).cwd, at }]));
}

function repositories(userHome: string): RecentFolder[] {
  const visibleIn = (folder: string): string[] => namesIn(folder).filter((name) => name[0] !== '.');
  const places = [
    userHome,
    ...visibleIn(userHome).flatMap((name) => (USUAL_PLACES.test(name) ? join(userHome, name) : [])),
  ];
  return places
    .flatMap((place) => visibleIn(place).map((name) => join(place, name)))
    .flatMap((path) => attempt(() => [{ path, at: statSync(join(path, '.git')).mtimeMs }]));
}

/** Newest first. Trusting a whole home would trust all that is in it, so that is never one. */
export function recentFolders(roots: Root[], userHome: string): RecentFolder[] {
  const broad = ['/', ...attempt(() => [realpathSync(userHome)])];
  const found = [...roots.flatMap(ofSessions), ...repositories(userHome)]
    .flatMap(({ path, at }) => attempt(() => (path ? [{ path: realpathSync(path), at: Math.round(at) }] : [])))
    .filter(({ path }) => !broad.includes(path) && !isWorktree(path))
    .sort(newestFirst);
  return found.filter(({ path }, index) => found.findIndex((other) => other.path === path) === index);
}
