import type { AgentHandle } from '../../agents/handle';
import type { Git } from '../../git/run';
import { type OperationProgress, watcherOf } from '../../jobs/watcher';
import type { GitHooks } from '../checks/git-hooks';
import type { WorkingCopies } from '../worktrees/working-copy';
import type { CommitMessages } from './commit-messages';
import { type BranchMove, commitOnTop } from './commits';
import type { PendingWork } from './pending-work';
import { readPendingWork, requireResolved } from './pending-work';
import { requireNoSubmoduleChanges } from './refusals';

interface Deps {
  workingCopies: WorkingCopies;
  gitHooks: GitHooks;
  messages: CommitMessages;
}

/** Commits an agent's uncommitted work. The commits are in the snapshot store until they are published. */
export class Committer {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /**
   * Commits through the user's hooks. With `since`, pre-commit sees every change from that commit on, because the
   * agent may have made its own commits without the hook.
   */
  async commit(
    pending: PendingWork,
    operation: OperationProgress & { params: { message?: string; noVerify: boolean } },
    since?: string,
  ): Promise<BranchMove> {
    const { gitHooks, messages } = this.deps;
    const { copy, head, tree, parents, branch, merging, isCommitted } = pending;
    if (isCommitted && head === (since ?? head)) return { head, own: head, next: head };
    const { base = 'the base' } = copy.requireWorktree();
    const suggested = merging.length > 0 ? `Merge ${base} into ${branch}` : await messages.sinceCommit(copy.agent);
    const draft = { tree, heads: since ? [since] : parents, branch, message: operation.params.message ?? suggested };
    const accepted = operation.params.noVerify
      ? draft
      : await gitHooks.commit(copy, draft, watcherOf(operation), !isCommitted);
    const next = await commitOnTop(pending, accepted.tree, accepted.message);
    return { head, own: accepted.tree === tree ? next : await commitOnTop(pending, tree, accepted.message), next };
  }

  /** For work that is sent to another host. No file or ref changes, and no hook runs: those run where it lands. */
  async commitInStore(agent: AgentHandle): Promise<{ git: Git; tip: string; leftOut: string[] }> {
    const { workingCopies, messages } = this.deps;
    const copy = workingCopies.of(agent);
    const pending = await readPendingWork(copy);
    requireNoSubmoduleChanges(pending);
    if (copy.worktree) await requireResolved(pending);
    const tip = await commitOnTop(pending, pending.tree, await messages.sinceCommit(agent));
    return { git: pending.checkout.storeGit, tip, leftOut: pending.leftOut };
  }
}
