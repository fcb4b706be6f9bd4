import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/landing/commands';
import { listed } from '../../../shared/util/text';
import { commit, conflictError, requireSignedIfAsked } from '../../git/commits';
import { hasMarkers } from '../../git/conflicts';
import { mergeCommits, temporaryCommit } from '../../git/merge';
import { fetchBranch, isAncestor } from '../../git/refs';
import type { OperationContext } from '../../jobs/operations';
import { watcherOf } from '../../jobs/watcher';
import type { GitHooks } from '../checks/git-hooks';
import { requireBase } from '../worktrees/base-branches';
import { mergeWithBase, type Target, targetOf } from '../worktrees/merge-base';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { CommitMessages } from './commit-messages';
import { branchMoveSchema, mayRewriteBranch, rebaseOwnCommits, temporaryCommitOf } from './commits';
import type { Committer } from './committer';
import type { PendingWork } from './pending-work';
import { conflictsIn, readPendingWork, requireResolved, requireUnchanged } from './pending-work';
import { requireNoIgnoredOverwritten } from './refusals';

export const updateParamsSchema = contract.update.input
  .omit({ agent: true, operationId: true })
  .required({ tree: true })
  /** `thenSend` is a message for the agent, unless it gets conflicts to resolve. */
  .extend({ thenSend: z.string().optional() });
export type UpdateParams = z.infer<typeof updateParamsSchema>;

export const updatePlanSchema = z.object({
  base: z.string(),
  /** Absent if the agent is only reminded of conflicts that are still open. */
  move: branchMoveSchema.optional(),
  /** The commit to merge in the worktree, leaving the conflicts there for the agent. */
  handBack: z.string().optional(),
  /** For a rebase with conflicts: the branch is reset to `tip`, and the work stays uncommitted, with markers in `conflicts`. */
  conflictedRebase: z.object({ tip: z.string(), conflicts: z.array(z.string()) }).optional(),
  /** The agent's own work is rebased on the base instead of merged with it. */
  isRebased: z.boolean().optional(),
  /** The id of the message to the agent, so that it is sent once. */
  messageId: z.string(),
});
export type UpdatePlan = z.infer<typeof updatePlanSchema>;

type UpdateContext = OperationContext<UpdateParams, UpdatePlan>;

interface Deps {
  gitHooks: GitHooks;
  messages: CommitMessages;
  committer: Committer;
}

/** The first half of an update: commits the agent's work and merges the base with it. No file or local branch changes. */
export class UpdatePlanner {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async plan(copy: WorkingCopy, context: UpdateContext): Promise<UpdatePlan> {
    const { params } = context;
    const pending = await readPendingWork(copy, params.tree);
    const { git, storeGit } = pending.checkout;
    const { name: base } = await requireBase(copy, git, params.onto);
    const plan = { base, messageId: randomUUID() };
    if (params.handBack && (await conflictsIn(pending)).length > 0) return plan;
    await requireResolved(pending);
    const worktree = copy.requireWorktree();
    const target = await targetOf(storeGit, worktree, pending.parents, await fetchBranch(git, base));
    if (target.mergeBase.strayTips && (await mayRewriteBranch(worktree, pending)))
      return { ...plan, ...(await this.planRebase(context, pending, target)) };
    const own = await temporaryCommitOf(pending);
    if (await isAncestor(storeGit, target.tip, own)) {
      worktree.update({ base });
      throw new MusterError('nothing-to-do', `${copy.name} is already up to date with ${base}.`);
    }
    return { ...plan, ...(await this.planMerge(context, pending, { base, baseTip: target.tip, own })) };
  }

  /** `own` is a temporary commit of the work, with which conflicts are found before any hook runs. */
  private async planMerge(
    context: UpdateContext,
    pending: PendingWork,
    { base, baseTip, own }: { base: string; baseTip: string; own: string },
  ): Promise<Pick<UpdatePlan, 'move' | 'handBack'>> {
    const { gitHooks, committer } = this.deps;
    const { params } = context;
    const { copy, checkout, branch } = pending;
    const { name } = copy;
    const { git, storeGit } = checkout;
    const trial = await mergeCommits(storeGit, own, baseTip);
    if (trial.conflicts.length > 0 && !params.handBack) throw conflictError(name, base, trial.conflicts);
    await requireNoIgnoredOverwritten(pending, base, trial.tree);
    await requireSignedIfAsked(git, baseTip, base);

    const move = await committer.commit(pending, context);
    const { tree, conflicts } = move.own === move.next ? trial : await mergeCommits(storeGit, move.next, baseTip);
    if (conflicts.length > 0 && !params.handBack) throw conflictError(name, base, conflicts);
    const merge = async (): Promise<string> => {
      if (await isAncestor(storeGit, move.next, baseTip)) return baseTip;
      const draft = { tree, heads: [move.next, baseTip], branch, message: `Merge ${base} into ${branch}` };
      const message = params.noVerify
        ? draft.message
        : await gitHooks.merge(copy, draft, watcherOf(context), params.message ?? draft.message);
      return commit(storeGit, tree, draft.heads, message);
    };
    const next = conflicts.length > 0 ? move.next : await merge();
    await requireUnchanged(pending, tree);
    await checkout.publish([move.own, next]);
    return { move: { ...move, next }, handBack: conflicts.length > 0 ? baseTip : undefined };
  }

  /** A merge would keep the stray commits. Git cannot leave a merge open on a chosen merge base, so conflicts need markers. */
  private async planRebase(
    context: UpdateContext,
    pending: PendingWork,
    target: Target,
  ): Promise<Pick<UpdatePlan, 'move' | 'conflictedRebase' | 'isRebased'>> {
    const { messages, committer } = this.deps;
    const { agent, name } = pending.copy;
    const { storeGit: git } = pending.checkout;
    const move = await committer.commit(pending, context);
    const { tree, conflicts } = await mergeWithBase(git, move.next, target);
    if (conflicts.length > 0 && !context.params.handBack) throw conflictError(name, target.name, conflicts);
    for (const path of conflicts)
      if (!(await hasMarkers(git, tree, path, [move.next, target.tip])))
        throw new MusterError(
          'dirty',
          `${name} is based on commits that ${target.name} does not have, and conflicts with it in ${listed([path])}; revert that file, or have it run \`git rebase --onto ${target.name} ${target.mergeBase.commit?.slice(0, 12)}\`.`,
        );
    await requireNoIgnoredOverwritten(pending, target.name, tree);
    const message = context.params.message ?? (await messages.sinceLanding(agent));
    const next = await (conflicts.length > 0
      ? temporaryCommit(git, tree, [target.tip])
      : rebaseOwnCommits(git, move.next, target, tree, message));
    await requireUnchanged(pending, tree);
    await pending.checkout.publish([move.own, next]);
    return {
      move: { ...move, next },
      isRebased: true,
      conflictedRebase: conflicts.length > 0 ? { tip: target.tip, conflicts } : undefined,
    };
  }
}
