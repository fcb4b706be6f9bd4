// Works out which trees an agent's changes lie between.
import { type CheckoutState, parentsOf } from '../../git/checkout';
import { changedEntries } from '../../git/diff';
import { mergeTrees, temporaryCommit } from '../../git/merge';
import { treeOf } from '../../git/refs';
import { decodePath, type Git } from '../../git/run';
import type { SubmoduleChange } from '../../git/snapshot';
import { treeWith, withSubtrees } from '../../git/trees';
import { mergeWithBase, type Target } from './fork';

/** What a commit of the files would hold: not the edits that git has been told to overlook. */
export async function committable(git: Git, { snapshot, head }: CheckoutState): Promise<string> {
  const { tree, overlooked } = snapshot;
  if (!overlooked || !head) return tree;
  const back = await changedEntries(git, tree, head);
  return treeWith(
    git,
    tree,
    back.filter(({ path }) => overlooked.includes(decodePath(path))),
  );
}

/** A tree as a review shows it, with one side of the submodules' own changes in it. */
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
 * The tree that a branch's changes count from. That is the fork's, but for changes that the base has got another way,
 * such as a squash: those would not land, so they do not show.
 */
export async function unlandedFrom(git: Git, state: CheckoutState, tree: string, target: Target): Promise<string> {
  const { fork, tip: baseTip } = target;
  if ((fork.behind === 0 && !fork.stray) || fork.tree === tree) return fork.tree;
  const [own, theirs] = await Promise.all([
    changedEntries(git, fork.tree, tree),
    changedEntries(git, fork.tree, baseTip),
  ]);
  const onBase = new Map(theirs.map((entry) => [entry.path, entry]));
  const shared = own.filter(({ path }) => onBase.has(path));
  const identical = shared.filter(
    ({ path, id, mode }) => onBase.get(path)?.id === id && onBase.get(path)?.mode === mode,
  );
  if (identical.length < shared.length) {
    const landed = await mergeWithBase(git, await temporaryCommit(git, tree, parentsOf(state)), target);
    const without =
      landed.conflicts.length === 0 && (await mergeTrees(git, landed.tree, tree, await treeOf(git, baseTip)));
    if (without && without.conflicts.length === 0) {
      const paths = new Set(shared.map(({ path }) => path));
      const entries = await changedEntries(git, fork.tree, without.tree);
      return treeWith(
        git,
        fork.tree,
        entries.filter(({ path }) => paths.has(path)),
      );
    }
  }
  return treeWith(git, fork.tree, identical);
}
