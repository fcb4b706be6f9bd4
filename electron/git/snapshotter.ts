import { existsSync, type Stats } from 'node:fs';
import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MusterError } from '../../shared/contract/errors';
import { pacer } from '../platform/pacer';
import { decodePath } from '../platform/path-bytes';
import { leaveOutCrowdedFolders } from './crowded-folders';
import { entryOf, SUBMODULE } from './diff';
import { type FileMetadata, saveMetadata } from './file-metadata';
import { copyIndex, IndexCopy, OWN_INDEX, onIndex } from './index-copy';
import { asLines, type Git, nulTerminated } from './run';
import { canHold, MAX_UNTRACKED_BYTES, type Snapshot, type SubmoduleChange } from './snapshot';
import { foldersOf, statAll, unusualMode } from './work-files';
import { hasSubmodules } from './worktree';

const MAX_UNTRACKED_FILES = 20_000;
/** A turn can rewrite a larger file many times, and each version that is read takes room in the store. */
const MAX_MID_TURN_BYTES = 1_000_000;
const MAX_LEFT_OUT = 200;
const UNTRACKED = ['ls-files', '--others', '--exclude-standard', '-z'];

export interface SnapshotOptions {
  /**
   * For a snapshot in the middle of a turn: large files that have changed are not read. Called once the changes are
   * found, since a turn can begin while a snapshot waits.
   */
  skipsLargeFiles?: () => boolean;
  /** With too many untracked files, it leaves out the folders that have most of them. It names all that it leaves out. */
  isForArchive?: boolean;
}

export const FOR_ARCHIVE: SnapshotOptions = { isForArchive: true };

/** Looks into a submodule that differs from its `recorded` commit. `isBehind` means that it was never updated to that. */
export type SubmoduleReader = (
  folder: string,
  recorded: string,
  options: SnapshotOptions,
) => Promise<{ isBehind: boolean; changes: SubmoduleChange[]; deferred?: string[] }>;

type PathFilter = (path: string) => boolean;

/** A path that differs from the checkout's index. */
interface Difference {
  stats?: Stats;
  stamp: string;
  isTracked: boolean;
  isDeleted: boolean;
}

/** A difference as the snapshotter's own index has it. `raw` has its bytes, if git converted them. */
type Indexed = Difference & { raw?: string };

/** The blobs with the raw bytes of the files that git has converted (line endings, say), which are found by their size. */
async function rawBlobs(git: Git, tree: string, files: [path: string, size: number][]): Promise<Map<string, string>> {
  if (files.length === 0) return new Map();
  const input = nulTerminated(files.map(([path]) => `${tree}:${path}`));
  const sizes = await git.lines(['cat-file', '-z', '--batch-check=%(objectsize)'], { input, encoding: 'latin1' });
  const paths = files.flatMap(([path, size], at) =>
    size !== Number(sizes[at]) && !/^"|[\r\n]/.test(path) ? path : [],
  );
  if (paths.length === 0) return new Map();
  const hashing = { input: asLines(paths), encoding: 'latin1' } as const;
  const ids = await git.lines(['hash-object', '-w', '--no-filters', '--stdin-paths'], hashing);
  return new Map(paths.map((path, at) => [path, ids[at] as string]));
}

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

/** Takes one checkout's snapshots, in an index of its own. HEAD, the real index and the stash are not touched. */
export class Snapshotter {
  private readonly git: Git;
  private readonly baseIndex: IndexCopy;
  /** The file that lists the private paths. */
  private readonly privateList: string;
  private readonly readSubmodule: SubmoduleReader;
  /** What the snapshotter's index holds on top of the base index, so that a file is read only when it has changed. */
  private index: { baseStamp: string; paths: Map<string, Indexed>; tree?: string } | undefined;
  /** The files that the base index has and HEAD lacks. */
  private staged: { baseStamp: string; paths: string[] } | undefined;
  private lastMetadata: { text: string; id: string } | undefined;

