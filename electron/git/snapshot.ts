import { accessSync, constants, type Stats } from 'node:fs';
import { pathIn } from './work-files';

/** Larger untracked files are data, which would stay in the store for as long as their checkpoint. */
export const MAX_UNTRACKED_BYTES = 50_000_000;

/** A submodule with uncommitted changes: the tree of the commit that is recorded for it, and that of its files. */
export interface SubmoduleChange {
  path: string;
  from: string;
  to: string;
}

/** A working tree at one moment, with its untracked files and without its ignored ones. Its JSON is a stored format. */
export interface Snapshot {
  /** As git would commit it. */
  tree: string;
  /** The tree that holds its `FileMetadata`, if it has any. */
  metadata?: string;
  /** Untracked paths that it does not hold: huge, unreadable and private files, and repositories. */
  leftOut?: string[];
  /** Edited files that are marked `skip-worktree` or `assume-unchanged`, and private ones that are staged. A commit must not hold them. */
  excludedEdits?: string[];
  submodules?: SubmoduleChange[];
  /** Large files whose latest edits it does not hold, because it was taken with `skipsLargeFiles`. */
  deferred?: string[];
}

export const objectsOf = (snapshot?: Snapshot): string[] =>
  [snapshot?.tree, snapshot?.metadata, ...(snapshot?.submodules ?? []).map(({ from, to }) => [from, to])].flatMap(
    (id) => id ?? [],
  );

export const isSameSnapshot = (a: Snapshot, b: Snapshot): boolean => objectsOf(a).join() === objectsOf(b).join();

export function canHold(root: string, path: string, stats: Stats): boolean {
  if (stats.isSymbolicLink()) return true;
  try {
    accessSync(pathIn(root, path), constants.R_OK);
    return stats.isFile() && stats.size <= MAX_UNTRACKED_BYTES;
  } catch {
    return false;
  }
}
