// The files of a working tree. Paths are relative to its root, with one character for each byte, as git printed them.
import { lstatSync, type Stats } from 'node:fs';
import { posix } from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';

const STATS_PER_TICK = 500;
const UMASK = process.umask();

export const pathIn = (root: string, bytes: string): Buffer =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(bytes, 'latin1')]);

export const foldersOf = (path: string): string[] =>
  path.includes('/') ? [posix.dirname(path), ...foldersOf(posix.dirname(path))] : [];

export const withFolders = (paths: Iterable<string>): Set<string> =>
  new Set([...paths].flatMap((path) => [path, ...foldersOf(path)]));

export function statIn(root: string, bytes: string): Stats | undefined {
  try {
    return lstatSync(pathIn(root, bytes), { throwIfNoEntry: false });
  } catch {
    // One of its parent folders has become a file, or cannot be entered.
    return undefined;
  }
}

export async function statAll(root: string, paths: string[]): Promise<Map<string, Stats | undefined>> {
  const found = new Map<string, Stats | undefined>();
  for (const path of paths) if (found.set(path, statIn(root, path)).size % STATS_PER_TICK === 0) await nextTick();
  return found;
}

/** A file's permissions, unless they are those that git would give it. */
export function unusualMode(stats: Stats | undefined): number | undefined {
  const mode = stats?.isFile() ? stats.mode & 0o7777 : undefined;
  const usual = ((mode ?? 0) & 0o100 ? 0o777 : 0o666) & ~UMASK;
  return mode === usual ? undefined : mode;
}
