import type { Receipt } from '../../shared/agent';
import { errorData, MusterError } from '../../shared/errors';
import { listed } from '../../shared/text';
import type { Supervisor } from '../agents/supervisor';
import { defaultRemote, findBranch, headBranch, resolve } from '../workspaces/git/refs';
import { unsavedPaths } from '../workspaces/git/unsaved';
import { feedbackMessage } from '../workspaces/github/feedback';
import { requireGh } from '../workspaces/github/gh';
import { createPull, type PullView, summarizePull, viewPull } from '../workspaces/github/pull-requests';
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
    const { upstream } = await findBranch(git, branch);
    const remote = upstream?.remote ?? (await defaultRemote(git));
    if (!remote) throw new MusterError('not-found', `${worktree.source} has no remote to push to.`);
    if ((await this.work.survey.fresh(agent)).files.length === 0)
      throw new MusterError('nothing-to-do', `${name} has no changes to push.`);

    await branches.adopt(await branches.seal(agent, message));
    const head = (!worktree.isOwnBranch && upstream?.remoteRef.replace('refs/heads/', '')) || branch;
    // The pre-push hook is how Git LFS sends its files.
    await git
      .run(
        ['push', '--quiet', '--set-upstream', '--end-of-options', remote, `refs/heads/${branch}:refs/heads/${head}`],
        { withHooks: true },
      )
      .catch((error: unknown) => {
        if (!/fetch first|non-fast-forward/.test(errorData(error).message)) throw error;
        throw new MusterError(
          'git',
          `${remote}/${head} has commits that ${name} lacks; run \`git pull --no-rebase\` in ${git.cwd} first.`,
        );
      });
    const known = await viewPull(git, head).catch((error: unknown) => {
      if (errorData(error).code !== 'not-found') throw error;
    });
    const view =
      known?.state === 'OPEN'
        ? known
        : await viewPull(git, await createPull(git, head, worktree.base, message ?? branches.message(agent)));
    if (archiveOnMerge !== undefined) worktrees.change(worktree, { archiveOnMerge });
    this.work.report(
      agent,
      `Its work was committed and pushed to ${view.url}.`,
      `Your work was committed and pushed to ${view.url}.`,
    );
    await this.take(agent, worktree, view, await resolve(git, `refs/heads/${branch}`));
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
    const { pullRequest, branch } = this.work.branches.requireWorktree(agent);
    return viewPull((await this.work.requireCheckout(agent)).git, pullRequest?.url ?? branch);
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
