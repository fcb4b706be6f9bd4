import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import type { Job } from '../../../shared/contract/jobs/schemas';
import * as contract from '../../../shared/contract/landing/commands';
import { landedSchema } from '../../../shared/contract/landing/schemas';
import { describeJob } from '../../../shared/format/work-wording';
import type { CheckoutTarget } from '../../git/clean-checkout';
import { conflictError } from '../../git/commits';
import { changedFiles } from '../../git/diff';
import { requireNoOverwrite } from '../../git/fast-forward';
import { type Branch, tipOf, treeOf } from '../../git/refs';
import { JobError } from '../../jobs/jobs';
import type { OperationContext } from '../../jobs/operations';
import { watcherOf } from '../../jobs/watcher';
import type { Checks } from '../checks/checks';
import { requireBase } from '../worktrees/base-branches';
import { mergeWithBase, targetOf } from '../worktrees/merge-base';
import type { WorkingCopy } from '../worktrees/working-copy';
import { type Batches, batchSchema } from './batches';
import { branchMoveSchema, temporaryCommitOf } from './commits';
import type { BaseTip, JudgeLink, MergedWork } from './judge-link';
import { type LandingCommits, strategyFor } from './landing-commits';
import { readPendingWork, requireResolved, requireUnchanged } from './pending-work';
import { requireCheckoutExists, requireNoCopiedFiles, requireSubmodulesPushed } from './refusals';

/** How often the work is merged and checked, if the base keeps moving meanwhile. */
const MAX_ATTEMPTS = 3;
const NOT_LANDED = 'Nothing has landed. ';

export const landParamsSchema = contract.land.input
  .omit({ agent: true, operationId: true })
  .required({ tree: true })
  .extend({ batch: batchSchema.optional() });
export type LandParams = z.infer<typeof landParamsSchema>;

/** Every commit that it names is in the repository, so only refs and files are left to move. */
export const landPlanSchema = landedSchema
  .omit({ agent: true })
  .extend({ baseTip: z.string(), move: branchMoveSchema });
export type LandPlan = z.infer<typeof landPlanSchema>;

type LandContext = OperationContext<LandParams, LandPlan>;

interface Deps {
  checks: Checks;
  commits: LandingCommits;
  batches: Batches;
  judge: JudgeLink;
}

/** The first half of a landing: merges, runs the hooks and the checks, and makes the commits. No file or ref changes. */
export class LandingPlanner {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async plan(copy: WorkingCopy, context: LandContext, attempt = 1): Promise<LandPlan> {
    const { checks, commits, batches } = this.deps;
    const { agent, name } = copy;
    const { params } = context;
    batches.requireEarlierLanded(copy, params.batch);
    const commands = params.skipCheck ? [] : await checks.requiredFor(agent);
    const pending = await readPendingWork(copy, params.tree);
    const { git, storeGit } = pending.checkout;
    const base = await requireBase(copy, git, params.onto);
    const worktree = copy.requireWorktree();
    const target = await targetOf(storeGit, worktree, pending.parents, base);
    const { tip: baseTip } = target;
    const request = { pending, target, strategy: strategyFor(params.strategy, target) };
    await requireResolved(pending);
    await requireNoCopiedFiles(pending, target.mergeBase, request.strategy !== 'squash');
    const { tree, conflicts } = await mergeWithBase(storeGit, await temporaryCommitOf(pending), target);
    if (conflicts.length > 0) throw conflictError(name, base.name, conflicts);
    await requireSubmodulesPushed(pending, baseTip, tree);
    if (tree === (await treeOf(git, baseTip)))
      throw new MusterError('nothing-to-do', `${name} has no changes to land on ${base.name}.`);
    requireCheckoutExists(base);
    await requireNoOverwrite(storeGit, base, tree);

    const accepted = await commits.runHooks(request, tree, params, watcherOf(context));
    const work = { copy, tree: accepted.mergedTree, branch: pending.branch };
    const jobs = await this.requireSound(work, { name: base.name, tip: baseTip }, commands, context);
    const notes = new Set(jobs.filter(({ isSandboxed }) => isSandboxed === false).map(describeJob));

    await this.waitForTurnsIn(copy, await requireBase(copy, git, params.onto), context);
    const current = await requireBase(copy, git, params.onto);
    if ((await tipOf(git, current)) !== baseTip) {
      if (attempt < MAX_ATTEMPTS) return this.plan(copy, context, attempt + 1);
      throw new MusterError(
        'changed',
        `${current.name} moved during each of ${MAX_ATTEMPTS} checks. Nothing has landed.`,
      );
    }
    // The user's git settings can depend on the branch that is checked out.
    const made = await commits.create(storeGit.at(current.checkout ?? git.cwd), request, accepted);
    await requireUnchanged(pending, made.move.next);
    await requireNoOverwrite(storeGit, current, made.commit);
    await pending.checkout.publish([made.commit, made.move.own, made.move.next]);
    const files = (await changedFiles(storeGit, baseTip, made.commit)).map(({ path }) => path);
    return { ...made, notes: [...made.notes, ...notes], base: current.name, baseTip, files, leftOut: pending.leftOut };
  }

  /** The first landing of a batch vouches for the work of each agent, and each landing for the rest of the batch together. */
  private async requireSound(
    work: MergedWork,
    base: BaseTip,
    commands: string[],
    context: LandContext,
  ): Promise<Job[]> {
    const { batches, judge } = this.deps;
    const { batch, confirmed, onto, skipCheck } = context.params;
    const { copy, tree, branch } = work;
    const later = await batches.laterWork(copy, batch, base, onto);
    if (skipCheck) {
      if (!confirmed && batches.isFirst(copy, batch)) await judge.current?.requireNoneFlagged([work, ...later], base);
      return [];
    }
    const jobs: Job[] = [];
    try {
      for (const command of later.length > 0 ? [] : commands)
        jobs.push(await this.requirePass(copy, { tree, heads: [base.tip], branch }, command, context));
      if (batches.isFirst(copy, batch) && (later.length > 0 || !confirmed))
        await judge.current?.requireEachSound([work, ...later], base, confirmed === true, watcherOf(context));
      if (later.length > 0)
        jobs.push(...((await judge.current?.requirePassTogether([work, ...later], base, watcherOf(context))) ?? []));
    } catch (error) {
      throw error instanceof JobError ? new JobError(error.code, error.job, NOT_LANDED) : error;
    }
    return jobs;
  }

  private async requirePass(
    copy: WorkingCopy,
    target: CheckoutTarget,
    command: string,
    context: LandContext,
  ): Promise<Job> {
    context.progress('Waiting to check the merged result');
    const job = await this.deps.checks.run(copy, target, command, watcherOf(context));
    if (job.state !== 'passed') throw new JobError('script-failed', job);
    return job;
  }

  /** An agent that works where the base is checked out ends its turn first. Its next message waits for the lease. */
  private async waitForTurnsIn(
    copy: WorkingCopy,
    { checkout }: Branch,
    { extendLease, progress, signal }: LandContext,
  ): Promise<void> {
    if (checkout) {
      extendLease(checkout);
      for (const other of copy.agentsIn(checkout)) {
        const isWriting = (): boolean => copy.writersIn(checkout).includes(other);
        if (isWriting()) progress(`Waiting for ${other.record.name} to end its turn in ${checkout}`);
        await other.until(() => !isWriting(), signal).catch(() => signal.throwIfAborted());
        await other.turnSaved();
      }
    }
    progress('Landing');
  }
}
