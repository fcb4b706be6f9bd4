import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/landing/commands';
import { landedSchema } from '../../../shared/contract/landing/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { CheckoutTarget } from '../../git/clean-checkout';
import { conflictError } from '../../git/commits';
import { changedFiles } from '../../git/diff';
import { requireNoOverwrite } from '../../git/fast-forward';
import { type Branch, tipOf, treeOf } from '../../git/refs';
import { JobError } from '../../jobs/jobs';
import type { OperationContext } from '../../jobs/operations';
import { watcherOf } from '../../jobs/watcher';
import type { Checks } from '../checks/checks';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { BaseBranches } from '../worktrees/base-branches';
import { mergeWithBase, targetOf } from '../worktrees/merge-base';
import type { SetupConfig } from '../worktrees/setup';
import type { Worktrees } from '../worktrees/worktrees';
import { branchMoveSchema, temporaryCommitOf } from './commits';
import { type LandingCommits, strategyFor } from './landing-commits';
import type { PendingWorkReader } from './pending-work';
import { requireNoCopiedFiles, requireSubmodulesPushed } from './refusals';

/** How often the work is merged and checked, if the base keeps moving meanwhile. */
const MAX_ATTEMPTS = 3;
const NOT_LANDED = 'Nothing has landed. ';

export const landParamsSchema = contract.land.input.omit({ agent: true, operationId: true }).required({ tree: true });
export type LandParams = z.infer<typeof landParamsSchema>;

/** Every commit that it names is in the repository, so only refs and files are left to move. */
export const landPlanSchema = landedSchema
  .omit({ agent: true })
  .extend({ baseTip: z.string(), move: branchMoveSchema });
type LandPlan = z.infer<typeof landPlanSchema>;

export type LandContext = OperationContext<LandParams, LandPlan>;

interface Deps {
  worktrees: Worktrees;
  folders: AgentFolders;
  bases: BaseBranches;
  setup: SetupConfig;
  checks: Checks;
  pendingWork: PendingWorkReader;
  commits: LandingCommits;
}

/** The first half of a landing: merges, runs the hooks and the checks, and makes the commits. No file or ref changes. */
export class LandingPlanner {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async plan(agent: AgentHandle, context: LandContext, attempt = 1): Promise<LandPlan> {
    const { worktrees, bases, setup, checks, pendingWork, commits } = this.deps;
    const { name, workspaceId } = agent.record;
    const { params } = context;
    const commands = params.skipCheck ? [] : checks.requiredFor(agent, await setup.confirmed(workspaceId));
    const pending = await pendingWork.read(agent, params.tree);
    const { git, storeGit } = pending.checkout;
    const base = await bases.require(agent, git, params.onto);
    const worktree = worktrees.require(agent);
    const target = await targetOf(storeGit, worktree, pending.parents, base);
    const { tip: baseTip } = target;
    const request = { agent, worktree, pending, target, strategy: strategyFor(params.strategy, target) };
    await pendingWork.requireResolved(agent, pending);
    await requireNoCopiedFiles(agent, pending, target.mergeBase, request.strategy !== 'squash');
    const { tree, conflicts } = await mergeWithBase(storeGit, await temporaryCommitOf(pending), target);
    if (conflicts.length > 0) throw conflictError(name, base.name, conflicts);
    await requireSubmodulesPushed(agent, pending, baseTip, tree);
    if (tree === (await treeOf(git, baseTip)))
      throw new MusterError('nothing-to-do', `${name} has no changes to land on ${base.name}.`);
    await requireNoOverwrite(storeGit, base, tree);

    const accepted = await commits.runHooks(request, tree, params, watcherOf(context));
    for (const command of commands)
      await this.requirePass(
        agent,
        { tree: accepted.mergedTree, heads: [baseTip], branch: pending.branch },
        command,
        context,
      );

    await this.waitForTurnsIn(await bases.require(agent, git, params.onto), context);
    const current = await bases.require(agent, git, params.onto);
    if ((await tipOf(git, current)) !== baseTip) {
      if (attempt < MAX_ATTEMPTS) return this.plan(agent, context, attempt + 1);
      throw new MusterError(
        'changed',
        `${current.name} moved during each of ${MAX_ATTEMPTS} checks. Nothing has landed.`,
      );
    }
    // The user's git settings can depend on the branch that is checked out.
    const made = await commits.create(storeGit.at(current.checkout ?? git.cwd), request, accepted);
    await pendingWork.requireUnchanged(agent, pending, made.move.next);
    await requireNoOverwrite(storeGit, current, made.commit);
    await pending.checkout.publish([made.commit, made.move.own, made.move.next]);
    const files = (await changedFiles(storeGit, baseTip, made.commit)).map(({ path }) => path);
    return { ...made, base: current.name, baseTip, files, leftOut: pending.leftOut };
  }

  private async requirePass(
    agent: AgentHandle,
    target: CheckoutTarget,
    command: string,
    context: LandContext,
  ): Promise<void> {
    context.progress('Waiting to check the merged result');
    const job = await this.deps.checks.run(agent, target, command, watcherOf(context)).catch((error: unknown) => {
      throw error instanceof JobError ? new JobError(error.code, error.job, NOT_LANDED) : error;
    });
    if (job.state !== 'passed') throw new JobError('script-failed', job, NOT_LANDED);
  }

  /** An agent that works where the base is checked out ends its turn first. Its next message waits for the lease. */
  private async waitForTurnsIn({ checkout }: Branch, { extendLease, progress, signal }: LandContext): Promise<void> {
    const { folders } = this.deps;
    if (checkout) {
      extendLease(checkout);
      for (const other of folders.agentsIn(checkout)) {
        const isWriting = (): boolean => folders.writersIn(checkout).includes(other);
        if (isWriting()) progress(`Waiting for ${other.record.name} to end its turn in ${checkout}`);
        await other.until(() => !isWriting(), signal).catch(() => signal.throwIfAborted());
        await other.turnSaved();
      }
    }
    progress('Landing');
  }
}
