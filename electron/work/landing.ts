import type { CommandParams } from '../../shared/commands';
import { errorData, MusterError } from '../../shared/errors';
import { counted, listed } from '../../shared/text';
import type { AgentGit, Job, Landed, LandPreview, Strategy } from '../../shared/work';
import { jobTitle } from '../../shared/work-wording';
import type { Supervisor } from '../agents/supervisor';
import { JobError } from '../jobs/jobs';
import type { OperationContext, StartOperation } from '../jobs/operations';
import { advance, requireNoClash } from '../workspaces/git/advance';
import { commit, conflictError, join, requireSignedIfAsked } from '../workspaces/git/commits';
import { changedFiles, diffstatOf } from '../workspaces/git/diff';
import { mergeCommits, mergeTrees } from '../workspaces/git/merge';
import { type Branch, isAncestor, listBranches, tipOf, treeOf } from '../workspaces/git/refs';
import type { Watcher } from './check-worktrees';
import { commitMessage, markTaken } from './commit-messages';
import type { BranchMove, PendingWork } from './commits';
import type { Work } from './work';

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

/** The merged result as the user's hooks have passed it. */
interface Vetted {
  /** The agent's own tree, and that merged with the base. */
  own: string;
  merged: string;
  message: string;
  mergeMessage?: string;
  notes: string[];
}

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
    return this.start(operationId, async () => {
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
    const baseTip = base && (await tipOf(git, base));
    const merged =
      baseTip && (await mergeCommits(storeGit, baseTip, await commits.carrierOf(pending)).catch(() => undefined));
    const isExact = baseTip && merged && merged.conflicts.length === 0 && !pending.snapshot.submodules;
    const files = isExact ? await changedFiles(storeGit, baseTip, merged.tree) : (await survey.fresh(agent)).files;
    const asked = async (strategy: Strategy): Promise<string | undefined> => {
      const { message, isNeeded } = await this.messageFor(agent, pending, strategy, base?.name, baseTip);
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
      checks: checksOf(races.checkOf(agent), file?.check),
    };
  }

  /** The default message, and whether a commit would be made that takes one. */
  private async messageFor(
    agent: Supervisor,
    { checkout: { git }, isCommitted, head, merging, branch }: PendingWork,
    strategy: Strategy,
    base = 'the base',
    baseTip = head,
  ): Promise<{ message: string; isNeeded: boolean }> {
    const own = await git.lines(['rev-list', '--parents', `${baseTip}..${head}`]);
    const hasMerges = merging.length > 0 || own.some((line) => line.split(' ').length > 2);
    const isWhole = strategy === 'squash' || (strategy === 'rebase' && hasMerges);
    const isNeeded = isWhole || !isCommitted;
    if (strategy === 'merge' && merging.length > 0) return { message: `Merge ${base} into ${branch}`, isNeeded };
    if (isWhole && isCommitted && own.length === 1)
      return { message: (await git.text(['log', '-1', '--no-show-signature', '--format=%B', head])).trim(), isNeeded };
    return { message: commitMessage(this.work, agent, isWhole ? 'landedSeq' : 'committedSeq'), isNeeded };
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
      const moveBase = (): Promise<void> => advance(git, base, landed.commit);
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
    const baseTip = await tipOf(git, base);
    await merges.requireResolved(agent, pending);
    const { tree, conflicts } = await mergeCommits(storeGit, baseTip, await commits.carrierOf(pending));
    if (conflicts.length > 0) throw conflictError(name, base.name, conflicts);
    await commits.requireSubmodulesPushed(agent, pending, baseTip, tree);
    if (tree === (await treeOf(git, baseTip)))
      throw new MusterError('nothing-to-do', `${name} has nothing that ${base.name} lacks.`);
    await requireNoClash(storeGit, base, tree);

    const vetted = await this.vet(agent, context, pending, { base: base.name, baseTip, tree });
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
    const plan = await this.makeCommits(agent, params.strategy, pending, vetted, present, baseTip);
    await commits.requireUnmoved(agent, pending, startedAt);
    await requireNoClash(storeGit, present, plan.commit);
    await pending.checkout.publish([plan.commit, plan.move.own, plan.move.next]);
    return plan;
  }

  /** The pre-commit hook sees the whole landing, since the agent's own commits may have been made without it. */
  private async vet(
    agent: Supervisor,
    context: Context,
    pending: PendingWork,
    { base, baseTip, tree }: { base: string; baseTip: string; tree: string },
  ): Promise<Vetted> {
    const { hooks, commits } = this.work;
    const { strategy, noVerify, message: typed } = context.params;
    const { branch, checkout } = pending;
    const { message: usual, isNeeded } = await this.messageFor(agent, pending, strategy, base, baseTip);
    const draft = { tree, heads: [baseTip], branch, message: typed ?? usual };
    const watcher = watcherOf(context);
    const { tree: merged, message } = noVerify ? draft : await hooks.commit(agent, draft, watcher, isNeeded);
    const own = await mergeTrees(checkout.storeGit, tree, pending.tree, merged);
    if (own.conflicts.length > 0)
      throw new MusterError(
        'conflict',
        `The pre-commit hook rewrote lines of ${base} in ${listed(own.conflicts)}; update the agent first.`,
      );
    const rewritten =
      merged === tree ? [] : (await changedFiles(checkout.storeGit, tree, merged)).map(({ path }) => path);
    const notes = rewritten.length > 0 ? [`The pre-commit hook changed ${listed(rewritten)}.`] : [];
    const isUnused = typed !== undefined && !isNeeded && rewritten.length === 0;
    const vetted = { own: own.tree, merged, message, notes };
    if (isUnused && strategy === 'rebase') notes.push('All was committed already, so the message was not used.');
    if (strategy !== 'merge') return vetted;
    const tip = await commits.carrierOf(pending);
    if (!isUnused && (await isAncestor(checkout.storeGit, baseTip, tip))) return vetted;
    const merge = { tree: merged, heads: [baseTip, tip], branch, message: isUnused ? message : `Merge ${branch}` };
    return {
      ...vetted,
      mergeMessage: noVerify ? merge.message : await hooks.merge(agent, merge, watcher, typed ?? usual),
    };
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

  private async makeCommits(
    agent: Supervisor,
    strategy: Strategy,
    pending: PendingWork,
    vetted: Vetted,
    base: Branch,
    baseTip: string,
  ): Promise<Plan> {
    const { commits, worktrees } = this.work;
    const { checkout, head, branch } = pending;
    const worktree = worktrees.require(agent.record);
    // The user's settings can depend on the branch that is checked out.
    const git = checkout.storeGit.at(base.checkout ?? checkout.root);
    const tip = await commits.make(pending, vetted.own, vetted.message, git);
    const own = vetted.own === pending.tree ? tip : await commits.make(pending, pending.tree, vetted.message, git);
    const landed = await join(git, strategy, { ...vetted, base: base.name, baseTip, name: branch, tip });
    if ((await treeOf(git, landed)) !== vetted.merged)
      throw new MusterError(
        'conflict',
        `What the pre-commit hook changed does not merge with ${base.name}; update the agent first.`,
      );
    await requireSignedIfAsked(git, strategy === 'merge' ? tip : landed, agent.record.name);

    // A branch that others may have is never rewritten.
    const follow = async (): Promise<string> => {
      if (branch !== worktree.branch) throw new MusterError('in-use', `it has switched to ${branch}.`);
      await commits.requireIgnoredSpared(pending, base.name, landed);
      const [{ upstream } = {}] = await listBranches(git, branch);
      const isPrivate = worktree.isOwnBranch && !upstream && !worktree.pullRequest;
      if (isPrivate || (await isAncestor(git, tip, landed))) return landed;
      return commit(git, vetted.merged, [tip, landed], `Merge ${base.name} into ${branch}`);
    };
    const notes = [...vetted.notes];
    const next = await follow().catch((error: unknown) => {
      notes.push(unfollowed(error));
      return tip;
    });
    const files = (await changedFiles(git, baseTip, landed)).map(({ path }) => path);
    return {
      base: base.name,
      baseTip,
      commit: landed,
      files,
      leftOut: pending.leftOut,
      notes,
      move: { head, own, next },
    };
  }
}

const checksOf = (...commands: (string | undefined)[]): string[] => [
  ...new Set(commands.flatMap((command) => command || [])),
];

const unfollowed = (error: unknown): string => `Its own branch did not follow: ${errorData(error).message}`;
