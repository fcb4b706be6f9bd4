// Follows paths, links and globs on the disk as the system and a shell would, within a fixed amount of work.
import { type Dirent, lstatSync, opendirSync, readlinkSync, type Stats } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { fits, piecesOfGlob } from './wildcards';

/** How many names one command may have looked up or listed. The host waits meanwhile. */
const MAX_NAMES = 20_000;
/** Linux follows no more links in one path. */
const MAX_LINKS = 40;

/** Where a path leads cannot be found out. */
export class UnknownPath extends Error {}

export interface Match {
  /** As the shell would pass it on. */
  text: string;
  real: string;
}

/** Each folder that it takes is a real path. It keeps what it has read, so it serves one command. */
export class DiskWalk {
  private readonly stats = new Map<string, Stats | undefined>();
  private readonly listings = new Map<string, Dirent[]>();
  private namesLeft = MAX_NAMES;

  /** Unlike `realpath`, this also follows a link whose target does not exist yet. */
  resolve(folder: string, path: string): string {
    let real = isAbsolute(path) ? '/' : folder;
    const names = path.split('/').reverse();
    for (let links = 0; names.length > 0; ) {
      const next = join(real, names.pop() ?? '');
      if (!this.statOf(next)?.isSymbolicLink()) {
        real = next;
        continue;
      }
      // A link in /proc leads to another place for each process.
      if (++links > MAX_LINKS || next.startsWith('/proc/')) throw new UnknownPath();
      const target = this.targetOf(next);
      if (isAbsolute(target)) real = '/';
      names.push(...target.split('/').reverse());
    }
    return real;
  }

  exists(real: string): boolean {
    return this.statOf(real) !== undefined;
  }

  isFolder(real: string): boolean {
    return this.statOf(real)?.isDirectory() ?? false;
  }

  /** What the glob may match. Its wildcards do not enter a folder named `skipped`. */
  expand(folder: string, glob: string, skipped?: string): Match[] {
    const names = glob.replace(/(^|\/)\*\*+$/, '$1**/*').split('/');
    let found: Match[] = [{ text: '', real: isAbsolute(glob) ? '/' : folder }];
    for (const name of names.filter(Boolean))
      found = found.flatMap((parent) =>
        /^\*\*+$/.test(name) ? this.foldersFrom(parent, skipped) : this.childrenOf(parent, name, skipped),
      );
    return found;
  }

  /** Where each link in the folder or below it leads, and so on from there. */
  *linksBelow(folder: string): Generator<string> {
    const folders = new Set([folder]);
    for (const parent of folders) {
      for (const entry of this.list(parent)) {
        const real = this.realPathOfEntry(parent, entry);
        if (entry.isSymbolicLink()) yield real;
        if (!entry.isFile()) folders.add(real);
      }
    }
  }

  private childrenOf({ text, real }: Match, name: string, skipped: string | undefined): Match[] {
    const pieces = piecesOfGlob(name);
    this.spend();
    if (pieces.length === 1)
      return this.exists(join(real, name)) ? [{ text: join(text, name), real: this.resolve(real, name) }] : [];
    return this.list(real)
      .filter((entry) => entry.name !== skipped && (name.startsWith('.') || !entry.name.startsWith('.')))
      .filter((entry) => fits(pieces, entry.name))
      .map((entry) => ({ text: join(text, entry.name), real: this.realPathOfEntry(real, entry) }));
  }

  /** What `**` stands for. Some shells and tools go on through links. */
  private foldersFrom(top: Match, skipped: string | undefined): Match[] {
    const found = new Map([[top.real, top]]);
    for (const { text, real: parent } of found.values()) {
      for (const entry of this.list(parent)) {
        if (entry.isFile() || entry.name === skipped || entry.name.startsWith('.')) continue;
        const real = this.realPathOfEntry(parent, entry);
        if (this.isFolder(real) && !found.has(real)) found.set(real, { text: join(text, entry.name), real });
      }
    }
    return [...found.values()];
  }

  private realPathOfEntry(parent: string, entry: Dirent): string {
    if (entry.isFile()) return join(parent, entry.name);
    return this.resolve(parent, requireReadable(entry.name));
  }

  private list(folder: string): Dirent[] {
    const known = this.listings.get(folder);
    if (known) {
      // Going over it again is much cheaper than reading it, and is bounded too.
      this.spend(known.length / 20);
      return known;
    }
    if (!this.isFolder(folder)) return [];
    const entries = readEntries(folder, this.namesLeft + 1);
    this.spend(entries.length);
    this.listings.set(folder, entries);
    return entries;
  }

  private statOf(path: string): Stats | undefined {
    if (this.stats.has(path)) return this.stats.get(path);
    this.spend();
    try {
      this.stats.set(path, lstatSync(path, { throwIfNoEntry: false }));
    } catch {
      // The command cannot open it either: its name is too long, or its parent is a file or is closed.
      this.stats.set(path, undefined);
    }
    return this.stats.get(path);
  }

  private targetOf(link: string): string {
    this.spend();
    try {
      return requireReadable(readlinkSync(link));
    } catch {
      throw new UnknownPath();
    }
  }

  private spend(names = 1): void {
    this.namesLeft -= names;
    if (this.namesLeft < 0) throw new UnknownPath();
  }
}

/** A name that is not UTF-8 cannot be looked up again from its text. */
function requireReadable(name: string): string {
  if (name.includes('\uFFFD')) throw new UnknownPath();
  return name;
}

function readEntries(folder: string, limit: number): Dirent[] {
  const entries: Dirent[] = [];
  try {
    const opened = opendirSync(folder, { bufferSize: 256 });
    try {
      for (let entry = opened.readSync(); entry && entries.length < limit; entry = opened.readSync())
        entries.push(entry);
    } finally {
      opened.closeSync();
    }
  } catch {
    // A folder that Muster may not list shows the shell nothing either.
  }
  return entries;
}