  constructor(git: Git, gitDir: string, readSubmodule: SubmoduleReader) {
    this.git = git;
    this.baseIndex = new IndexCopy(git, join(gitDir, 'index'), git.temporaryPath());
    this.privateList = join(gitDir, 'muster-private');
    this.readSubmodule = readSubmodule;
  }

  get files(): string[] {
    return [this.baseIndex.path, this.indexPath];
  }

  /** Tries twice, because a file that is deleted while it is being read fails the attempt. */
  async take(options: SnapshotOptions = {}): Promise<Snapshot> {
    const attempt = (): Promise<Snapshot> =>
      this.attempt(options).catch((error: unknown) => {
        this.forget();
        throw error;
      });
    return attempt().catch(attempt);
  }

  /** The next snapshot writes its objects again, as it must once the store may have lost them. */
  forget(): void {
    this.index = undefined;
    this.lastMetadata = undefined;
  }

  /** The untracked files that `make` adds stay out of commits, also once git no longer ignores them, or has them staged. */
  async keepPrivate(make: () => Promise<void>): Promise<void> {
    const list = async (): Promise<string[]> => {
      const lists = [UNTRACKED, [...UNTRACKED, '--ignored', '--directory']].map((args) =>
        this.git.fields(args, { encoding: 'latin1' }),
      );
      const all = (await Promise.all(lists)).flat();
      // Git also lists a folder that only happens to have nothing but ignored files.
      return all.filter(
        (path) => !path.endsWith('/') || !all.some((other) => other !== path && other.startsWith(path)),
      );
    };
    const before = new Set(await list());
    await make();
    await this.addPrivate((await list()).filter((path) => !before.has(path)));
  }

  /** The same for encoded paths that are there already. */
  addPrivate(paths: string[]): Promise<void> {
    return appendFile(this.privateList, nulTerminated(paths), 'latin1');
  }

  /** Returns a test of whether an encoded path is private. Undefined if no path is. */
  async privatePathFilter(): Promise<PathFilter | undefined> {
    const paths = new Set((await readFile(this.privateList, 'latin1').catch(() => '')).split('\0').filter(Boolean));
    if (paths.size === 0) return undefined;
    return (path) => paths.has(path) || foldersOf(path).some((folder) => paths.has(`${folder}/`));
  }

  private get indexPath(): string {
    return `${this.baseIndex.path}.work`;
  }

  private async attempt(options: SnapshotOptions): Promise<Snapshot> {
    await this.baseIndex.update();
    const isPrivate = await this.privatePathFilter();
    const { differences, leftOut, submodules, deferred } = await this.findDifferences(isPrivate, options);
    const skipsLargeFiles = options.skipsLargeFiles?.() ?? false;
    const index = await this.indexFor(differences);
    const changed = [...differences].filter(([path, { stamp }]) => index.paths.get(path)?.stamp !== stamp);
    const isDeferred = ([, { stats }]: [string, Difference]): boolean =>
      skipsLargeFiles && (stats?.size ?? 0) > MAX_MID_TURN_BYTES;
    const gone = [...index.paths.keys()].filter((path) => !differences.has(path));
    const due = changed.filter((each) => !isDeferred(each));
    if (!index.tree || gone.length + due.length > 0) index.tree = await this.writeTree(index.paths, due, gone);

    const modes = new Map(this.baseIndex.unusualModes);
    for (const [path, { stats }] of differences) {
      const mode = unusualMode(stats);
      if (mode === undefined) modes.delete(path);
      else modes.set(path, mode);
    }
    const flagged = [...differences.keys()].filter((path) => this.baseIndex.flagged.has(path));
    const blobs = [...index.paths].flatMap(([path, { raw }]): FileMetadata['blobs'] => (raw ? [[path, raw]] : []));
    return {
      tree: index.tree,
      metadata: await this.save({ modes: [...modes].sort(), blobs: blobs.sort() }),
      leftOut: unlessEmpty(leftOut.slice(0, options.isForArchive ? undefined : MAX_LEFT_OUT).map(decodePath)),
      excludedEdits: unlessEmpty(
        [...flagged, ...(isPrivate ? await this.stagedPrivate(isPrivate) : [])].map(decodePath),
      ),
      submodules: unlessEmpty(submodules),
      deferred: unlessEmpty([...changed.filter(isDeferred).map(([path]) => decodePath(path)), ...deferred]),
    };
  }

