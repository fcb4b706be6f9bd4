import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { Conflict } from '../../../shared/contract/worktrees/schemas';
import { describeConflict } from '../../../shared/format/work-wording';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { beginMerge } from '../../git/begin-merge';
import { commit, conflictError, requireSignedIfAsked } from '../../git/commits';
import { hasMarkers } from '../../git/conflicts';
import { mergeCommits, temporaryCommit } from '../../git/merge';
import { fetchBranch, isAncestor, resolve } from '../../git/refs';
import type { OperationContext, StartOperation } from '../../jobs/operations';
import { mergeWithBase, type Target, targetOf } from '../worktrees/fork';
import type { Work } from '../worktrees/work';
import { commitMessage, markTaken } from './commit-messages';
import { commitWork } from './commit-work';
import type { BranchMove, PendingWork } from './commits';
import { watcherOf } from './landing';
import { rebased } from './landing-commits';

const NAMED_CONFLICTS = 50;

export type UpdateParams = Omit<CommandParams<'land.update'>, 'agent' | 'operationId'> & { tree: string };
type Updated = { conflicts: string[] };

interface Plan {
  base: string;
  /** Absent if only a reminder of open conflicts is due. */
  move?: BranchMove;
  /** The commit to merge in the worktree, with its conflicts left there. */
  handBack?: string;
  /** With stray commits: the base's tip, on which the move's files are left uncommitted with markers in `conflicts`. */
  loose?: { tip: string; conflicts: string[] };
  /** Its own work is moved to the base, in the place of a merge. */
  isMoved?: boolean;
  /** Of the message to the agent, so that it is sent once. */
  messageId: string;
}

/** Brings the base's commits into an agent's branch, and hands conflicts back to the agent. */
export class Updates {
  private readonly work: Work;
  private readonly start: StartOperation<UpdateParams, Updated>;

  constructor(work: Work) {
    this.work = work;
    this.start = work.operations.define<UpdateParams, Plan, Updated>('update', {
      doing: 'Updating',
      isBrief: true,
      run: (context) => this.run(context),
      describe: ({ conflicts }) =>
        conflicts.length > 0 ? `Handed back the conflicts in ${listed(conflicts)}.` : 'Updated from its base.',
    });
  }

  update({ agent: name, operationId, ...params }: CommandParams<'land.update'>): Promise<Updated> {
    return this.start(operationId, name, async () => {
      const agent = this.work.roster.find(name);
      const { path } = this.work.worktrees.require(agent.record);
      const { checkout, shown } = await this.work.commits.read(agent, params.tree);
      await this.work.sources.requireBase(agent, checkout.git, params.onto);
      return {
        agentId: agent.record.id,
        keys: [path],
        purpose: `the update of ${agent.record.name}`,
        params: { ...params, tree: shown },
      };
    });
  }

  private async run(context: OperationContext<UpdateParams, Plan>): Promise<Updated> {
    const { roster, worktrees, commits, merges, survey } = this.work;
    const agent = roster.find(context.agentId);
    const { base, move, handBack, loose, isMoved, messageId } =
      context.plan ?? context.commit(await this.plan(agent, context));
    const worktree = worktrees.require(agent.record);
    const checkout = await this.work.requireCheckout(agent);
    worktrees.change(worktree, { base });
    merges.note(worktree, loose?.conflicts ?? []);
    const isThere = handBack
      ? (await checkout.mergeHeads()).includes(handBack)
      : loose && (await resolve(checkout.git, 'HEAD')) === loose.tip;
    if (move && !isThere) {
      await commits.moveBranch(checkout, move);
      if (loose)
        await checkout.write(() => checkout.git.run(['reset', '--quiet', '--no-recurse-submodules', loose.tip]));
      if (handBack) await beginMerge(checkout, handBack, `Merge ${base} into ${worktree.branch}`);
    }
    if (move && handBack) await commits.updateSubmodules(checkout, move.next, handBack);
    if (move) markTaken(this.work, agent, false, context.params.message);
    const conflicts = move && !handBack && !loose ? [] : await merges.conflictsOf(agent, await commits.read(agent));
    await survey.now([agent]);
    if (isMoved)
      this.work.report(
        agent,
        `It stood on commits that ${base} does not have, so its own work was moved onto ${base}. Its branch was at ${move?.own.slice(0, 7)}.`,
        `Your work was moved onto ${base}, so files may have changed.`,
      );
    else if (conflicts.length === 0)
      this.work.report(
        agent,
        `Its work was committed, and ${base} was merged in.`,
        `Your work was committed, and ${base} was merged into your branch, so files may have changed.`,
      );
    if (conflicts.length > 0 && agent.provider.kind !== 'shell')
      await this.work.tell(agent, handBackText(base, conflicts, move !== undefined && !isMoved), messageId);
    return { conflicts: conflicts.map(({ path }) => path) };
  }

