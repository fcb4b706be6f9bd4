// Replaces files on either side of a view, so that a git that is running there never sees half of one.
import {
  constants,
  copyFileSync,
  linkSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import type { GitView } from './places';
import type { UntrustedFolder } from './untrusted-folder';

/** Git replaces a file to change it, so this changes too. A rename leaves it as it is. */
export const stampOf = (stats: Stats | undefined): string | undefined =>
  stats?.isFile() ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : undefined;

function staged(view: GitView, text: string, mode?: number): string {
  const path = view.scratch('next');
  // The last one may still be linked into the view.
  rmSync(path, { force: true });
  writeFileSync(path, text, { encoding: 'latin1', mode });
  return path;
}

export function writeInside(view: GitView, name: string, text: string, mode?: number): void {
  const from = staged(view, text, mode);
  view.inside.make(name, (path) => renameSync(from, path));
}

/** The real git folder may be on another disk. Git trusts an index's entries by the time of its file. */
function copyWithTime(from: string, to: string): void {
  copyFileSync(from, to, constants.COPYFILE_EXCL);
  const { atime, mtime } = statSync(from);
  utimesSync(to, atime, mtime);
}

/**
 * Puts the file `from` at `name`, or with none deletes that, under git's own lock. Returns false, with nothing
 * changed, if git holds the lock or `isUnchanged` says no.
 */
export function swapFile(
  view: GitView,
  side: UntrustedFolder,
  name: string,
  from: string | undefined,
  isUnchanged: () => boolean,
): boolean {
  const source = from ?? staged(view, '');
  return side.make(name, (path) => {
    const lock = `${path}.lock`;
    try {
      (side === view.inside ? linkSync : copyWithTime)(source, lock);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
      throw error;
    }
    let isLocked = true;
    try {
      if (!isUnchanged()) return false;
      if (!from || side.stat(name)?.isDirectory()) side.remove(name);
      if (from) renameSync(lock, path);
      isLocked = !from;
      return true;
    } finally {
      if (isLocked) unlinkSync(lock);
    }
  });
}

/** The same for text, if the file still has the text `old`. */
export const swapText = (
  view: GitView,
  side: UntrustedFolder,
  name: string,
  old: string | undefined,
  text: string | undefined,
): boolean =>
  swapFile(view, side, name, text === undefined ? undefined : staged(view, text), () => side.read(name) === old);