  private async findDifferences(
    isPrivate: PathFilter | undefined,
    options: SnapshotOptions,
  ): Promise<{
    differences: Map<string, Difference>;
    leftOut: string[];
    submodules: SubmoduleChange[];
    /** The large files in submodules that were not read. */
    deferred: string[];
  }> {
    const { git, baseIndex } = this;
    // To see whether a submodule has edits, git would run in it, with a config that a sandbox may have written.
    const isSandboxed = git.sandboxed?.view !== undefined;
    const ignored = `--ignore-submodules=${isSandboxed ? 'dirty' : 'none'}`;
    const [raw, { files: untracked, folders: leftOut }] = await Promise.all([
      git.fields(['diff-files', '--raw', ignored, '-z'], onIndex(baseIndex.path)),
      this.listUntracked(options),
    ]);
    const tracked = raw.flatMap((header, at) =>
      at % 2 === 0 ? { ...entryOf(header, raw[at + 1] ?? ''), status: header.at(-1) } : [],
    );
    const found = await statAll(git.cwd, [...tracked.map(({ path }) => path), ...untracked]);
    const differences = new Map<string, Difference>();
    const add = (path: string, isTracked: boolean, isDeleted: boolean): void => {
      const stats = found.get(path);
      // A submodule's commit can change with no sign on its folder.
      const time = stats?.isDirectory() ? performance.now() : stats?.ctimeMs;
      const stamp = isDeleted ? 'deleted' : `${stats?.ino} ${time} ${stats?.size}`;
      differences.set(path, { stats, stamp, isTracked, isDeleted });
    };

    const submodules: SubmoduleChange[] = [];
    const deferred: string[] = [];
    const readSubmodule = async (path: string, recorded: string): Promise<{ isBehind: boolean }> => {
      const inner = await this.readSubmodule(join(git.cwd, decodePath(path)), recorded, options);
      for (const change of inner.changes) submodules.push({ ...change, path: join(decodePath(path), change.path) });
      for (const file of inner.deferred ?? []) deferred.push(join(decodePath(path), file));
      return inner;
    };
    for (const [path, id] of isSandboxed ? await this.listSubmodules() : [])
      if (tracked.every((entry) => entry.path !== path)) await readSubmodule(path, id);
    for (const { path, mode, oldMode, oldId, status } of tracked) {
      const isSubmodule = mode === SUBMODULE && oldMode === SUBMODULE && status === 'M';
      const inner = isSubmodule ? await readSubmodule(path, oldId) : undefined;
      // A submodule that a merge left at its old commit is not a change. Recording it would revert the base's newer commit.
      if (!inner?.isBehind) add(path, true, status === 'D');
    }
    const pace = pacer();
    for (const path of untracked) {
      const stats = found.get(path);
      if (stats && (isPrivate?.(path) || !canHold(git.cwd, path, stats))) leftOut.push(path);
      else if (stats) add(path, false, false);
      await pace();
    }
    return { differences, leftOut, submodules, deferred };
  }

  /** Those that are checked out, each with its recorded commit. */
  private async listSubmodules(): Promise<[path: string, id: string][]> {
    const { git, baseIndex } = this;
    if (!hasSubmodules(git.cwd)) return [];
    return (await git.fields(['ls-files', '--stage', '-z'], onIndex(baseIndex.path))).flatMap((line) => {
      const [, id, path] = /^160000 (\w+) 0\t(.+)/s.exec(line) ?? [];
      return id && path && existsSync(join(git.cwd, decodePath(path), '.git')) ? [[path, id]] : [];
    });
  }

