// Tells a worktree that starts from the user's own commit from one with code that the user may not have read.
import { isAncestor } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Worktree } from './worktree';

/** As Muster names the branches that it makes, on this machine or on another. */
const AGENT_BRANCH = /^muster[/-]/;

/** For a worktree whose agent has not started. `all` has every worktree, the archived ones too. */
export async function isOnOwnCommit(worktree: Worktree, all: Worktree[], source: Repository): Promise<boolean> {
  const { id, workspaceId, hasAgentWork, startedOnPull, isForeign, isOwnBranch, base, branch, start } = worktree;
  if (hasAgentWork || startedOnPull || isForeign) return false;
  const from = isOwnBranch ? base : branch;
  // A detached HEAD may have been that of an agent's worktree.
  if (!from) return isAncestor(source.git.at(source.userFolder), start ?? branch, 'HEAD');
  const isInUse = all.some((other) => other.id !== id && other.workspaceId === workspaceId && other.branch === from);
  return !isInUse && !AGENT_BRANCH.test(from);
}
