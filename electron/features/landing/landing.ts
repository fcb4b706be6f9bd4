import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { Strategy } from '../../../shared/contract/landing/constants';
import type { Landed, LandPreview } from '../../../shared/contract/landing/schemas';
import type { AgentGit } from '../../../shared/contract/worktrees/schemas';
import { jobTitle } from '../../../shared/format/work-wording';
import { counted, listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { conflictError } from '../../git/commits';
import { changedFiles, diffstatOf } from '../../git/diff';
import { fastForward, requireNoOverwrite } from '../../git/fast-forward';
import { type Branch, isAncestor, tipOf, treeOf } from '../../git/refs';
import { JobError } from '../../jobs/jobs';
import type { OperationContext, StartOperation } from '../../jobs/operations';
import type { Watcher } from '../checks/check-worktrees';
import { mergeWithBase, targetOf } from '../worktrees/fork';
import type { Work } from '../worktrees/work';
import { commitMessage, draftOf, markTaken } from './commit-messages';
import type { BranchMove } from './commits';
import { makeCommits, messageFor, strategyFor, unfollowed, vet } from './landing-commits';

/** How often the work is merged and checked again because the base moved meanwhile. */
const MAX_ATTEMPTS = 3;
const REMEMBERED_COMMITS = 1000;

export type LandParams = Omit<CommandParams<'land.start'>, 'agent' | 'operationId'> & { tree: string };

/** All is in the repository by now, and only refs and files are left to move. */
interface Plan extends Omit<Landed, 'agent'> {
  baseTip: string;
  move: BranchMove;
}

type Context = OperationContext<LandParams, Plan>;

export const watcherOf = ({ signal, progress }: Pick<Context, 'signal' | 'progress'>): Watcher => ({
  signal,
  onJob: (job: Job) =>
    progress(job.kind === 'check' ? 'Checking the merged result' : `Running the ${jobTitle(job)}`, job),
});

/** Lands agents' work on its base. Until the base moves, nothing has changed. */
export class Landing {
  private readonly work: Work;
  private readonly start: StartOperation<LandParams, Landed>;

  constructor(work: Work) {
    this.work = work;
    this.start = work.operations.define<LandParams, Plan, Landed>('land', {
      doing: 'Landing',
      run: (context) => this.run(context),
      describe: ({ base, commit: id, files, leftOut, notes }) =>
        [
          `Landed on ${base} as ${id.slice(0, 7)}, with ${counted(files.length, 'file')}.`,
          ...(leftOut.length > 0 ? [`Left out, and still in its worktree: ${listed(leftOut)}.`] : []),
          ...notes,
        ].join(' '),
    });
  }

  stateOf({ record }: Supervisor): AgentGit['landing'] {
    const { operations } = this.work;
    const landing = operations.runningFor(record.id).find(({ kind }) => kind === 'land');
    if (!landing) return undefined;
    return landing.isWaiting ? 'queued' : operations.describe(record.id)?.job ? 'checking' : 'landing';
  }

  land({ agent: name, operationId, ...params }: CommandParams<'land.start'>): Promise<Landed> {
    return this.start(operationId, name, async () => {
      const { roster, worktrees, commits, sources } = this.work;
      const agent = roster.find(name);
      const { path } = worktrees.require(agent.record);
      const { checkout, shown } = await commits.read(agent, params.tree);
      const base = await sources.requireBase(agent, checkout.git, params.onto);
      return {
        agentId: agent.record.id,
        keys: [path, `landings in ${checkout.commonDir}`, ...(base.checkout ? [base.checkout] : [])],
        purpose: `the landing of ${agent.record.name}`,
        params: { ...params, tree: shown },
      };
    });
  }

  async preview(agent: Supervisor, onto: string | undefined): Promise<LandPreview> {
    const { commits, sources, survey, setup, races, worktrees } = this.work;
    const worktree = worktrees.require(agent.record);
    const pending = await commits.read(agent);
    const { git, storeGit } = pending.checkout;
    const base = onto ? await sources.requireBase(agent, git, onto) : await sources.findBase(worktree, git);
    const target = base && (await targetOf(storeGit, worktree, pending.parents, base));
    const merged =
      target && (await mergeWithBase(storeGit, await commits.carrierOf(pending), target).catch(() => undefined));
    const isExact = target && merged && merged.conflicts.length === 0 && !pending.snapshot.submodules;
    const files = isExact ? await changedFiles(storeGit, target.tip, merged.tree) : (await survey.fresh(agent)).files;
    const asked = async (strategy: Strategy): Promise<string | undefined> => {
      if (!target) return pending.isCommitted ? undefined : commitMessage(this.work, agent, 'committedSeq');
      const { message, isNeeded } = await messageFor(this.work, {
        agent,
        pending,
        target,
        strategy: strategyFor(strategy, target),
      });
      return isNeeded ? message : undefined;
    };
    const isNew = worktree.pullRequest?.state !== 'open';
    const push =
      isNew || !pending.isCommitted ? commitMessage(this.work, agent, isNew ? 'landedSeq' : 'committedSeq') : undefined;
    const { file } = await setup.read(agent.record.workspaceId);
    return {
      tree: pending.shown,
      changes: diffstatOf(files),
      base: base?.name,
      messages: { merge: await asked('merge'), squash: await asked('squash'), rebase: await asked('rebase'), push },
      draft: draftOf(this.work, agent),
      checks: checksOf(races.checkOf(agent), file?.check),
    };
  }

  private async run(context: Context): Promise<Landed> {
    const { roster, worktrees, checkouts, commits, survey } = this.work;
    const agent = roster.find(context.agentId);
    const { baseTip, move, ...landed } = context.plan ?? context.commit(await this.plan(agent, context));
    const worktree = worktrees.require(agent.record);
    const checkout = await this.work.requireCheckout(agent);
    const { git } = checkout;
    const base = await this.work.sources.branchNamed(worktree, git, landed.base);
    if (!base.local || !(await isAncestor(git, landed.commit, base.local))) {
      const there = base.checkout ? await checkouts.find(base.checkout) : undefined;
      const moveBase = (): Promise<void> => fastForward(git, base, landed.commit);
      await (there ? there.write(moveBase) : moveBase());
    }
    const added = await git.lines(['rev-list', `${baseTip}..${landed.commit}`]);
    worktrees.change(worktree, {
      base: base.name,
      landed: [...added, ...(worktree.landed ?? [])].slice(0, REMEMBERED_COMMITS),
    });
    const notes = await commits.moveBranch(checkout, move).then(
      () => landed.notes,
      (error: unknown) => {
        if (this.work.isDisposed) throw error;
        return [...landed.notes, unfollowed(error)];
      },
    );
    const what = `landed on ${base.name} as ${landed.commit.slice(0, 7)}`;
    this.work.report(
      agent,
      [`${counted(landed.files.length, 'file')} ${what}.`, ...notes].join(' '),
      `Your work has ${what}. Your folder may now hold others' changes too.`,
    );
    markTaken(this.work, agent, true);
    await survey.all();
    return { agent: agent.record.name, ...landed, notes };
  }

  private async plan(agent: Supervisor, context: Context, attempt = 1): Promise<Plan> {
    const { commits, merges, sources, setup, races, checks } = this.work;
    const { name, workspaceId } = agent.record;
    const { params } = context;
    const startedAt = Date.now();
    const commands = params.skipCheck ? [] : checksOf(races.checkOf(agent), (await setup.confirmed(workspaceId)).check);
    const pending = await commits.read(agent, params.tree);
    const { git, storeGit } = pending.checkout;
    const base = await sources.requireBase(agent, git, params.onto);
    const target = await targetOf(storeGit, this.work.worktrees.require(agent.record), pending.parents, base);
    const { tip: baseTip } = target;
    const joining = { agent, pending, target, strategy: strategyFor(params.strategy, target) };
    await merges.requireResolved(agent, pending);
    await commits.requireNothingCopied(agent, pending, target.fork, joining.strategy !== 'squash');
    const { tree, conflicts } = await mergeWithBase(storeGit, await commits.carrierOf(pending), target);
    if (conflicts.length > 0) throw conflictError(name, base.name, conflicts);
    await commits.requireSubmodulesPushed(agent, pending, baseTip, tree);
    if (tree === (await treeOf(git, baseTip)))
      throw new MusterError('nothing-to-do', `${name} has nothing that ${base.name} lacks.`);
    await requireNoOverwrite(storeGit, base, tree);

    const vetted = await vet(this.work, joining, tree, params, watcherOf(context));
    for (const command of commands) {
      context.progress('Waiting to check the merged result');
      const position = { tree: vetted.merged, heads: [baseTip], branch: pending.branch };
      const job = await checks.run(agent, position, command, watcherOf(context)).catch((error: unknown) => {
        throw error instanceof JobError ? new JobError(error.code, error.job, 'Nothing has landed. ') : error;
      });
      if (job.state !== 'passed') throw new JobError('script-failed', job, 'Nothing has landed. ');
    }

    await this.waitForTurnsIn(await sources.requireBase(agent, git, params.onto), context);
    const present = await sources.requireBase(agent, git, params.onto);
    if ((await tipOf(git, present)) !== baseTip) {
      if (attempt < MAX_ATTEMPTS) return this.plan(agent, context, attempt + 1);
      throw new MusterError(
        'changed',
        `${present.name} moved during each of ${MAX_ATTEMPTS} checks. Nothing has landed.`,
      );
    }
    // The user's settings can depend on the branch that is checked out.
    const made = await makeCommits(this.work, storeGit.at(present.checkout ?? git.cwd), joining, vetted);
    await commits.requireUnmoved(agent, pending, startedAt, made.move.next);
    await requireNoOverwrite(storeGit, present, made.commit);
    await pending.checkout.publish([made.commit, made.move.own, made.move.next]);
    const files = (await changedFiles(storeGit, baseTip, made.commit)).map(({ path }) => path);
    return { ...made, base: present.name, baseTip, files, leftOut: pending.leftOut };
  }

  /** An agent that works where the base is checked out ends its turn first. Its next message waits for the lease. */
  private async waitForTurnsIn({ checkout }: Branch, { extend, progress, signal }: Context): Promise<void> {
    if (checkout) extend(checkout);
    for (const other of checkout ? this.work.agentsIn(checkout) : []) {
      const isWriting = (): boolean => this.work.writersIn(checkout ?? '').includes(other);
      if (isWriting()) progress(`Waiting for ${other.record.name} to end its turn in ${checkout}`);
      await other.until(() => !isWriting(), signal).catch(() => signal.throwIfAborted());
      await this.work.checkpoints.filesRead(other);
    }
    progress('Landing');
  }
}

const checksOf = (...commands: (string | undefined)[]): string[] => [
  ...new Set(commands.flatMap((command) => command || [])),
];