  /** `folders` are left out whole, and their files are not listed. */
  private async listUntracked({ isForArchive }: SnapshotOptions): Promise<{ files: string[]; folders: string[] }> {
    const { git, baseIndex } = this;
    const files = await git.fields(UNTRACKED, onIndex(baseIndex.path));
    if (files.length <= MAX_UNTRACKED_FILES) return { files, folders: [] };
    if (isForArchive) {
      const outermost = await git.fields([...UNTRACKED, '--directory'], onIndex(baseIndex.path));
      return leaveOutCrowdedFolders(files, outermost, MAX_UNTRACKED_FILES);
    }
    const example = decodePath(files[files.length >> 1]?.split('/')[0] ?? '');
    throw new MusterError('too-large', `${git.cwd} has over 20,000 untracked files; have git ignore ${example}.`);
  }

  private async stagedPrivate(isPrivate: PathFilter): Promise<string[]> {
    const args = ['diff-index', '--cached', '--name-only', '--diff-filter=A', '-z', 'HEAD'];
    if (this.staged?.baseStamp !== this.baseIndex.stamp)
      this.staged = {
        baseStamp: this.baseIndex.stamp,
        paths: await this.git.fields(args, { ...onIndex(this.baseIndex.path), expect: [128] }),
      };
    return this.staged.paths.filter(isPrivate);
  }

  /** Starts again from the base index when a tracked file needs its original entry back. */
  private async indexFor(differences: Map<string, Difference>): Promise<NonNullable<Snapshotter['index']>> {
    const isStale = ([path, { isTracked, isDeleted }]: [string, Indexed]): boolean =>
      isTracked && (!differences.has(path) || (isDeleted && !differences.get(path)?.isDeleted));
    if (this.index?.baseStamp === this.baseIndex.stamp && !this.index.paths.entries().some(isStale)) return this.index;
    await copyIndex(this.baseIndex.path, this.indexPath);
    this.index = { baseStamp: this.baseIndex.stamp, paths: new Map() };
    return this.index;
  }

  private async writeTree(indexed: Map<string, Indexed>, due: [string, Difference][], gone: string[]): Promise<string> {
    const options = onIndex(this.indexPath);
    const update = async (flags: string[], paths: string[]): Promise<unknown> =>
      paths.length > 0 &&
      this.git.run([...OWN_INDEX, '-c', 'core.safecrlf=false', 'update-index', ...flags, '-z', '--stdin'], {
        ...options,
        input: nulTerminated(paths),
      });
    const pathsWhere = (wanted: boolean): string[] =>
      due.flatMap(([path, { isDeleted }]) => (isDeleted === wanted ? path : []));
    await update(['--force-remove'], [...gone, ...pathsWhere(true)]);
    await update(['--add', '--remove', '--replace'], pathsWhere(false));
    const tree = await this.git.text([...OWN_INDEX, 'write-tree'], options);

    const files = due.flatMap(([path, { stats, isDeleted }]): [string, number][] =>
      !isDeleted && stats?.isFile() && stats.size <= MAX_UNTRACKED_BYTES ? [[path, stats.size]] : [],
    );
    const raws = await rawBlobs(this.git, tree, files);
    for (const path of gone) indexed.delete(path);
    for (const [path, difference] of due) indexed.set(path, { ...difference, raw: raws.get(path) });
    return tree;
  }

  private async save(metadata: FileMetadata): Promise<string | undefined> {
    if (metadata.modes.length + metadata.blobs.length === 0) return undefined;
    const text = JSON.stringify(metadata);
    const last =
      text === this.lastMetadata?.text ? this.lastMetadata : { text, id: await saveMetadata(this.git, metadata) };
    this.lastMetadata = last;
    return last.id;
  }
}
