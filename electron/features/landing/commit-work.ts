import type { Supervisor } from '../../agents/supervisor';
import type { OperationContext } from '../../jobs/operations';
import type { Work } from '../worktrees/work';
import { commitMessage } from './commit-messages';
import type { BranchMove, PendingWork } from './commits';
import { watcherOf } from './landing';

/**
 * Commits an agent's work through the user's hooks. The commits are in the store until they are published. With `since`,
 * pre-commit sees all from that commit on, because the agent's own commits may have been made without it.
 */
export async function commitWork(
  work: Work,
  agent: Supervisor,
  pending: PendingWork,
  context: Pick<OperationContext<{ message?: string; noVerify: boolean }, unknown>, 'params' | 'signal' | 'progress'>,
  since?: string,
): Promise<BranchMove> {
  const { head, tree, parents, branch, merging, isCommitted } = pending;
  if (isCommitted && head === (since ?? head)) return { head, own: head, next: head };
  const { base = 'the base' } = work.worktrees.require(agent.record);
  const usual = merging.length > 0 ? `Merge ${base} into ${branch}` : commitMessage(work, agent, 'committedSeq');
  const draft = { tree, heads: since ? [since] : parents, branch, message: context.params.message ?? usual };
  const vetted = context.params.noVerify
    ? draft
    : await work.hooks.commit(agent, draft, watcherOf(context), !isCommitted);
  const next = await work.commits.make(pending, vetted.tree, vetted.message);
  return { head, own: vetted.tree === tree ? next : await work.commits.make(pending, tree, vetted.message), next };
}
