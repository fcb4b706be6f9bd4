import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  lstatSync,
  opendirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
} from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { spawnLowPriority } from './low-priority';
import { pacer } from './pacer';
import { privateFolder } from './paths';
import { isInside, realPathOf } from './real-paths';

/** Deleting this much takes less time than starting a process. */
const SMALL = { entries: 50, bytes: 5_000_000 };
const MAX_PATHS_PER_RUN = 100;
/** The name of all that is discarded, and of a link in the trash to what could not be moved there. */
const DISCARDED = /^\.discarded-[0-9a-f-]{36}$/;
const LINK_ENDING = '.link';

/** `find` follows no link, and stays on one file system. A folder that cannot be read is opened before it is entered. */
const DELETE = `delete() { find "$1" -xdev -depth -delete; }
for path; do
  delete "$path" && continue
  find "$path" -xdev -type d ! -perm -500 -exec chmod u+rwx {} \\; -o -type d ! -perm -200 -exec chmod u+w {} +
  delete "$path"
done`;

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

export const undeletableText = (path: string): string =>
  `Muster cannot delete all of ${path}. It may hold a mount, or files that a container made as root; delete it yourself.`;

/** Deletes what Muster made in its data folder, without holding up the host, however large it is. */
export class Trash {
  private readonly home: string;
  /** What a run has failed to delete, such as the files that a container made as root. */
  private readonly failed = new Set<string>();
  private emptying: Promise<void> | undefined;
  private isClosed = false;

  constructor(home: string) {
    this.home = home;
  }

  /** The path is free when this returns, and its files are deleted in the background. It need not exist. */
  discard(path: string): void {
    const steps = relative(this.home, path).split(sep);
    if (!isInside(this.home, path) || steps[0] === '') throw new Error(`${path} is not in the data folder.`);
    const stats = statOf(path);
    if (!stats || this.isBehindLink(steps)) return;
    if (deleteIfSmall(path, stats)) return;
    // A folder can only be moved if it is writable.
    if (stats.isDirectory() && (stats.mode & 0o200) === 0) chmodSync(path, stats.mode | 0o700);
    this.moveAside(path, steps);
    void this.empty();
  }

  async discardAll(paths: Iterable<string>): Promise<void> {
    const pace = pacer();
    for (const path of paths) {
      this.discard(path);
      await pace();
    }
  }

  /** Where the files are that have not been deleted yet. */
  contents(): string[] {
    return this.entries().flatMap(({ target }) => (statOf(target) ? target : []));
  }

  undeletable(): string[] {
    return this.contents().filter((path) => this.failed.has(path));
  }

  /** Deletes what is there, also what an earlier host left. It never rejects. */
  empty(): Promise<void> {
    this.emptying ??= Promise.resolve().then(() => this.deleteAll());
    return this.emptying;
  }

  /** Like `empty`, with what could not be deleted before. */
  retry(): Promise<void> {
    this.failed.clear();
    return this.empty();
  }

  /** A deletion that has begun goes on. */
  close(): void {
    this.isClosed = true;
  }

  private get folder(): string {
    return join(this.home, 'trash');
  }

  /**
   * The user may link a folder such as `worktrees/shop` to another disk. A link that is deeper can be an agent's, and
   * what it leads out to is not Muster's.
   */
  private isBehindLink(steps: string[]): boolean {
    if (steps.length <= 3) return false;
    const realPath = (count: number): string => realPathOf(join(this.home, ...steps.slice(0, count)));
    return !isInside(realPath(2), realPath(-1));
  }

  /** A path on another file system goes to its outermost folder there, and the trash gets a link to it. */
  private moveAside(path: string, steps: string[]): void {
    const name = `.discarded-${randomUUID()}`;
    const link = join(privateFolder(this.folder), name + LINK_ENDING);
    for (let depth = 0; ; depth++) {
      const target = join(depth === 0 ? this.folder : join(this.home, ...steps.slice(0, depth)), name);
      if (depth > 0) symlinkSync(target, link);
      try {
        renameSync(path, target);
        return;
      } catch (error) {
        rmSync(link, { force: true });
        if ((error as NodeJS.ErrnoException).code !== 'EXDEV' || target === join(dirname(path), name)) throw error;
      }
    }
  }

  private entries(): { target: string; link?: string }[] {
    const found = existsSync(this.folder) ? readdirSync(this.folder, { withFileTypes: true }) : [];
    return found.flatMap((entry) => {
      const path = join(this.folder, entry.name);
      if (DISCARDED.test(entry.name)) return { target: path };
      const target = entry.isSymbolicLink() ? readlinkSync(path) : '';
      const isOwn = DISCARDED.test(basename(target)) && basename(target) + LINK_ENDING === entry.name;
      return isOwn && isInside(this.home, target) ? { target, link: path } : [];
    });
  }

  private async deleteAll(): Promise<void> {
    try {
      while (!this.isClosed) {
        // A link stays while the disk that it leads to is not mounted.
        for (const { target, link } of this.entries())
          if (link && !statOf(target) && existsSync(dirname(target))) rmSync(link);
        const due = this.contents()
          .filter((path) => !this.failed.has(path))
          .slice(0, MAX_PATHS_PER_RUN);
        if (due.length === 0) return;
        await once(spawnLowPriority(DELETE, due, 'ignore'), 'exit');
        for (const path of due) if (statOf(path)) this.failed.add(path);
      }
    } catch {
      // No process could start, or the trash cannot be read. The next discard tries again.
    } finally {
      this.emptying = undefined;
    }
  }
}

/** False if it is large, or takes more than a plain delete, as a read-only folder or a mount does. */
function deleteIfSmall(root: string, { dev }: Stats): boolean {
  const paths = [root];
  let bytes = 0;
  try {
    for (const path of paths) {
      const stats = lstatSync(path);
      bytes += stats.size;
      if (bytes > SMALL.bytes || stats.dev !== dev) return false;
      if (!stats.isDirectory()) continue;
      accessSync(path, constants.W_OK);
      const folder = opendirSync(path);
      for (let entry = folder.readSync(); entry && paths.length <= SMALL.entries; entry = folder.readSync())
        paths.push(join(path, entry.name));
      folder.closeSync();
      if (paths.length > SMALL.entries) return false;
    }
    rmSync(root, { recursive: true, force: true });
    return true;
  } catch {
    return false;
  }
}
