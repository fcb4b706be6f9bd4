import type { Receipt } from '../../shared/agent';
import { errorData, MusterError } from '../../shared/errors';
import { listed } from '../../shared/text';
import type { Supervisor } from '../agents/supervisor';
import { headBranch, resolve } from '../workspaces/git/refs';
import { unsavedPaths } from '../workspaces/git/unsaved';
import { findPull } from '../workspaces/github/branch-pulls';
import { feedbackMessage } from '../workspaces/github/feedback';
import { requireGh } from '../workspaces/github/gh';
import { findOrCreatePull, pushBranch } from '../workspaces/github/publish';
import { type PullView, summarizePull, viewPull } from '../workspaces/github/pull-requests';
import { choosePushTarget } from '../workspaces/github/push-target';
import type { Work } from './work';
import type { Worktree } from './worktrees';

/** GitHub sends a desktop no events, so an open pull request is asked after: more often while its checks run. */
const CHECKING_MS = 30_000;
const OPEN_MS = 300_000;

/** Agents' pull requests. */
export class Pulls {
  private readonly work: Work;
  private timer: NodeJS.Timeout | undefined;

  constructor(work: Work) {
    this.work = work;
  }

  async publish(
    agent: Supervisor,
    { message, archiveOnMerge }: { message?: string; archiveOnMerge?: boolean },
  ): Promise<Supervisor> {
    const { branches, worktrees } = this.work;
    const { name } = agent.record;
    const worktree = branches.requireWorktree(agent);
    const { git } = await this.work.requireCheckout(agent);
    await requireGh(git);
    if (worktree.isForeign)
      throw new MusterError(
        'unsupported',
        `The pull request of ${name} comes from another repository, to which Muster does not push.`,
      );
    const branch = await headBranch(git);
    if (!branch) throw new MusterError('unsupported', `${name} has no branch checked out to push.`);
    const { base, pullRequest, startedOnPull } = worktree;
    const startedOn = startedOnPull ? { pullUrl: startedOnPull, branch: worktree.branch } : undefined;
    const target = await choosePushTarget(git, { branch, base, pullUrl: pullRequest?.url, startedOn });
    if ((await this.work.survey.fresh(agent)).files.length === 0)
      throw new MusterError('nothing-to-do', `${name} has no changes to push.`);

    await branches.adopt(await branches.seal(agent, message));
    const pushed = await pushBranch(git, target);
    const view = await findOrCreatePull(git, target, message ?? branches.message(agent));
    if (archiveOnMerge !== undefined) worktrees.change(worktree, { archiveOnMerge });
    this.work.report(
      agent,
      `Its work was committed and pushed to ${view.url}.`,
      `Your work was committed and pushed to ${view.url}.`,
    );
    await this.take(agent, worktree, view, pushed);
    return agent;
  }

  async refresh(agent: Supervisor): Promise<Supervisor> {
    await this.take(agent, this.work.branches.requireWorktree(agent), await this.view(agent));
    return agent;
  }

  refreshOpen(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const { agent } of this.open()) void this.work.inBackground(this.refresh(agent));
    this.schedule();
  }

  async send(agent: Supervisor): Promise<Receipt> {
    const { git } = await this.work.requireCheckout(agent);
    return this.work.tell(agent, await feedbackMessage(git, await this.view(agent)));
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private async view(agent: Supervisor): Promise<PullView> {
    const worktree = this.work.branches.requireWorktree(agent);
    const { git } = await this.work.requireCheckout(agent);
    if (worktree.pullRequest) return viewPull(git, worktree.pullRequest.url);
    const branch = (await headBranch(git)) ?? worktree.branch;
    const url = await findPull(git, branch);
    if (!url) throw new MusterError('not-found', `${branch} has no pull request.`);
    return viewPull(git, url);
  }

  private open(): { agent: Supervisor; worktree: Worktree }[] {
    return this.work.worktrees.all().flatMap((worktree) => {
      const [agent] = worktree.pullRequest?.state === 'open' ? this.work.archives.agentsIn(worktree) : [];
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

  /** The person asked for this beforehand, ignored files and all, but not for an agent that has gone on working. */
  private async archive(agent: Supervisor, { headRefOid }: PullView): Promise<void> {
    const { checkout, snapshot } = await this.work.survey.fresh(agent);
    this.work.roster.requireAtRest(agent);
    if (snapshot.tree !== (await resolve(checkout.git, `${headRefOid}^{tree}`)))
      throw new MusterError('dirty', 'it has work that the pull request lacks.');
    const unsaved = [...(await unsavedPaths(checkout.git)).work, ...(snapshot.leftOut ?? [])];
    if (unsaved.length > 0) throw new MusterError('dirty', `an archive cannot hold ${listed(unsaved)}.`);
    await this.work.archives.remove(agent, true);
  }
}
