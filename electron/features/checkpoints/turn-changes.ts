// Separates what a turn changed from what else happened to the files meanwhile.
import type { Checkout } from '../../git/checkout';
import { changedEntries } from '../../git/diff';
import { withoutRawBytes } from '../../git/file-metadata';
import { interleaveTrees } from '../../git/interleave';
import { mergeTrees, resolveConflictsFrom } from '../../git/merge';
import { incomingMoves } from '../../git/reflog';
import { treeOf } from '../../git/refs';
import { changedSubmodules } from '../../git/restore';
import { encodePath, type Git } from '../../git/run';
import type { Snapshot } from '../../git/snapshot';
import { statAll } from '../../git/work-files';
import { withSubmodules } from '../worktrees/comparison';
import { type Fork, forkOf } from '../worktrees/fork';
import type { Moment } from './checkpoint';

/** A change between two trees that came into the files from other people's commits. */
export type Intake = [from: string, to: string];

/** In a worktree: what the base's commits brought, whoever merged, rebased or pulled them. */
export const intakesFromBase = (from: Fork, to: Fork): Intake[] =>
  from.commit && to.commit && from.tree !== to.tree ? [[from.tree, to.tree]] : [];

/** In place, where the agent commits on the base itself: what merges, pulls, rebases and switches brought. */
export async function intakesFromMoves(git: Git, { heads = [], at }: Moment, after: string[]): Promise<Intake[]> {
  const [start] = heads;
  const moves = start && start !== after[0] ? await incomingMoves(git, start, at) : [];
  const [head = '', merging] = after;
  const fork = merging && !heads.includes(merging) ? (await forkOf(git, [head], merging)).commit : undefined;
  if (fork && merging) moves.push([fork, merging]);
  return Promise.all(
    moves.map(async ([from, to]): Promise<Intake> => [await treeOf(git, from), await treeOf(git, to)]),
  );
}

/** The tree as it would be with the intakes in it already. A file in which they clash is taken from `fallback`. */
export async function withIntakes(git: Git, tree: string, intakes: Intake[], fallback: string): Promise<string> {
  let result = tree;
  for (const [from, to] of intakes)
    result = await resolveConflictsFrom(git, await mergeTrees(git, from, result, to), fallback);
  return result;
}

export async function snapshotWith(git: Git, snapshot: Snapshot, tree: string): Promise<Snapshot> {
  if (tree === snapshot.tree) return snapshot;
  const paths = (await changedEntries(git, snapshot.tree, tree)).map(({ path }) => path);
  return { ...snapshot, tree, quirks: await withoutRawBytes(git, snapshot.quirks, paths) };
}

/** The baseline with the edits made between turns, so that no line of those is ever shown as the agent's. */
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

/** Those of the files that were written after a turn had ended, and so maybe before they were read. */
export async function writtenAfter({ root }: Checkout, paths: string[], endedAt: number): Promise<string[]> {
  const found = await statAll(root, paths.map(encodePath));
  return paths.filter((path) => Math.floor(found.get(encodePath(path))?.ctimeMs ?? 0) > endedAt);
}