  private async plan(agent: Supervisor, context: OperationContext<UpdateParams, Plan>): Promise<Plan> {
    const { commits, merges, sources, hooks } = this.work;
    const { name } = agent.record;
    const { params } = context;
    const startedAt = Date.now();
    const pending = await commits.read(agent, params.tree);
    const { checkout, branch } = pending;
    const { git, storeGit } = checkout;
    const { name: base } = await sources.requireBase(agent, git, params.onto);
    const plan = { base, messageId: crypto.randomUUID() };
    if (params.handBack && (await merges.conflictsOf(agent, pending)).length > 0) return plan;
    await merges.requireResolved(agent, pending);
    const target = await targetOf(
      storeGit,
      this.work.worktrees.require(agent.record),
      pending.parents,
      await fetchBranch(git, base),
    );
    const { tip: baseTip } = target;
    const own = await commits.carrierOf(pending);
    if (target.fork.stray && (await commits.mayRewrite(agent, pending)))
      return { ...plan, ...(await this.planMove(agent, context, pending, target, startedAt)) };
    if (await isAncestor(storeGit, baseTip, own)) {
      this.work.worktrees.change(this.work.worktrees.require(agent.record), { base });
      await this.work.survey.now([agent]);
      throw new MusterError('nothing-to-do', `${name} has all of ${base} already.`);
    }
    const trial = await mergeCommits(storeGit, own, baseTip);
    if (trial.conflicts.length > 0 && !params.handBack) throw conflictError(name, base, trial.conflicts);
    await commits.requireIgnoredSpared(pending, base, trial.tree);
    await requireSignedIfAsked(git, baseTip, base);

    const move = await commitWork(this.work, agent, pending, context);
    const { tree, conflicts } = move.own === move.next ? trial : await mergeCommits(storeGit, move.next, baseTip);
    if (conflicts.length > 0 && !params.handBack) throw conflictError(name, base, conflicts);
    const merge = async (): Promise<string> => {
      if (await isAncestor(storeGit, move.next, baseTip)) return baseTip;
      const draft = { tree, heads: [move.next, baseTip], branch, message: `Merge ${base} into ${branch}` };
      const message = params.noVerify
        ? draft.message
        : await hooks.merge(agent, draft, watcherOf(context), params.message ?? draft.message);
      return commit(storeGit, tree, draft.heads, message);
    };
    const next = conflicts.length > 0 ? move.next : await merge();
    await commits.requireUnmoved(agent, pending, startedAt, tree);
    await checkout.publish([move.own, next]);
    return { ...plan, move: { ...move, next }, handBack: conflicts.length > 0 ? baseTip : undefined };
  }

  /** A merge would keep the stray commits. Git has no open merge from another fork, so a conflict is only markers. */
  private async planMove(
    agent: Supervisor,
    context: OperationContext<UpdateParams, Plan>,
    pending: PendingWork,
    target: Target,
    startedAt: number,
  ): Promise<Pick<Plan, 'move' | 'loose' | 'isMoved'>> {
    const { commits } = this.work;
    const { name } = agent.record;
    const { storeGit: git } = pending.checkout;
    const move = await commitWork(this.work, agent, pending, context);
    const { tree, conflicts } = await mergeWithBase(git, move.next, target);
    if (conflicts.length > 0 && !context.params.handBack) throw conflictError(name, target.name, conflicts);
    for (const path of conflicts)
      if (!(await hasMarkers(git, tree, path, [move.next, target.tip])))
        throw new MusterError(
          'dirty',
          `${name} stands on commits that ${target.name} does not have, and conflicts with it in ${listed([path])}; revert that file, or have it run \`git rebase --onto ${target.name} ${target.fork.commit?.slice(0, 12)}\`.`,
        );
    await commits.requireIgnoredSpared(pending, target.name, tree);
    const message = context.params.message ?? commitMessage(this.work, agent, 'landedSeq');
    const next = await (conflicts.length > 0
      ? temporaryCommit(git, tree, [target.tip])
      : rebased(git, move.next, target, tree, message));
    await commits.requireUnmoved(agent, pending, startedAt, tree);
    await pending.checkout.publish([move.own, next]);
    return {
      move: { ...move, next },
      isMoved: true,
      loose: conflicts.length > 0 ? { tip: target.tip, conflicts } : undefined,
    };
  }
}

function handBackText(base: string, conflicts: Conflict[], isNew: boolean): string {
  const paths = listed(
    conflicts.map(({ path }) => path),
    NAMED_CONFLICTS,
  );
  const unmarked = conflicts.filter(({ kind }) => kind !== 'markers').map(describeConflict);
  return [
    isNew
      ? `I have committed your work and merged ${base} into it, which conflicts in ${paths}.`
      : `The merge of ${base} into your work still conflicts in ${paths}.`,
    'Resolve the conflicts in those files, keeping what both sides meant, and remove the markers.',
    'You need not stage or commit: that is done when your work lands.',
    unmarked.length > 0 &&
      `These have no markers: ${listed(unmarked, NAMED_CONFLICTS)}. Replace or delete each as it should be. To keep one as it is, \`git add\` it, or tell me.`,
  ]
    .filter(Boolean)
    .join(' ');
}
