// Changes a checkout's files from one snapshot towards another, and nothing else of it.
import { chmod, readdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { MusterError } from '../../../shared/errors';
import { listed } from '../../../shared/text';
import type { Checkout } from './checkout';
import { changedEntries, type Entry, isAbsent, SUBMODULE } from './diff';
import { mergeTrees } from './merge';
import { readQuirks } from './quirks';
import { nulTerminated, readable } from './run';
import { foldersOf, OWN_INDEX, pathIn, statIn } from './seed';
import { canHold, type Snapshot } from './snapshot';

/** File times are coarser than the clock. */
const CLOCK_SLACK_MS = 100;

export interface Change {
  from: Snapshot;
  to: Snapshot;
  /** Where the files have been edited since `from` in a way that clashes, `to` wins. */
  force?: boolean;
  /** When `to` was taken, if the change goes back in time. */
  backTo?: number;
  /** Called with the present state before any file is touched. */
  save?(present: Snapshot): Promise<void>;
}

export interface Restored {
  files: string[];
  /** Left as they are, because no snapshot holds what is there: ignored or huge files, and submodules. */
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
    // It is not empty.
  }
}

/** Whether writing a new file here would take the place of something. */
async function isInTheWay(root: string, path: string): Promise<boolean> {
  const there = statIn(root, path);
  if (there) return !there.isDirectory() || (await readdir(pathIn(root, path))).length > 0;
  return foldersOf(path).some((folder) => statIn(root, folder)?.isDirectory() === false);
}

/** Writes and deletes the entries, and returns the paths that it would not touch. */
async function write(checkout: Checkout, entries: Entry[], spared: Set<string>): Promise<string[]> {
  const { root, git } = checkout;
  const kept = new Set<string>();
  const written: Entry[] = [];
  for (const { path, mode, oldMode } of entries)
    if (mode === SUBMODULE || oldMode === SUBMODULE || (isAbsent(mode) && spared.has(path))) kept.add(path);
    else if (isAbsent(mode)) await remove(root, path);
  for (const entry of entries)
    if (isAbsent(entry.mode) || kept.has(entry.path)) continue;
    else if (isAbsent(entry.oldMode) && (await isInTheWay(root, entry.path))) kept.add(entry.path);
    else written.push(entry);
  if (written.length > 0)
    await checkout.withIndex(undefined, written, (index) =>
      git.run([...OWN_INDEX, 'checkout-index', '-a', '-f'], index),
    );
  return [...kept];
}

/** The files to delete that are older than `since` and come back under no other name: no snapshot has their origin. */
function movedIn(root: string, entries: Entry[], since = 0): string[] {
  const returning = new Set(entries.map(({ id }) => id));
  return entries.flatMap(({ path, mode, oldId }) => {
    const stats = since && isAbsent(mode) && !returning.has(oldId) ? statIn(root, path) : undefined;
    return stats?.birthtimeMs && Math.max(stats.birthtimeMs, stats.mtimeMs) < since - CLOCK_SLACK_MS ? path : [];
  });
}

/** Adds the ignored files that stand where `to` has a file, so that they are merged and saved like any other. */
async function withFilesInTheWay(checkout: Checkout, present: Snapshot, to: Snapshot): Promise<Snapshot> {
  const { git, root } = checkout;
  const paths = (await changedEntries(git, present.tree, to.tree)).flatMap(({ path, oldMode }) => {
    const stats = isAbsent(oldMode) ? statIn(root, path) : undefined;
    return stats && canHold(root, path, stats) && isInRealFolders(root, path) ? path : [];
  });
  if (paths.length === 0) return present;
  const tree = await checkout.withIndex(present.tree, [], async (index) => {
    await git.run([...OWN_INDEX, 'update-index', '--add', '-z', '--stdin'], { ...index, input: nulTerminated(paths) });
    return git.text([...OWN_INDEX, 'write-tree'], index);
  });
  return { ...present, tree };
}

