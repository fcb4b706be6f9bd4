// Separates what a turn changed from what else happened to the files meanwhile.

import type { Checkout } from '../../git/checkout';
import { changedEntries } from '../../git/diff';
import { withoutRawBytes } from '../../git/file-metadata';
import { interleaveTrees } from '../../git/interleave';
import { mergeTrees, resolveConflictsFrom } from '../../git/merge';
import { incomingMoves } from '../../git/reflog';
import { treeOf } from '../../git/refs';
import { changedSubmodules } from '../../git/restore';
import type { Git } from '../../git/run';
import type { Snapshot } from '../../git/snapshot';
import { statAll } from '../../git/work-files';
import { encodePath } from '../../platform/path-bytes';
import { withSubmodules } from '../worktrees/comparison';
import { type MergeBase, mergeBaseOf } from '../worktrees/merge-base';
import type { IdleSnapshot } from './checkpoint';

/** A change between two trees that came into the files from other people's commits. */
export type IncomingChange = [from: string, to: string];

/** In a worktree: what the base's commits brought, whoever merged, rebased or pulled them. */
export const incomingFromBase = (from: MergeBase, to: MergeBase): IncomingChange[] =>
  from.commit && to.commit && from.tree !== to.tree ? [[from.tree, to.tree]] : [];

/** In place, where the agent commits on the base itself: what merges, pulls, rebases and switches brought. */
export async function incomingFromReflog(
  git: Git,
  { heads = [], at }: IdleSnapshot,
  after: string[],
): Promise<IncomingChange[]> {
  const [start] = heads;
  const moves = start && start !== after[0] ? await incomingMoves(git, start, at) : [];
  const [head = '', merging] = after;
  const mergeBase = merging && !heads.includes(merging) ? (await mergeBaseOf(git, [head], merging)).commit : undefined;
  if (mergeBase && merging) moves.push([mergeBase, merging]);
  return Promise.all(
    moves.map(async ([from, to]): Promise<IncomingChange> => [await treeOf(git, from), await treeOf(git, to)]),
  );
}

/** The tree as it would be with the incoming changes in it already. A file in which they conflict is taken from `fallback`. */
export async function withIncoming(
  git: Git,
  tree: string,
  incoming: IncomingChange[],
  fallback: string,
): Promise<string> {
  let result = tree;
  for (const [from, to] of incoming)
    result = await resolveConflictsFrom(git, await mergeTrees(git, from, result, to), fallback);
  return result;
}

export async function snapshotWith(git: Git, snapshot: Snapshot, tree: string): Promise<Snapshot> {
  if (tree === snapshot.tree) return snapshot;
  const paths = (await changedEntries(git, snapshot.tree, tree)).map(({ path }) => path);
  return { ...snapshot, tree, metadata: await withoutRawBytes(git, snapshot.metadata, paths) };
}

/** Adds the edits made between turns to the baseline, so that they are never shown as the agent's. */
export const withEditsBetween = (git: Git, baseline: string, from: string, to: string): Promise<string> =>
  interleaveTrees(git, from, baseline, to);

/** The trees that show a turn in a review, with what it changed inside submodules. */
export function shownTrees(git: Git, before: Snapshot, after: Snapshot): Promise<[string, string]> {
  const changed = changedSubmodules(before, after);
  const submodules = (after.submodules ?? []).flatMap((now) => {
    const earlier = before.submodules?.find(({ path }) => path === now.path);
    return changed.includes(now.path) ? { ...now, from: earlier?.to ?? now.from } : [];
  });
  return Promise.all([
    withSubmodules(git, before.tree, 'from', submodules),
    withSubmodules(git, after.tree, 'to', submodules),
  ]);
}

/** The files that were written after the turn ended. The snapshot came later, so it may hold edits of the user's. */
export async function writtenAfter({ root }: Checkout, paths: string[], endedAt: number): Promise<string[]> {
  const found = await statAll(root, paths.map(encodePath));
  return paths.filter((path) => Math.floor(found.get(encodePath(path))?.ctimeMs ?? 0) > endedAt);
}
