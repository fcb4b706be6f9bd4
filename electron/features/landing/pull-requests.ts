import pLimit from 'p-limit';
import type { Receipt } from '../../../shared/contract/agents/turns';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Lifetime } from '../../core/lifetime';
import { findPull } from '../../git/github/branch-pulls';
import { feedbackMessage } from '../../git/github/feedback';
import { type PullView, summarizePull, viewPull } from '../../git/github/pull-requests';
import { headBranch, resolve } from '../../git/refs';
import type { Removal } from '../archives/removal';
import { sendAsUser } from '../worktrees/messages';
import type { WorkingCopies, WorkingCopy } from '../worktrees/working-copy';
import type { Worktree } from '../worktrees/worktree';

/** GitHub sends a desktop app no events, so open pull requests are polled: more often while their checks run. */
const POLL_WHILE_CHECKING_MS = 30_000;
const POLL_MS = 300_000;
/** Each poll is a process of gh. */
const POLLS_AT_ONCE = 4;

interface Deps {
  lifetime: Lifetime;
  workingCopies: WorkingCopies;
  removal: Removal;
}

/** Keeps the state of agents' pull requests, and archives an agent on a merge if the user asked for that. */
export class PullRequests {
  private readonly deps: Deps;
  private readonly limit = pLimit(POLLS_AT_ONCE);
  private readonly waiting = new Set<Worktree>();
  private timer: NodeJS.Timeout | undefined;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async refresh(copy: WorkingCopy): Promise<void> {
    await this.save(copy, copy.requireWorktree(), await this.fetch(copy));
  }

  refreshOpen(): void {
    for (const copy of this.open()) void this.deps.lifetime.inBackground(this.poll(copy));
    this.schedule();
  }

  /** Sends the agent its pull request's comments and failed checks. */
  async sendFeedback(copy: WorkingCopy, operationId?: string): Promise<Receipt> {
    const { git } = await copy.checkout();
    return sendAsUser(copy.agent, await feedbackMessage(git, await this.fetch(copy)), operationId);
  }

  /** The message about its failed checks alone, with their logs. */
  async failedChecksText(copy: WorkingCopy): Promise<string> {
    const { git } = await copy.checkout();
    return feedbackMessage(git, await this.fetch(copy), { withComments: false });
  }

  /** `pushed` is a commit that has just been pushed, which `view` may not show yet. */
  async save(copy: WorkingCopy, worktree: Worktree, view: PullView, pushed?: string): Promise<void> {
    const { agent } = copy;
    const pullRequest = await summarizePull((await copy.checkout()).git, view, pushed);
    const wasOpen = worktree.pullRequest?.state === 'open';
    worktree.update({ pullRequest });
    agent.announce();
    if (wasOpen && view.state === 'MERGED') copy.markChanged();
    this.schedule();
    if (!wasOpen || view.state !== 'MERGED' || !worktree.archiveOnMerge) return;
    await this.archive(copy, view).catch((error: unknown) =>
      agent.note(`Its pull request is merged, and it was not archived: ${errorData(error).message}`),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private async poll(copy: WorkingCopy): Promise<void> {
    const worktree = copy.requireWorktree();
    if (this.waiting.has(worktree)) return;
    this.waiting.add(worktree);
    const view = await this.limit(() => {
      this.waiting.delete(worktree);
      return this.deps.lifetime.isClosed ? undefined : this.fetch(copy);
    });
    if (view) await this.save(copy, worktree, view);
  }

  private async fetch(copy: WorkingCopy): Promise<PullView> {
    const worktree = copy.requireWorktree();
    const { git } = await copy.checkout();
    if (worktree.pullRequest) return viewPull(git, worktree.pullRequest.url);
    const branch = (await headBranch(git)) ?? worktree.branch;
    const url = await findPull(git, branch);
    if (!url) throw new MusterError('not-found', `${branch} has no pull request.`);
    return viewPull(git, url);
  }

  /** Each worktree with an open pull request, through its owner or else another agent in it. */
  private open(): WorkingCopy[] {
    const all = this.deps.workingCopies.all().filter(({ worktree }) => worktree?.pullRequest?.state === 'open');
    return [...Map.groupBy(all, ({ worktree }) => worktree)].flatMap(
      ([worktree, copies]) => copies.find(({ agent }) => agent.record.id === worktree?.id) ?? copies.slice(0, 1),
    );
  }

  private schedule(): void {
    clearTimeout(this.timer);
    const checks = this.open().map(({ worktree }) => worktree?.pullRequest?.checks ?? []);
    const isChecking = checks.flat().some(({ bucket }) => bucket === 'pending');
    if (checks.length > 0 && !this.deps.lifetime.isClosed)
      this.timer = setTimeout(() => this.refreshOpen(), isChecking ? POLL_WHILE_CHECKING_MS : POLL_MS).unref();
  }

  /** The user agreed to this beforehand. That does not cover an agent that has gone on working, or any loss. */
  private async archive(copy: WorkingCopy, { headRefOid }: PullView): Promise<void> {
    const { git } = await copy.checkout();
    const merged = (await resolve(git, `${headRefOid}^{tree}`)) ?? headRefOid;
    await this.deps.removal.remove(copy.agent.record.id, {
      mayInterrupt: false,
      losses: 'provided',
      needsTeardown: true,
      merged,
    });
  }
}
