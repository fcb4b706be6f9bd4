// Changes a checkout's files from one snapshot towards another. HEAD and the index are not touched.

import { chmod, readdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { decodePath } from '../platform/path-bytes';
import type { Checkout } from './checkout';
import { blobOf, changedEntries, type Entry, isAbsent, SUBMODULE } from './diff';
import { readMetadata } from './file-metadata';
import { OWN_INDEX } from './index-copy';
import { mergeForcibly } from './merge';
import { nulTerminated } from './run';
import { canHold, type Snapshot } from './snapshot';
import { treeWith, withIndex } from './trees';
import { foldersOf, pathIn, statIn } from './work-files';

/** File times are coarser than the clock. */
const CLOCK_SLACK_MS = 100;

export interface Change {
  from: Snapshot;
  to: Snapshot;
  /** Paths to leave as they are. */
  except?: string[];
  /** When `to` was taken, if the change goes back in time. */
  backTo?: number;
}

/** A change, merged with the files' present state. */
export interface RestorePlan extends Change {
  present: Snapshot;
  tree: string;
  /** The files whose edits since `from` conflict with the change. In `tree` the change wins, in those lines only. */
  clashes: string[];
}

export interface RestoreResult {
  files: string[];
  /** The paths left as they are, because no snapshot has their content: ignored or huge files, and submodules. */
  kept: string[];
  result: Snapshot;
}

const isInRealFolders = (root: string, path: string): boolean =>
  foldersOf(path).every((folder) => statIn(root, folder)?.isDirectory());

async function remove(root: string, path: string): Promise<void> {
  await rm(pathIn(root, path), { force: true });
  try {
    for (const folder of foldersOf(path)) await rmdir(pathIn(root, folder));
  } catch {
    // The folder is not empty.
  }
}

/** Whether writing a new file here would overwrite something. */
async function isInTheWay(root: string, path: string): Promise<boolean> {
  const there = statIn(root, path);
  if (there) return !there.isDirectory() || (await readdir(pathIn(root, path))).length > 0;
  return foldersOf(path).some((folder) => statIn(root, folder)?.isDirectory() === false);
}

/** Writes and deletes the entries, and returns the paths that it would not touch. */
async function write(
  { root, storeGit: git }: Checkout,
  entries: Entry[],
  spared: Set<string>,
  hasOwnBytes: (entry: Entry) => boolean = () => false,
): Promise<string[]> {
  const kept = new Set<string>();
  const written: Entry[] = [];
  for (const { path, mode, oldMode } of entries)
    if (mode === SUBMODULE || oldMode === SUBMODULE || (isAbsent(mode) && spared.has(path))) kept.add(path);
    else if (isAbsent(mode)) await remove(root, path);
  for (const entry of entries)
    if (isAbsent(entry.mode) || kept.has(entry.path)) continue;
    else if (isAbsent(entry.oldMode) && (await isInTheWay(root, entry.path))) kept.add(entry.path);
    else written.push(entry);
  // Git LFS may have pruned the content of a file that was never committed. Its saved bytes are written next.
  for (const [skipsLfs, group] of Map.groupBy(written, hasOwnBytes))
    await withIndex(git, undefined, group, (index) =>
      git.run([...OWN_INDEX, 'checkout-index', '-a', '-f'], {
        env: { ...index.env, GIT_LFS_SKIP_DOWNLOAD_ERRORS: '1', ...(skipsLfs && { GIT_LFS_SKIP_SMUDGE: '1' }) },
      }),
    );
  return [...kept];
}

/** The files to delete that are older than `since` and return under no other name. They were moved in, and have no other copy. */
function movedInFiles(root: string, entries: Entry[], since = 0): string[] {
  const returning = new Set(entries.map(({ id }) => id));
  return entries.flatMap(({ path, mode, oldId }) => {
    const stats = since && isAbsent(mode) && !returning.has(oldId) ? statIn(root, path) : undefined;
    return stats?.birthtimeMs && Math.max(stats.birthtimeMs, stats.mtimeMs) < since - CLOCK_SLACK_MS ? path : [];
  });
}

/** Adds the ignored files that stand where `to` has a file, so that they are merged and saved like any other. */
async function withFilesInTheWay(checkout: Checkout, present: Snapshot, to: Snapshot): Promise<Snapshot> {
  const { storeGit: git, root } = checkout;
  const paths = (await changedEntries(git, present.tree, to.tree)).flatMap(({ path, oldMode }) => {
    const stats = isAbsent(oldMode) ? statIn(root, path) : undefined;
    return stats && canHold(root, path, stats) && isInRealFolders(root, path) ? path : [];
  });
  if (paths.length === 0) return present;
  const tree = await withIndex(git, present.tree, [], async (index) => {
    await git.run([...OWN_INDEX, 'update-index', '--add', '-z', '--stdin'], { ...index, input: nulTerminated(paths) });
    return git.text([...OWN_INDEX, 'write-tree'], index);
  });
  return { ...present, tree };
}

/** A file that `to` lacks only because it was ignored or left out then is not new, so it is not deleted. */
async function writeAll(
  checkout: Checkout,
  entries: Entry[],
  { to, backTo }: Change,
  metadata: MetadataChanges,
): Promise<string[]> {
  const isRule = ({ path }: Entry): boolean => posix.basename(path) === '.gitignore';
  const kept = await write(checkout, entries.filter(isRule), new Set());
  const deleted = entries.flatMap(({ path, mode }) => (isAbsent(mode) ? path : []));
  const options = {
    input: nulTerminated(deleted.map((path) => `./${path}`)),
    encoding: 'latin1',
    expect: [1],
  } as const;
  const ignored =
    deleted.length > 0 ? await checkout.git.fields(['check-ignore', '-z', '--stdin'], { ...options, expect: [1] }) : [];
  const wasLeftOut = (path: string): boolean =>
    to.leftOut?.some((left) => (left.endsWith('/') ? decodePath(path).startsWith(left) : decodePath(path) === left)) ??
    false;
  const spared = new Set([
    ...ignored.map((path) => path.slice(2)),
    ...deleted.filter(wasLeftOut),
    ...movedInFiles(checkout.root, entries, backTo),
  ]);
  return [
    ...kept,
    ...(await write(
      checkout,
      entries.filter((entry) => !isRule(entry)),
      spared,
      ({ path }) => metadata.get(path)?.blob !== undefined,
    )),
  ];
}

/** By path, the permissions and raw bytes that a file needs beyond what git writes, and whether they change. */
type MetadataChanges = Map<string, { mode?: number; blob?: string; hasOtherBytes: boolean; hasOtherMode: boolean }>;

async function metadataChanges({ storeGit: git }: Checkout, plan: RestorePlan): Promise<MetadataChanges> {
  const { from, to, present, tree, except = [] } = plan;
  const changes: MetadataChanges = new Map();
  if (!from.metadata && !to.metadata && !present.metadata) return changes;
  const [was, wanted, now] = await Promise.all([
    readMetadata(git, from.metadata),
    readMetadata(git, to.metadata),
    readMetadata(git, present.metadata),
  ]);
  const merged = new Set((await changedEntries(git, tree, to.tree)).map(({ path }) => path));
  // What the user has changed since stays.
  const pick = <Value>(old?: Value, target?: Value, own?: Value): Value | undefined => (own === old ? target : own);
  const rewritten = new Set((await changedEntries(git, present.tree, tree)).map(({ path }) => path));
  for (const path of new Set([was, wanted, now].flatMap(({ modes, blobs }) => [...modes.keys(), ...blobs.keys()]))) {
    if (except.includes(decodePath(path))) continue;
    const mode = pick(was.modes.get(path), wanted.modes.get(path), now.modes.get(path));
    const [old, target, own] = [was, wanted, now].map(({ blobs }) => blobs.get(path));
    // Saved bytes are one version of the whole file, so they fit only where that version is the result.
    const blob = merged.has(path) ? undefined : rewritten.has(path) ? target : pick(old, target, own);
    changes.set(path, {
      mode,
      blob,
      hasOtherBytes: !merged.has(path) && blob !== own,
      hasOtherMode: mode !== now.modes.get(path),
    });
  }
  return changes;
}

/** Gives files the raw bytes and permissions that git does not record. Returns the files that changed only in those. */
async function writeMetadata(
  { storeGit: git, root }: Checkout,
  changes: MetadataChanges,
  tree: string,
  written: Set<string>,
): Promise<string[]> {
  const touched: string[] = [];
  for (const [path, { mode, blob, hasOtherBytes, hasOtherMode }] of changes) {
    const isWritten = written.has(path);
    if (!isWritten && !hasOtherBytes && !hasOtherMode) continue;
    const stats = statIn(root, path);
    if (!stats?.isFile() || !isInRealFolders(root, path)) continue;
    if (blob && (isWritten || hasOtherBytes)) await writeFile(pathIn(root, path), await blobOf(git, blob), 'latin1');
    else if (!isWritten && hasOtherBytes) {
      const { stdout } = await git.run(['cat-file', '--filters', `${tree}:${decodePath(path)}`], {
        encoding: 'latin1',
      });
      await writeFile(pathIn(root, path), stdout, 'latin1');
    }
    await chmod(pathIn(root, path), mode ?? (stats.mode & 0o100 ? 0o777 : 0o666) & ~process.umask());
    if (!isWritten) touched.push(path);
  }
  return touched;
}

/** The submodules whose own files differ between two snapshots. */
export function changedSubmodules(from: Snapshot, to: Snapshot): string[] {
  const [before, after] = [from, to].map(({ submodules = [] }) => new Map(submodules.map((sub) => [sub.path, sub.to])));
  const paths = new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])]);
  return [...paths].filter((path) => before?.get(path) !== after?.get(path));
}

