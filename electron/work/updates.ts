import type { CommandParams } from '../../shared/commands';
import { MusterError } from '../../shared/errors';
import { listed } from '../../shared/text';
import type { Conflict } from '../../shared/work';
import { describeConflict } from '../../shared/work-wording';
import type { Supervisor } from '../agents/supervisor';
import type { OperationContext, StartOperation } from '../jobs/operations';
import type { Checkout } from '../workspaces/git/checkout';
import { commit, conflictError, requireSignedIfAsked } from '../workspaces/git/commits';
import { MERGE_SETTINGS, mergeCommits } from '../workspaces/git/merge';
import { fetchBranch, isAncestor, tipOf } from '../workspaces/git/refs';
import { commitMessage, markTaken } from './commit-messages';
import type { BranchMove, PendingWork } from './commits';
import { watcherOf } from './landing';
import type { Work } from './work';

const NAMED_CONFLICTS = 50;

export type UpdateParams = Omit<CommandParams<'land.update'>, 'agent' | 'operationId'> & { tree: string };
type Updated = { conflicts: string[] };

interface Plan {
  base: string;
  /** Absent if only a reminder of open conflicts is due. */
  move?: BranchMove;
  /** The commit to merge in the worktree, with its conflicts left there. */
  handBack?: string;
  /** Of the message to the agent, so that it is sent once. */
  messageId: string;
}

/** Leaves a merge unfinished in a worktree, with its conflicts in the files. */
export async function beginMerge(checkout: Checkout, theirs: string, message: string): Promise<void> {
  const flags = [
    '--no-ff',
    '--no-commit',
    '--no-squash',
    '--no-autostash',
    '--no-overwrite-ignore',
    '--no-rerere-autoupdate',
  ];
  const args = [
    '-c',
    'submodule.recurse=false',
    ...MERGE_SETTINGS,
    'merge',
    '--quiet',
    ...flags,
    '--no-verify-signatures',
  ];
  await checkout
    .write(() => checkout.git.run([...args, '-m', message, theirs]))
    .catch(async (error: unknown) => {
      // A conflict fails the command too, and then the merge is open.
      if (!(await checkout.mergeHeads()).includes(theirs)) throw error;
    });
}

/** Commits an agent's work through the user's hooks. The commits are in the store until they are published. */
export async function commitWork(
  work: Work,
  agent: Supervisor,
  pending: PendingWork,
  context: Pick<OperationContext<{ message?: string; noVerify: boolean }, unknown>, 'params' | 'signal' | 'progress'>,
): Promise<BranchMove> {
  const { head, tree, parents, branch, merging, isCommitted } = pending;
  if (isCommitted) return { head, own: head, next: head };
  const { base = 'the base' } = work.worktrees.require(agent.record);
  const usual = merging.length > 0 ? `Merge ${base} into ${branch}` : commitMessage(work, agent, 'committedSeq');
  const draft = { tree, heads: parents, branch, message: context.params.message ?? usual };
  const vetted = context.params.noVerify ? draft : await work.hooks.commit(agent, draft, watcherOf(context));
  const next = await work.commits.make(pending, vetted.tree, vetted.message);
  return { head, own: vetted.tree === tree ? next : await work.commits.make(pending, tree, vetted.message), next };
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
    return this.start(operationId, async () => {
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
    const { base, move, handBack, messageId } = context.plan ?? context.commit(await this.plan(agent, context));
    const worktree = worktrees.require(agent.record);
    const checkout = await this.work.requireCheckout(agent);
    worktrees.change(worktree, { base });
    if (move && !(handBack && (await checkout.mergeHeads()).includes(handBack))) {
      await commits.moveBranch(checkout, move);
      if (handBack) await beginMerge(checkout, handBack, `Merge ${base} into ${worktree.branch}`);
    }
    if (move && handBack) await commits.updateSubmodules(checkout, move.next, handBack);
    if (move) markTaken(this.work, agent, false);
    const conflicts = move && !handBack ? [] : await merges.conflictsOf(agent, await commits.read(agent));
    await survey.now([agent]);
    if (conflicts.length === 0)
      this.work.report(
        agent,
        `Its work was committed, and ${base} was merged in.`,
        `Your work was committed, and ${base} was merged into your branch, so files may have changed.`,
      );
    else if (!agent.provider.isPersonal)
      await this.work.tell(agent, handBackText(base, conflicts, move !== undefined), messageId);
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
    const baseTip = await tipOf(git, await fetchBranch(git, base));
    const carrier = await commits.carrierOf(pending);
    if (await isAncestor(storeGit, baseTip, carrier)) {
      this.work.worktrees.change(this.work.worktrees.require(agent.record), { base });
      await this.work.survey.now([agent]);
      throw new MusterError('nothing-to-do', `${name} has all of ${base} already.`);
    }
    const trial = await mergeCommits(storeGit, carrier, baseTip);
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
    await commits.requireUnmoved(agent, pending, startedAt);
    await checkout.publish([move.own, next]);
    return { ...plan, move: { ...move, next }, handBack: conflicts.length > 0 ? baseTip : undefined };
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
