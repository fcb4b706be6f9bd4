// Keeps an undo or a revert from taking out what the base's commits have brought into a worktree.
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Checkout } from '../../git/checkout';
import { openConflicts } from '../../git/conflicts';
import { changedPaths } from '../../git/diff';
import { mergeTrees } from '../../git/merge';
import { emptyTree, forkPoint, resolve, treeOf } from '../../git/refs';
import type { RestorePlan } from '../../git/restore';
import type { Git } from '../../git/run';
import { findBase } from '../worktrees/base-branches';
import { targetOf } from '../worktrees/merge-base';
import type { WorkingCopy } from '../worktrees/working-copy';

/** The files in which `tree` lacks the change between two commits. */
async function filesLacking(git: Git, tree: string, from: string | undefined, to: string): Promise<Set<string>> {
  const merged = await mergeTrees(git, await (from ? treeOf(git, from) : emptyTree(git)), tree, await treeOf(git, to));
  return new Set([...merged.conflicts, ...(await changedPaths(git, tree, merged.tree))]);
}

/** The files that have a commit's change, and would lose it in the restore. */
async function filesLosing(git: Git, commit: string, { present, tree }: RestorePlan): Promise<Set<string>> {
  const parent = await resolve(git, `${commit}^`);
  return (await filesLacking(git, tree, parent, commit)).difference(
    await filesLacking(git, present.tree, parent, commit),
  );
}

/** No flag overrides this. `heads` are HEAD and any merge heads from when the change to take back was made. */
export async function requireBaseKept(
  copy: WorkingCopy,
  checkout: Checkout,
  restore: RestorePlan,
  heads: string[] | undefined,
): Promise<void> {
  const { storeGit: git } = checkout;
  const { present, tree, clashes } = restore;
  const { worktree } = copy;
  const base = worktree && (await findBase(worktree, checkout.git));
  if (!worktree || !base || !heads) return;
  const merging = await checkout.mergeHeads();
  const mergeBase = (await targetOf(git, worktree, ['HEAD', ...merging], base)).mergeBase.commit;
  if (!mergeBase) return;
  const newCommitsIn = async (...paths: string[]): Promise<string[]> => {
    const revList = ['--literal-pathspecs', 'rev-list', '--ignore-missing', '--full-history', '--no-merges'];
    const all = await git.lines([...revList, mergeBase, '--not', ...heads, '--', ...paths]);
    return all.filter((commit) => !worktree.landed?.includes(commit));
  };
  if ((await newCommitsIn()).length === 0) return;

  // A file that ends up as the base has it loses none of the base's changes.
  const unlikeBase = new Set(await changedPaths(git, mergeBase, tree));
  const atRisk = (await changedPaths(git, present.tree, tree)).filter((path) => unlikeBase.has(path));
  const commits = new Map<string, string[]>();
  for (const path of atRisk) commits.set(path, await newCommitsIn(path));
  const shared = atRisk.filter((path) => commits.get(path)?.length);
  if (shared.length === 0) return;

  // A conflict with no markers counts as resolved as soon as its file changes.
  const { open } = await openConflicts(checkout, { snapshot: present, head: 'HEAD', merging });
  const resolved = open.flatMap(({ path, kind }) => (kind !== 'markers' && shared.includes(path) ? path : []));
  if (resolved.length > 0)
    throw new MusterError(
      'dirty',
      `${copy.name} has a conflict with ${base.name} in ${listed(resolved)}, and this would resolve it with a version that neither side has. Take a side instead.`,
    );

  // A change that both the agent and the base made merges cleanly, so it is not among the clashes.
  const suspect = await filesLacking(
    git,
    tree,
    await forkPoint(git, mergeBase, ...heads).catch(() => undefined),
    mergeBase,
  );
  let lost = new Set(clashes);
  for (const commit of new Set([...suspect].flatMap((path) => commits.get(path) ?? [])))
    lost = lost.union(await filesLosing(git, commit, restore));
  const takenOut = shared.filter((path) => lost.has(path));
  if (takenOut.length > 0)
    throw new MusterError(
      'dirty',
      `Changes from ${base.name} have come into ${listed(takenOut)} since, and this would take them out. Revert the agent's own lines in the review against ${base.name}.`,
    );
}
