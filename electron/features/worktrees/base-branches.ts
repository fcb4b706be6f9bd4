// Finds the branch that a worktree lands on. It asks git each time, because users rename and delete branches.
import { MusterError } from '../../../shared/contract/errors';
import { type Branch, findBranch, listBranches, renamedTo, resolve } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Git } from '../../git/run';
import { type MergeBase, mergeBaseOf, targetOf } from './merge-base';
import type { WorkingCopy } from './working-copy';
import type { Worktree } from './worktree';

/** If the git folder is separate, as a submodule's is, git reports that folder as the main checkout. */
const withRealCheckout = ({ commonDir, source }: Worktree, branch: Branch): Branch =>
  branch.checkout && branch.checkout === commonDir ? { ...branch, checkout: source } : branch;

/** Follows a rename. Undefined if the worktree has no base, or that branch is gone. */
export async function findBase(worktree: Worktree, git: Git): Promise<Branch | undefined> {
  if (!worktree.base) return undefined;
  const [branch] = await listBranches(git, worktree.base);
  // A remote still has the old name after a rename.
  const name = branch?.local ? undefined : await renamedTo(git, worktree.base);
  if (!name) return branch && withRealCheckout(worktree, branch);
  worktree.update({ base: name });
  return findBranchFor(worktree, git, name);
}

export async function findBranchFor(worktree: Worktree, git: Git, name: string): Promise<Branch> {
  return withRealCheckout(worktree, await findBranch(git, name));
}

/** The branch `onto`, or else the agent's base. */
export async function requireBase(copy: WorkingCopy, git: Git, onto: string | undefined): Promise<Branch> {
  const worktree = copy.requireWorktree();
  const base =
    onto && onto !== worktree.base ? await findBranchFor(worktree, git, onto) : await findBase(worktree, git);
  if (base?.checkout === worktree.path) throw new MusterError('invalid', `${copy.name} works on ${base.name} itself.`);
  if (base) return base;
  const cause = worktree.base ? `Its base, ${worktree.base}, no longer exists` : 'It started from a detached HEAD';
  throw new MusterError(worktree.base ? 'no-base' : 'invalid', `${copy.name} needs a branch to land on. ${cause}.`);
}

/** The merge base of `heads` and the base. If the base is gone, its last known commit stands in for it. */
export async function findMergeBase(
  worktree: Worktree,
  { git, storeGit }: Repository,
  heads: string[],
): Promise<MergeBase> {
  const base = await findBase(worktree, git);
  return base
    ? (await targetOf(storeGit, worktree, heads, base)).mergeBase
    : mergeBaseOf(storeGit, heads, worktree.mergeBase);
}

/** If the worktree's own branch has been renamed or deleted, the one that is checked out takes its place. */
export async function followOwnBranch(worktree: Worktree, git: Git, current: string | undefined): Promise<void> {
  if (!current || current === worktree.branch || current === worktree.base) return;
  if (!(await resolve(git, `refs/heads/${worktree.branch}`))) worktree.update({ branch: current, isOwnBranch: false });
}
