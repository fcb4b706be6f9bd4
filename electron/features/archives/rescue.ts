// Saves, beside a worktree's archive, the files that it cannot hold and that nobody has agreed to lose.
import type { Stats } from 'node:fs';
import { copyFile, link, mkdir, realpath, rename, symlink } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { writtenAt } from '../../platform/changed-since';
import { encodePath } from '../../platform/path-bytes';
import { privateFolder } from '../../platform/paths';
import { filesSince, hasSameContent, rawPath, statOf, targetOf } from './file-walk';
import { cachesIn, installedFilesIn } from './installed-files';

export interface Rescue {
  /** The worktree's folder. */
  root: string;
  /** By path in the worktree, the time after which a file there must have been written to be saved. */
  paths: Map<string, number>;
  /** Where the files go. It is made only if there are any. */
  to: string;
  /** The user's checkout. A file that it has too is not saved. */
  checkout: string;
  /** The folder of an earlier rescue, with which equal files share their space. */
  earlier?: string;
  /** When the teardown began. What it writes is saved even from a cache. */
  teardownAt?: number;
}

/** The file stays in place, since the removal may still be cancelled. Only one that cannot be read is moved. */
async function save(path: string, stats: Stats, target: string): Promise<void> {
  const [from, to] = [rawPath(path), rawPath(target)];
  if (stats.isSymbolicLink()) return symlink(rawPath(await targetOf(path)), to);
  try {
    await link(from, to).catch(() => copyFile(from, to));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EACCES') throw error;
    // What another user's folder does not let Muster move, it does not let it delete either.
    await rename(from, to).catch((cause: NodeJS.ErrnoException) => {
      if (cause.code !== 'EACCES') throw cause;
    });
  }
}

/** A link in the checkout may lead into the worktree, and the file that it shows would go with that. */
async function isAlsoAt(other: string, path: string, stats: Stats): Promise<boolean> {
  if (!(await hasSameContent(path, stats, other))) return false;
  const [ours, theirs] = await Promise.all([path, other].map((each) => realpath(rawPath(dirname(each)), 'latin1')));
  return ours !== theirs;
}

async function linkIfEqual(twin: string, path: string, stats: Stats, target: string): Promise<boolean> {
  if (!stats.isFile() || statOf(twin)?.mode !== stats.mode || !(await hasSameContent(path, stats, twin))) return false;
  return link(rawPath(twin), rawPath(target)).then(
    () => true,
    () => false,
  );
}

/** Saves each file that cannot be installed or copied again. Returns those of `paths` that had any. */
export async function rescueFiles({
  root,
  paths,
  to,
  checkout,
  earlier,
  teardownAt = Infinity,
}: Rescue): Promise<string[]> {
  const under = (folder: string, name = ''): string => join(encodePath(folder), name);
  const isInstalled = installedFilesIn(under(root));
  const isInCache = cachesIn(under(root));
  const rescued = new Set<string>();
  for (const [top, since] of paths)
    for await (const [path, stats] of filesSince(under(root, encodePath(top).replace(/\/$/, '')), since)) {
      if (isInstalled(path, stats) || (writtenAt(stats) < teardownAt && isInCache(dirname(path)))) continue;
      const name = relative(under(root), path);
      const target = under(to, name);
      // One of the paths can be inside another.
      if (statOf(target) || (await isAlsoAt(under(checkout, name), path, stats))) continue;
      if (rescued.size === 0) privateFolder(to);
      await mkdir(rawPath(dirname(target)), { recursive: true });
      if (!earlier || !(await linkIfEqual(under(earlier, name), path, stats, target))) await save(path, stats, target);
      rescued.add(top);
    }
  return [...rescued];
}
