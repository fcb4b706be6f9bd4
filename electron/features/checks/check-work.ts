import { MusterError } from '../../../shared/contract/errors';
import type { Job } from '../../../shared/contract/jobs/schemas';
import { parentsOf } from '../../git/checkout';
import { temporaryCommit } from '../../git/merge';
import type { GitStatusTracker } from '../git-status/tracker';
import { committableTree } from '../worktrees/comparison';
import { mergeWithBase } from '../worktrees/merge-base';
import type { Scripts } from '../worktrees/scripts';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { Checks } from './checks';

const USER_WAITS = { isUrgent: true };

interface Deps {
  scripts: Scripts;
  gitStatus: GitStatusTracker;
  checks: Checks;
}

/** Checks what would land: the agent's files merged with its base, or the files alone if that conflicts. */
export async function checkWork(
  { scripts, gitStatus, checks }: Deps,
  copy: WorkingCopy,
  isFresh: boolean,
): Promise<Job> {
  const { agent } = copy;
  const command = checks.ownCommandOf(agent) ?? (await scripts.commandOf(copy, 'check'));
  // A plain folder has no tree to check out elsewhere.
  if (!(await copy.findCheckout())) return scripts.run(copy, 'check', command, USER_WAITS);
  const { checkout, base, branch = 'detached' } = await gitStatus.read(agent);
  const git = checkout.storeGit;
  const state = await checkout.state();
  const submodule = state.snapshot.submodules?.[0]?.path;
  if (submodule)
    throw new MusterError(
      'dirty',
      `A check cannot see the uncommitted changes in the submodule ${submodule}; commit and push them first.`,
    );
  const own = copy.worktree ? await committableTree(git, state) : state.snapshot.tree;
  const heads = parentsOf(state);
  const merged = base && (await mergeWithBase(git, await temporaryCommit(git, own, heads), base));
  const target =
    base && merged?.conflicts.length === 0 ? { tree: merged.tree, heads: [base.tip] } : { tree: own, heads };
  return checks.run(copy, { ...target, branch }, command, USER_WAITS, isFresh);
}
