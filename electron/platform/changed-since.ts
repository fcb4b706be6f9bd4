import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';

/** Whether a file, or anything in a folder, was written after a time. False if the path does not exist. */
export async function isChangedSince(path: string, at: number): Promise<boolean> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats) return false;
  if (stats.mtimeMs > at) return true;
  const names = stats.isDirectory() ? await readdir(path) : [];
  return (await Promise.all(names.map((name) => isChangedSince(join(path, name), at)))).includes(true);
}