/** A file that `to` lacks only because it was ignored or left out then has not been made since, so it stays. */
async function writeAll(checkout: Checkout, entries: Entry[], { to, backTo }: Change): Promise<string[]> {
  const isRule = ({ path }: Entry): boolean => posix.basename(path) === '.gitignore';
  const kept = await write(checkout, entries.filter(isRule), new Set());
  const deleted = entries.flatMap(({ path, mode }) => (isAbsent(mode) ? path : []));
  const asking = { input: nulTerminated(deleted.map((path) => `./${path}`)), encoding: 'latin1', expect: [1] } as const;
  const ignored =
    deleted.length > 0 ? await checkout.git.fields(['check-ignore', '-z', '--stdin'], { ...asking, expect: [1] }) : [];
  const wasLeftOut = (path: string): boolean =>
    to.leftOut?.some((left) => (left.endsWith('/') ? readable(path).startsWith(left) : readable(path) === left)) ??
    false;
  const spared = new Set([
    ...ignored.map((path) => path.slice(2)),
    ...deleted.filter(wasLeftOut),
    ...movedIn(checkout.root, entries, backTo),
  ]);
  return [
    ...kept,
    ...(await write(
      checkout,
      entries.filter((entry) => !isRule(entry)),
      spared,
    )),
  ];
}

/** Gives files the bytes and permissions that git does not hold. Returns those that differ in nothing else. */
async function restoreQuirks(
  checkout: Checkout,
  { from, to }: Change,
  present: Snapshot,
  tree: string,
  written: Set<string>,
): Promise<string[]> {
  const { git, root } = checkout;
  if (!from.quirks && !to.quirks && !present.quirks) return [];
  const [was, wanted, now] = await Promise.all([
    readQuirks(git, from.quirks),
    readQuirks(git, to.quirks),
    readQuirks(git, present.quirks),
  ]);
  const merged = new Set((await changedEntries(git, tree, to.tree)).map(({ path }) => path));
  const paths = new Set([was, wanted, now].flatMap(({ modes, blobs }) => [...modes.keys(), ...blobs.keys()]));
  const touched: string[] = [];
  for (const path of paths) {
    const isWritten = written.has(path);
    // What the person has changed since stays.
    const pick = <Value>(old?: Value, aim?: Value, own?: Value): Value | undefined => (own === old ? aim : own);
    const mode = pick(was.modes.get(path), wanted.modes.get(path), now.modes.get(path));
    const blob = merged.has(path) ? undefined : pick(was.blobs.get(path), wanted.blobs.get(path), now.blobs.get(path));
    const hasOtherBytes = !merged.has(path) && blob !== now.blobs.get(path);
    if (!isWritten && !hasOtherBytes && mode === now.modes.get(path)) continue;
    const stats = statIn(root, path);
    if (!stats?.isFile() || !isInRealFolders(root, path)) continue;
    if (isWritten ? blob : hasOtherBytes) {
      const source = blob ? ['blob', blob] : ['--filters', `${tree}:${readable(path)}`];
      await writeFile(
        pathIn(root, path),
        (await git.run(['cat-file', ...source], { encoding: 'latin1' })).stdout,
        'latin1',
      );
    }
    await chmod(pathIn(root, path), mode ?? (stats.mode & 0o100 ? 0o777 : 0o666) & ~process.umask());
    if (!isWritten) touched.push(path);
  }
  return touched;
}

/** For use inside the checkout's `inTurn`. Edits made since `from` are kept, and a clash changes nothing. */
export async function restore(checkout: Checkout, change: Change): Promise<Restored> {
  const { git, camera } = checkout;
  const { from, to } = change;
  const present = await withFilesInTheWay(checkout, await camera.take(), to);
  let { tree, conflicts } = await mergeTrees(git, from.tree, present.tree, to.tree);
  if (conflicts.length > 0 && !change.force)
    throw new MusterError(
      'conflict',
      `Edits made since then clash with this, in ${listed(conflicts)}. Nothing was changed.`,
    );
  if (conflicts.length > 0) {
    const clashes = ({ path }: Entry): boolean =>
      conflicts.some(
        (conflict) => `${readable(path)}/`.startsWith(`${conflict}/`) || readable(path).startsWith(`${conflict}~`),
      );
    tree = await checkout.treeWith(tree, (await changedEntries(git, tree, to.tree)).filter(clashes));
  }

  await change.save?.(present);
  const entries = await changedEntries(git, present.tree, tree);
  const kept = await writeAll(checkout, entries, change);
  const written = new Set(entries.map(({ path }) => path)).difference(new Set(kept));
  const touched = await restoreQuirks(checkout, change, present, tree, written);
  return { files: [...written, ...touched].map(readable), kept: kept.map(readable), result: await camera.take() };
}
