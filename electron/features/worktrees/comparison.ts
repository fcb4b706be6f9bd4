// Works out the two trees between which an agent's changes are shown.

import { type CheckoutState, parentsOf } from '../../git/checkout';
import { changedEntries } from '../../git/diff';
import { mergeTrees, temporaryCommit } from '../../git/merge';
import { treeOf } from '../../git/refs';
import type { Git } from '../../git/run';
import type { SubmoduleChange } from '../../git/snapshot';
import { treeWith, withSubtrees } from '../../git/trees';
import { decodePath } from '../../platform/path-bytes';
import { mergeWithBase, type Target } from './merge-base';

/** The tree that a commit would have. It lacks the edits to files marked `skip-worktree` or `assume-unchanged`. */
export async function committableTree(git: Git, { snapshot, head }: CheckoutState): Promise<string> {
  const { tree, excludedEdits } = snapshot;
  if (!excludedEdits || !head) return tree;
  const asInHead = await changedEntries(git, tree, head);
  return treeWith(
    git,
    tree,
    asInHead.filter(({ path }) => excludedEdits.includes(decodePath(path))),
  );
}

/** A tree as a review shows it, with one side of each submodule's uncommitted changes in it. */
export const withSubmodules = (
  git: Git,
  tree: string,
  side: 'from' | 'to',
  submodules: SubmoduleChange[] = [],
): Promise<string> =>
  withSubtrees(
    git,
    tree,
    submodules.map((submodule) => [submodule.path, submodule[side]]),
  );

/**
 * The tree that a branch is compared with: its merge base, plus those of its changes that the base has got some other
 * way, such as by a squash. Those would not land, so they are not shown.
 */
export async function comparisonTree(git: Git, state: CheckoutState, tree: string, target: Target): Promise<string> {
  const { mergeBase, tip: baseTip } = target;
  if ((mergeBase.behind === 0 && !mergeBase.strayTips) || mergeBase.tree === tree) return mergeBase.tree;
  const [own, theirs] = await Promise.all([
    changedEntries(git, mergeBase.tree, tree),
    changedEntries(git, mergeBase.tree, baseTip),
  ]);
  const onBase = new Map(theirs.map((entry) => [entry.path, entry]));
  const shared = own.filter(({ path }) => onBase.has(path));
  const identical = shared.filter(
    ({ path, id, mode }) => onBase.get(path)?.id === id && onBase.get(path)?.mode === mode,
  );
  if (identical.length < shared.length) {
    const landed = await mergeWithBase(git, await temporaryCommit(git, tree, parentsOf(state)), target);
    const withoutUnlanded =
      landed.conflicts.length === 0 && (await mergeTrees(git, landed.tree, tree, await treeOf(git, baseTip)));
    if (withoutUnlanded && withoutUnlanded.conflicts.length === 0) {
      const paths = new Set(shared.map(({ path }) => path));
      const entries = await changedEntries(git, mergeBase.tree, withoutUnlanded.tree);
      return treeWith(
        git,
        mergeBase.tree,
        entries.filter(({ path }) => paths.has(path)),
      );
    }
  }
  return treeWith(git, mergeBase.tree, identical);
}