/** Keeps the edits made since `from`, except those that conflict. No file is touched. */
export async function planRestore(checkout: Checkout, change: Change): Promise<RestorePlan> {
  const { storeGit: git } = checkout;
  const { from, to, except = [] } = change;
  const present = await withFilesInTheWay(checkout, await checkout.snapshot(), to);
  const merged = await mergeForcibly(git, { base: from.tree, ours: present.tree, theirs: to.tree });
  const undone = except.length > 0 ? await changedEntries(git, merged.tree, present.tree) : [];
  const left = undone.filter(({ path }) => except.includes(decodePath(path)));
  return {
    ...change,
    present,
    tree: await treeWith(git, merged.tree, left),
    clashes: merged.conflicts.filter((path) => !except.includes(path)),
  };
}

export async function applyRestore(checkout: Checkout, plan: RestorePlan): Promise<RestoreResult> {
  const { from, to, present, tree } = plan;
  const entries = await changedEntries(checkout.storeGit, present.tree, tree);
  const metadata = await metadataChanges(checkout, plan);
  const { files, kept } = await checkout.write(async () => {
    const spared = await writeAll(checkout, entries, plan, metadata);
    const written = new Set(entries.map(({ path }) => path)).difference(new Set(spared));
    return { files: [...written, ...(await writeMetadata(checkout, metadata, tree, written))], kept: spared };
  });
  return {
    files: files.map(decodePath),
    kept: [...new Set([...kept.map(decodePath), ...changedSubmodules(from, to)])],
    result: await checkout.snapshot(),
  };
}
