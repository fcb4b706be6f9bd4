// Keeps an undo or a revert from taking out what other people's commits have brought into a worktree.
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import type { Checkout } from '../../git/checkout';
import { openConflicts } from '../../git/conflicts';
import { changedPaths } from '../../git/diff';
import { mergeTrees } from '../../git/merge';
import { emptyTree, forkPoint, resolve, treeOf } from '../../git/refs';
import type { RestorePlan } from '../../git/restore';
import type { Git } from '../../git/run';
import { targetOf } from '../worktrees/fork';
import type { Work } from '../worktrees/work';

/** The files in which `tree` does not have the change between two commits. */
async function lacking(git: Git, tree: string, from: string | undefined, to: string): Promise<Set<string>> {
  const merged = await mergeTrees(git, await (from ? treeOf(git, from) : emptyTree(git)), tree, await treeOf(git, to));
  return new Set([...merged.conflicts, ...(await changedPaths(git, tree, merged.tree))]);
}

/** The files that have a commit's change now, and would no longer. */
async function lostOf(git: Git, commit: string, { present, tree }: RestorePlan): Promise<Set<string>> {
  const parent = await resolve(git, `${commit}^`);
  return (await lacking(git, tree, parent, commit)).difference(await lacking(git, present.tree, parent, commit));
}

/** No consent gets past this. `heads` are the commits that the files stood on when the change to take back was made. */
export async function requireBaseSpared(
  { worktrees, sources }: Work,
  agent: Supervisor,
  checkout: Checkout,
  restore: RestorePlan,
  heads: string[] | undefined,
): Promise<void> {
  const { storeGit: git } = checkout;
  const { present, tree, clashes } = restore;
  const worktree = worktrees.around(agent.record.cwd);
  const base = worktree && (await sources.findBase(worktree, checkout.git));
  if (!worktree || !base || !heads) return;
  const merging = await checkout.mergeHeads();
  const fork = (await targetOf(git, worktree, ['HEAD', ...merging], base)).fork.commit;
  if (!fork) return;
  const commitsIn = async (...paths: string[]): Promise<string[]> => {
    const flags = ['--ignore-missing', '--full-history', '--no-merges'];
    const all = await git.lines(['--literal-pathspecs', 'rev-list', ...flags, fork, '--not', ...heads, '--', ...paths]);
    return all.filter((commit) => !worktree.landed?.includes(commit));
  };
  if ((await commitsIn()).length === 0) return;

  // A file that ends as the base has it loses nothing of the base's.
  const unlikeBase = new Set(await changedPaths(git, fork, tree));
  const atRisk = (await changedPaths(git, present.tree, tree)).filter((path) => unlikeBase.has(path));
  const commits = new Map<string, string[]>();
  for (const path of atRisk) commits.set(path, await commitsIn(path));
  const shared = atRisk.filter((path) => commits.get(path)?.length);
  if (shared.length === 0) return;

  // A conflict with no markers counts as resolved as soon as its file changes.
  const { open } = await openConflicts(checkout, { snapshot: present, head: 'HEAD', merging });
  const settled = open.flatMap(({ path, kind }) => (kind !== 'markers' && shared.includes(path) ? path : []));
  if (settled.length > 0)
    throw new MusterError(
      'dirty',
      `${agent.record.name} has a conflict with ${base.name} in ${listed(settled)}, and this would settle it with a version that neither side has. Take a side instead.`,
    );

  // A change that the agent and a colleague both made merges without a trace, so it does not clash.
  const doubtful = await lacking(git, tree, await forkPoint(git, fork, ...heads).catch(() => undefined), fork);
  let lost = new Set(clashes);
  for (const commit of new Set([...doubtful].flatMap((path) => commits.get(path) ?? [])))
    lost = lost.union(await lostOf(git, commit, restore));
  const takenOut = shared.filter((path) => lost.has(path));
  if (takenOut.length > 0)
    throw new MusterError(
      'dirty',
      `Changes from ${base.name} have come into ${listed(takenOut)} since, and this would take them out. Revert the agent's own lines in the review against ${base.name}.`,
    );
}
