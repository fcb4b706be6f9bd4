import type { Receipt } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { counted, listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { findPull } from '../../git/github/branch-pulls';
import { feedbackMessage } from '../../git/github/feedback';
import { requireGh } from '../../git/github/gh';
import { findOrCreatePull, pushBranch, pushLargeFiles } from '../../git/github/publish';
import { type PullView, summarizePull, viewPull } from '../../git/github/pull-requests';
import { choosePushTarget, type PushTarget } from '../../git/github/push-target';
import { headBranch, isAncestor, listBranches, resolve } from '../../git/refs';
import type { Git } from '../../git/run';
import type { OperationContext, StartOperation } from '../../jobs/operations';
import type { Work } from '../worktrees/work';
import type { Worktree } from '../worktrees/worktrees';
import { commitMessage, markTaken } from './commit-messages';
import { commitWork } from './commit-work';
import type { BranchMove } from './commits';
import { watcherOf } from './landing';

/** GitHub sends a desktop no events, so an open pull request is asked after: more often while its checks run. */
const CHECKING_MS = 30_000;
const OPEN_MS = 300_000;

export type PushParams = Omit<CommandParams<'pull.publish'>, 'agent' | 'operationId'> & { tree: string };

interface Plan {
  move: BranchMove;
  target: PushTarget;
  /** Of a pull request that is opened. */
  message: string;
}

/** Agents' pull requests. */
export class Pulls {
  private readonly work: Work;
  private readonly start: StartOperation<PushParams, { agentId: string; url: string }>;
  private timer: NodeJS.Timeout | undefined;

  constructor(work: Work) {
    this.work = work;
    this.start = work.operations.define<PushParams, Plan, { agentId: string; url: string }>('push', {
      doing: 'Pushing',
      run: (context) => this.push(context),
      describe: ({ url }) => `Pushed to ${url}.`,
    });
  }

  async publish({ agent: name, operationId, ...params }: CommandParams<'pull.publish'>): Promise<Supervisor> {
    const { roster, worktrees, commits } = this.work;
    const { agentId } = await this.start(operationId, name, async () => {
      const agent = roster.find(name);
      const { id, name: own } = agent.record;
      const { path, isForeign } = worktrees.require(agent.record);
      await requireGh((await this.work.requireCheckout(agent)).git);
      if (isForeign)
        throw new MusterError(
          'unsupported',
          `The pull request of ${own} comes from another repository, to which Muster does not push.`,
        );
      const { shown } = await commits.read(agent, params.tree);
      return { agentId: id, keys: [path], purpose: `the push of ${own}`, params: { ...params, tree: shown } };
    });
    return roster.find(agentId);
  }

  async refresh(agent: Supervisor): Promise<Supervisor> {
    await this.take(agent, this.work.worktrees.require(agent.record), await this.view(agent));
    return agent;
  }

  refreshOpen(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const { agent } of this.open()) void this.work.inBackground(this.refresh(agent));
    this.schedule();
  }

  async send(agent: Supervisor, operationId?: string): Promise<Receipt> {
    const { git } = await this.work.requireCheckout(agent);
    return this.work.tell(agent, await feedbackMessage(git, await this.view(agent)), operationId);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private async push(context: OperationContext<PushParams, Plan>): Promise<{ agentId: string; url: string }> {
    const { roster, worktrees, commits, hooks, survey } = this.work;
    const { agentId, params } = context;
    const agent = roster.find(agentId);
    const { move, target, message } = context.plan ?? context.commit(await this.plan(agent, context));
    const worktree = worktrees.require(agent.record);
    const checkout = await this.work.requireCheckout(agent);
    const { git } = checkout;
    await commits.moveBranch(checkout, move);
    markTaken(this.work, agent, false, params.message);
    survey.soon(agent);
    if (params.noVerify || !(await hooks.push(agent, target, watcherOf(context)))) await pushLargeFiles(git, target);
    context.progress('Pushing');
    const pushed = await pushBranch(git, target);
    const view = await findOrCreatePull(git, target, message);
    if (params.archiveOnMerge !== undefined) worktrees.change(worktree, { archiveOnMerge: params.archiveOnMerge });
    this.work.report(
      agent,
      `Its work was committed and pushed to ${view.url}.`,
      `Your work was committed and pushed to ${view.url}.`,
    );
    await this.take(agent, worktree, view, pushed);
    return { agentId, url: view.url };
  }

  private async plan(agent: Supervisor, context: OperationContext<PushParams, Plan>): Promise<Plan> {
    const { worktrees, commits, merges, sources, survey } = this.work;
    const { name } = agent.record;
    const startedAt = Date.now();
    const worktree = worktrees.require(agent.record);
    const pending = await commits.read(agent, context.params.tree);
    const { checkout } = pending;
    const { git } = checkout;
    const branch = await headBranch(git);
    if (!branch) throw new MusterError('unsupported', `${name} has no branch checked out to push.`);
    const { pullRequest, startedOnPull } = worktree;
    const startedOn = startedOnPull ? { pullUrl: startedOnPull, branch: worktree.branch } : undefined;
    const baseBranch = await sources.findBase(worktree, git);
    const base = baseBranch?.name ?? worktree.base;
    const target = await choosePushTarget(git, { branch, base, pullUrl: pullRequest?.url, startedOn });
    const { files, fork } = await survey.fresh(agent);
    if (files.length === 0) throw new MusterError('nothing-to-do', `${name} has no changes to push.`);
    await merges.requireResolved(agent, pending);
    await commits.requireSubmodulesPushed(agent, pending, fork.tree, pending.tree);
    const message = context.params.message ?? commitMessage(this.work, agent, 'landedSeq');
    await commits.requireNothingCopied(agent, pending, fork, true);
    if (baseBranch?.upstream && fork.commit && !context.params.confirmed)
      await requirePublished(git, fork.commit, baseBranch.name);
    const move = await commitWork(
      this.work,
      agent,
      pending,
      context,
      await lastPushed(git, branch, pending.head, fork.commit),
    );
    await commits.requireUnmoved(agent, pending, startedAt, move.next);
    await checkout.publish([move.own, move.next]);
    return { move, target, message };
  }

  private async view(agent: Supervisor): Promise<PullView> {
    const worktree = this.work.worktrees.require(agent.record);
    const { git } = await this.work.requireCheckout(agent);
    if (worktree.pullRequest) return viewPull(git, worktree.pullRequest.url);
    const branch = (await headBranch(git)) ?? worktree.branch;
    const url = await findPull(git, branch);
    if (!url) throw new MusterError('not-found', `${branch} has no pull request.`);
    return viewPull(git, url);
  }

  private open(): { agent: Supervisor; worktree: Worktree }[] {
    return this.work.worktrees.all().flatMap((worktree) => {
      const agents = worktree.pullRequest?.state === 'open' ? this.work.agentsIn(worktree.path) : [];
      const agent =
        agents.find(({ record }) => record.id === worktree.id) ?? agents.find(({ record }) => !record.mirror);
      return agent ? { agent, worktree } : [];
    });
  }

  private schedule(): void {
    clearTimeout(this.timer);
    const checks = this.open().map(({ worktree }) => worktree.pullRequest?.checks ?? []);
    const isChecking = checks.flat().some(({ bucket }) => bucket === 'pending');
    if (checks.length > 0 && !this.work.isDisposed)
      this.timer = setTimeout(() => this.refreshOpen(), isChecking ? CHECKING_MS : OPEN_MS).unref();
  }

  private async take(agent: Supervisor, worktree: Worktree, view: PullView, pushed?: string): Promise<void> {
    const pullRequest = await summarizePull((await this.work.requireCheckout(agent)).git, view, pushed);
    const wasOpen = worktree.pullRequest?.state === 'open';
    this.work.worktrees.change(worktree, { pullRequest });
    agent.announce();
    this.schedule();
    if (!wasOpen || view.state !== 'MERGED' || !worktree.archiveOnMerge) return;
    await this.archive(agent, view).catch((error: unknown) =>
      agent.ledger.note(`Its pull request is merged, and it was not archived: ${errorData(error).message}`),
    );
  }

  /** The user asked for this beforehand, but not for an agent that has gone on working, nor for any loss. */
  private async archive(agent: Supervisor, { headRefOid }: PullView): Promise<void> {
    const { git } = await this.work.requireCheckout(agent);
    const merged = (await resolve(git, `${headRefOid}^{tree}`)) ?? headRefOid;
    await this.work.removal.remove(agent.record.id, {
      mayInterrupt: false,
      losses: 'provided',
      needsTeardown: true,
      merged,
    });
  }
}

/** The commits that the agent's branch got from the base are not in its diff, and a push would send them too. */
async function requirePublished(git: Git, fork: string, base: string): Promise<void> {
  const subjects = await git.lines(['log', '--no-show-signature', '--format="%s"', fork, '--not', '--remotes']);
  if (subjects.length > 0)
    throw new MusterError(
      'needs-confirmation',
      `The push would also publish ${counted(subjects.length, 'commit')} from ${base} that no remote has: ${listed(subjects, 5)}.`,
    );
}

/** From where on the branch's own work has not been pushed. */
async function lastPushed(
  git: Git,
  branch: string,
  head: string,
  fork: string | undefined,
): Promise<string | undefined> {
  const [{ upstream } = {}] = await listBranches(git, branch);
  const pushed = upstream && (await resolve(git, upstream.ref));
  return pushed && fork && (await isAncestor(git, fork, pushed)) && (await isAncestor(git, pushed, head))
    ? pushed
    : fork;
}
