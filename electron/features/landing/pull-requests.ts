import type { Receipt } from '../../../shared/contract/agents/turns';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { AgentHandle } from '../../agents/handle';
import type { Lifetime } from '../../core/lifetime';
import { findPull } from '../../git/github/branch-pulls';
import { feedbackMessage } from '../../git/github/feedback';
import { type PullView, summarizePull, viewPull } from '../../git/github/pull-requests';
import { headBranch, resolve } from '../../git/refs';
import type { Removal } from '../archives/removal';
import type { AgentFolders } from '../worktrees/agent-folders';
import { sendAsUser } from '../worktrees/messages';
import type { Worktree } from '../worktrees/worktree';
import type { Worktrees } from '../worktrees/worktrees';

/** GitHub sends a desktop app no events, so open pull requests are polled: more often while their checks run. */
const POLL_WHILE_CHECKING_MS = 30_000;
const POLL_MS = 300_000;

interface Deps {
  lifetime: Lifetime;
  worktrees: Worktrees;
  folders: AgentFolders;
  removal: Removal;
}

/** Keeps the state of agents' pull requests, and archives an agent on a merge if the user asked for that. */
export class PullRequests {
  private readonly deps: Deps;
  private timer: NodeJS.Timeout | undefined;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async refresh(agent: AgentHandle): Promise<void> {
    await this.save(agent, this.deps.worktrees.require(agent), await this.fetch(agent));
  }

  refreshOpen(): void {
    for (const { agent } of this.open()) void this.deps.lifetime.inBackground(this.refresh(agent));
    this.schedule();
  }

  /** Sends the agent its pull request's comments and failed checks. */
  async sendFeedback(agent: AgentHandle, operationId?: string): Promise<Receipt> {
    const { git } = await this.deps.folders.requireCheckout(agent);
    return sendAsUser(agent, await feedbackMessage(git, await this.fetch(agent)), operationId);
  }

  /** `pushed` is a commit that has just been pushed, which `view` may not show yet. */
  async save(agent: AgentHandle, worktree: Worktree, view: PullView, pushed?: string): Promise<void> {
    const { worktrees, folders } = this.deps;
    const pullRequest = await summarizePull((await folders.requireCheckout(agent)).git, view, pushed);
    const wasOpen = worktree.pullRequest?.state === 'open';
    worktrees.update(worktree, { pullRequest });
    agent.announce();
    this.schedule();
    if (!wasOpen || view.state !== 'MERGED' || !worktree.archiveOnMerge) return;
    await this.archive(agent, view).catch((error: unknown) =>
      agent.note(`Its pull request is merged, and it was not archived: ${errorData(error).message}`),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private async fetch(agent: AgentHandle): Promise<PullView> {
    const worktree = this.deps.worktrees.require(agent);
    const { git } = await this.deps.folders.requireCheckout(agent);
    if (worktree.pullRequest) return viewPull(git, worktree.pullRequest.url);
    const branch = (await headBranch(git)) ?? worktree.branch;
    const url = await findPull(git, branch);
    if (!url) throw new MusterError('not-found', `${branch} has no pull request.`);
    return viewPull(git, url);
  }

  /** Each worktree with an open pull request, and its owner or else another agent in it. */
  private open(): { agent: AgentHandle; worktree: Worktree }[] {
    const { worktrees, folders } = this.deps;
    return worktrees.all().flatMap((worktree) => {
      const agents = worktree.pullRequest?.state === 'open' ? folders.agentsIn(worktree.path) : [];
      const agent =
        agents.find(({ record }) => record.id === worktree.id) ?? agents.find(({ record }) => record.kind !== 'mirror');
      return agent ? { agent, worktree } : [];
    });
  }

  private schedule(): void {
    clearTimeout(this.timer);
    const checks = this.open().map(({ worktree }) => worktree.pullRequest?.checks ?? []);
    const isChecking = checks.flat().some(({ bucket }) => bucket === 'pending');
    if (checks.length > 0 && !this.deps.lifetime.isClosed)
      this.timer = setTimeout(() => this.refreshOpen(), isChecking ? POLL_WHILE_CHECKING_MS : POLL_MS).unref();
  }

  /** The user agreed to this beforehand. That does not cover an agent that has gone on working, or any loss. */
  private async archive(agent: AgentHandle, { headRefOid }: PullView): Promise<void> {
    const { git } = await this.deps.folders.requireCheckout(agent);
    const merged = (await resolve(git, `${headRefOid}^{tree}`)) ?? headRefOid;
    await this.deps.removal.remove(agent.record.id, {
      mayInterrupt: false,
      losses: 'provided',
      needsTeardown: true,
      merged,
    });
  }
}
