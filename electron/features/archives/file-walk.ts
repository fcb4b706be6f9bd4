// Reads the files that deleting a folder would delete. Paths are in the form of `encodePath`, so any name works.
import { createHash } from 'node:crypto';
import { createReadStream, lstatSync, type Stats } from 'node:fs';
import { chmod, readdir, readlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { writtenAt } from '../../platform/changed-since';
import { pacer } from '../../platform/pacer';

export const rawPath = (path: string): Buffer => Buffer.from(path, 'latin1');

export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(rawPath(path));
  } catch {
    return undefined;
  }
}

/** The deletion opens the user's own closed folders too. It cannot enter those of another user, such as a container's. */
async function namesToDelete(folder: string, { uid, mode }: Stats): Promise<string[]> {
  const isOwn = uid === process.getuid?.();
  if (isOwn && (mode & 0o500) !== 0o500) await chmod(rawPath(folder), mode | 0o500);
  return readdir(rawPath(folder), 'latin1').catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT' || (error.code === 'EACCES' && !isOwn)) return [];
    throw error;
  });
}

/** The files and links at or under `top` that were written or moved there after `since`. It follows no link. */
export async function* filesSince(top: string, since: number): AsyncGenerator<[path: string, stats: Stats]> {
  const pace = pacer();
  const outer = statOf(dirname(top));
  const waiting = outer ? [{ path: top, parent: outer, wasMoved: false }] : [];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { path, parent } = next;
    const stats = statOf(path);
    // Moving a folder changes its own time and its new parent's, and none inside it.
    const wasMoved = next.wasMoved || (parent.mtimeMs > since && (stats?.ctimeMs ?? 0) > since);
    if (stats?.isDirectory() && stats.dev === parent.dev)
      for (const name of await namesToDelete(path, stats))
        waiting.push({ path: `${path}/${name}`, parent: stats, wasMoved });
    else if ((stats?.isFile() || stats?.isSymbolicLink()) && (wasMoved || writtenAt(stats) > since))
      yield [path, stats];
    await pace();
  }
}

async function hashOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(rawPath(path))) hash.update(chunk);
  return hash.digest('hex');
}

export const targetOf = (link: string): Promise<string> => readlink(rawPath(link), 'latin1');

/** Whether `other` is a file with the same bytes, or a link with the same target. False if either cannot be read. */
export async function hasSameContent(path: string, stats: Stats, other: string): Promise<boolean> {
  const theirs = statOf(other);
  if (theirs?.size !== stats.size) return false;
  try {
    if (stats.isSymbolicLink()) return (await targetOf(path)) === (await targetOf(other));
    return theirs.isFile() && (await hashOf(path)) === (await hashOf(other));
  } catch {
    return false;
  }
}
