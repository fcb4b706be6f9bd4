// Makes commits of an agent's work, and moves its branch to them. Its sandbox may keep the agent itself out of `.git`.
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import type { Checkout } from '../../git/checkout';
import { commit, needsSigning, replay } from '../../git/commits';
import { temporaryCommit } from '../../git/merge';
import { isAncestor, listBranches, resolve } from '../../git/refs';
import type { Git } from '../../git/run';
import { ownRange, type Target } from '../worktrees/merge-base';
import { updateChangedSubmodules } from '../worktrees/submodules';
import type { Worktree } from '../worktrees/worktree';
import type { PendingWork } from './pending-work';

/** An agent's branch moves from `head` to `own`, the commit of its files as they are, and then with its files to `next`. */
export const branchMoveSchema = z.object({ head: z.string(), own: z.string(), next: z.string() });
export type BranchMove = z.infer<typeof branchMoveSchema>;

/** A commit of the work that is only for merging with. */
export async function temporaryCommitOf({ checkout, isCommitted, head, tree, parents }: PendingWork): Promise<string> {
  return isCommitted ? head : temporaryCommit(checkout.storeGit, tree, parents);
}

/** Commits `tree` on top of the agent's own commits. That is in the snapshot store until it is published. */
export async function commitOnTop(
  pending: PendingWork,
  tree: string,
  message: string,
  git = pending.checkout.storeGit,
): Promise<string> {
  return pending.isCommitted && tree === pending.tree ? pending.head : commit(git, tree, pending.parents, message);
}

/** Rebases the agent's own commits up to `tip` on the base. The last commit has `tree`. */
export async function rebaseOwnCommits(
  git: Git,
  tip: string,
  target: Target,
  tree: string,
  message: string,
): Promise<string> {
  const range = ownRange(tip, target);
  const isAhead = !target.mergeBase.strayTips && (await isAncestor(git, target.tip, tip));
  const isLinear = isAhead && (await git.text(['rev-list', '--merges', ...range])) === '';
  if (isLinear && !(await needsSigning(git, range))) return tip;
  return replay(git, { range, onto: target.tip, tree, message });
}

/** A branch that others may have is never rewritten. */
export async function mayRewriteBranch(worktree: Worktree, { checkout, branch }: PendingWork): Promise<boolean> {
  const [{ upstream } = {}] = await listBranches(checkout.git, branch);
  return worktree.isOwnBranch && branch === worktree.branch && !upstream && !worktree.pullRequest;
}

/** It is safe to repeat, and continues where it stopped. Edits made since the work was read stay. */
export async function moveBranch(checkout: Checkout, { head, own, next }: BranchMove): Promise<void> {
  const { git } = checkout;
  await checkout.write(async () => {
    const now = await resolve(git, 'HEAD');
    if (now === next && next !== own) return;
    if (now !== head && now !== own) throw new MusterError('changed', 'it has new commits.');
    if (now !== own) await git.run(['update-ref', '-m', 'commit: by Muster', 'HEAD', own, head]);
    if (own !== head) await git.run(['reset', '--quiet', '--no-recurse-submodules']);
    if (next === own) return;
    // `reset --keep` would take a file that an undo has written back unchanged for an edit.
    await git.run(['update-index', '-q', '--refresh'], { expect: [1] });
    await git.run(['reset', '--quiet', '--keep', '--no-recurse-submodules', next]);
  });
  await updateChangedSubmodules(checkout, own, next);
}
