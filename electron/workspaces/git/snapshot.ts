import { createHash } from 'node:crypto';
import { accessSync, constants, type Stats } from 'node:fs';
import { appendFile, readFile, rm } from 'node:fs/promises';
import { MusterError } from '../../../shared/errors';
import { type Quirks, saveQuirks } from './quirks';
import { type Git, nulTerminated, readable } from './run';
import { copyIndex, OWN_INDEX, oddMode, onIndex, pathIn, type Seed, statAll } from './seed';

/** Larger ones are data, which would stay in the repository for as long as their checkpoint. */
const MAX_UNTRACKED_BYTES = 50_000_000;
const MAX_UNTRACKED_FILES = 20_000;
/** A larger file that git converts is one of Git LFS, whose conversion loses nothing. */
const MAX_RAW_BYTES = 8_000_000;
const MAX_LEFT_OUT = 200;
const UNTRACKED = ['ls-files', '--others', '--exclude-standard', '-z'];

/** A working tree at one moment, with its untracked files and without its ignored ones. */
export interface Snapshot {
  /** As git would commit it. */
  tree: string;
  /** The tree that holds its `Quirks`, if it has any. */
  quirks?: string;
  /** Untracked paths that it does not hold: huge, unreadable and private files, and repositories. */
  leftOut?: string[];
}

export const objectsOf = (snapshot?: Snapshot): string[] =>
  [snapshot?.tree, snapshot?.quirks].flatMap((id) => id ?? []);

export const isSame = (a: Snapshot, b: Snapshot): boolean => a.tree === b.tree && a.quirks === b.quirks;

export function canHold(root: string, path: string, stats: Stats): boolean {
  if (stats.isSymbolicLink()) return true;
  try {
    accessSync(pathIn(root, path), constants.R_OK);
    return stats.isFile() && stats.size <= MAX_UNTRACKED_BYTES;
  } catch {
    return false;
  }
}

/** The blobs with the bytes of those files that git has converted, as it does line endings. Their size tells. */
async function rawBlobs(git: Git, tree: string, files: [string, Stats][]): Promise<Quirks['blobs']> {
  const input = nulTerminated(files.map(([path]) => `${tree}:${path}`));
  const sizes = input
    ? await git.text(['cat-file', '-z', '--batch-check=%(objectsize)'], { input, encoding: 'latin1' })
    : '';
  const stored = sizes.split('\n');
  const paths = files.flatMap(([path, { size }], at) =>
    size !== Number(stored[at]) && !/^"|[\r\n]/.test(path) ? path : [],
  );
  if (paths.length === 0) return [];
  const hashing = { input: `${paths.join('\n')}\n`, encoding: 'latin1' } as const;
  const ids = (await git.text(['hash-object', '-w', '--no-filters', '--stdin-paths'], hashing)).split('\n');
  return paths.map((path, at) => [path, ids[at] as string]);
}

/** Takes one checkout's snapshots, in an index of its own. HEAD, the real index and the stash are not touched. */
export class Camera {
  private readonly git: Git;
  private readonly seed: Seed;
  /** The file that lists the private paths. */
  private readonly privateList: string;
  private last: { stamp: string; snapshot: Snapshot } | undefined;
  private lastQuirks: { text: string; id: string } | undefined;

  constructor(git: Git, seed: Seed, privateList: string) {
    this.privateList = privateList;
    this.git = git;
    this.seed = seed;
  }

  /** A file that goes while it is being read fails the attempt, so there is a second. */
  take(): Promise<Snapshot> {
    return this.attempt().catch(() => this.attempt());
  }

  /** The untracked files that `make` adds stay out of snapshots, and so out of commits, as if git ignored them. */
  async keepPrivate(make: () => Promise<void>): Promise<void> {
    const before = new Set(await this.git.fields(UNTRACKED, { encoding: 'latin1' }));
    await make();
    const made = (await this.git.fields(UNTRACKED, { encoding: 'latin1' })).filter((path) => !before.has(path));
    await appendFile(this.privateList, nulTerminated(made), 'latin1');
  }

  private async attempt(): Promise<Snapshot> {
    const { git, seed } = this;
    await seed.update();
    const [statuses, untracked] = await Promise.all([
      git.fields(['diff-files', '--name-status', '--ignore-submodules=dirty', '-z'], onIndex(seed.path)),
      git.fields(UNTRACKED, onIndex(seed.path)),
    ]);
    if (untracked.length > MAX_UNTRACKED_FILES) {
      const example = readable(untracked[untracked.length >> 1]?.split('/')[0] ?? '');
      throw new MusterError('too-large', `${git.cwd} has over 20,000 untracked files; have git ignore ${example}.`);
    }
    const tracked = statuses.filter((_, at) => at % 2 === 1);
    const deleted = new Set(tracked.filter((_, at) => statuses[2 * at] === 'D'));
    const found = await statAll(git.cwd, [...tracked, ...untracked]);
    const hash = createHash('sha256').update(seed.stamp);
    for (const [path, stats] of found) hash.update(`\0${path}\0${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`);
    const stamp = hash.digest('hex');
    // A submodule's commit can change with no sign on its folder.
    if (stamp === this.last?.stamp && !tracked.some((path) => found.get(path)?.isDirectory()))
      return this.last.snapshot;

    const privatePaths = new Set((await readFile(this.privateList, 'latin1').catch(() => '')).split('\0'));
    const leftOut = untracked.filter((path) => {
      const stats = found.get(path);
      return stats && (privatePaths.has(path) || !canHold(git.cwd, path, stats));
    });
    for (const path of leftOut) found.delete(path);
    const present = [...found].filter(([path]) => !deleted.has(path));
    const tree = await this.writeTree(
      [...deleted],
      present.map(([path]) => path),
    );

    const modes = new Map(seed.oddModes);
    for (const [path, stats] of found) {
      const mode = oddMode(stats);
      if (mode === undefined) modes.delete(path);
      else modes.set(path, mode);
    }
    const files = present.filter(
      (each): each is [string, Stats] => !!each[1]?.isFile() && each[1].size <= MAX_RAW_BYTES,
    );
    const quirks = await this.save({ modes: [...modes].sort(), blobs: (await rawBlobs(git, tree, files)).sort() });
    const snapshot = {
      tree,
      quirks,
      ...(leftOut.length > 0 && { leftOut: leftOut.slice(0, MAX_LEFT_OUT).map(readable) }),
    };
    this.last = { stamp, snapshot };
    return snapshot;
  }

  private async writeTree(deleted: string[], present: string[]): Promise<string> {
    const index = `${this.seed.path}.work`;
    const update = async (flags: string[], paths: string[]): Promise<unknown> =>
      paths.length > 0 &&
      this.git.run([...OWN_INDEX, '-c', 'core.safecrlf=false', 'update-index', ...flags, '-z', '--stdin'], {
        ...onIndex(index),
        input: nulTerminated(paths),
      });
    await copyIndex(this.seed.path, index);
    try {
      await update(['--force-remove'], deleted);
      await update(['--add', '--remove', '--replace'], present);
      return await this.git.text([...OWN_INDEX, 'write-tree'], onIndex(index));
    } finally {
      await rm(index, { force: true });
    }
  }

  private async save(quirks: Quirks): Promise<string | undefined> {
    if (quirks.modes.length + quirks.blobs.length === 0) return undefined;
    const text = JSON.stringify(quirks);
    if (text !== this.lastQuirks?.text) this.lastQuirks = { text, id: await saveQuirks(this.git, quirks) };
    return this.lastQuirks.id;
  }
}
