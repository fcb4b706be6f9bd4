import { lstatSync, type Stats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { pacer } from './pacer';

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** `cp -p` and `mv` keep an old modification time. The change time shows them, but also each new hard link to a file. */
export const writtenAt = (stats: Stats): number =>
  stats.isFile() && stats.nlink === 1 ? Math.max(stats.mtimeMs, stats.ctimeMs) : stats.mtimeMs;

/** Whether a file, or anything in a folder, was written after a time. False if the path does not exist. */
export async function isChangedSince(root: string, at: number): Promise<boolean> {
  const pace = pacer();
  const waiting = [root];
  for (let path = waiting.pop(); path !== undefined; path = waiting.pop()) {
    const stats = statOf(path);
    if (stats && writtenAt(stats) > at) return true;
    if (stats?.isDirectory()) for (const name of await readdir(path)) waiting.push(`${path}/${name}`);
    await pace();
  }
  return false;
}
