import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Strategy } from '../../../shared/contract/landing/constants';
import { listed } from '../../../shared/util/text';
import { commit, requireSignedIfAsked } from '../../git/commits';
import { changedFiles } from '../../git/diff';
import { mergeTrees } from '../../git/merge';
import { isAncestor } from '../../git/refs';
import type { Git } from '../../git/run';
import type { JobWatcher } from '../../jobs/watcher';
import type { GitHooks } from '../checks/git-hooks';
import { mergeWithBase, ownRange, type Target } from '../worktrees/merge-base';
import type { CommitMessages } from './commit-messages';
import { type BranchMove, commitOnTop, mayRewriteBranch, rebaseOwnCommits, temporaryCommitOf } from './commits';
import type { PendingWork } from './pending-work';
import { requireNoIgnoredOverwritten } from './refusals';

/** What lands where, and how. */
export interface LandingRequest {
  pending: PendingWork;
  target: Target;
  strategy: Strategy;
}

/** A landing as the user's hooks have accepted it, with any changes that they made. */
interface Accepted {
  ownTree: string;
  /** `ownTree` merged with the base. */
  mergedTree: string;
  message: string;
  /** Present if a merge commit is to be made, and absent for a fast-forward. */
  mergeMessage?: string;
  notes: string[];
}

/** A merge would bring stray commits along, so a rebase takes its place. */
export const strategyFor = (wanted: Strategy, { mergeBase }: Target): Strategy =>
  wanted === 'merge' && mergeBase.strayTips ? 'rebase' : wanted;

export const branchNotMovedNote = (error: unknown): string =>
  `The agent's own branch was not updated: ${errorData(error).message}`;

/** Makes the commits of a landing, in the snapshot store and through the user's hooks. */
export class LandingCommits {
  private readonly gitHooks: GitHooks;
  private readonly messages: CommitMessages;

  constructor({ gitHooks, messages }: { gitHooks: GitHooks; messages: CommitMessages }) {
    this.gitHooks = gitHooks;
    this.messages = messages;
  }

  /** The default message, and whether the landing makes a commit that needs one. */
  async suggestMessage({ pending, target, strategy }: LandingRequest): Promise<{ message: string; isNeeded: boolean }> {
    const { checkout, isCommitted, head, merging, branch } = pending;
    const { agent } = pending.copy;
    const own = await checkout.git.lines(['rev-list', '--parents', ...ownRange(head, target)]);
    const hasMerges = merging.length > 0 || own.some((line) => line.split(' ').length > 2);
    const isOneCommit = strategy === 'squash' || (strategy === 'rebase' && hasMerges);
    const isNeeded = isOneCommit || !isCommitted;
    if (strategy === 'merge' && merging.length > 0) return { message: `Merge ${target.name} into ${branch}`, isNeeded };
    if (isOneCommit && isCommitted && own.length === 1)
      return {
        message: (await checkout.git.text(['log', '-1', '--no-show-signature', '--format=%B', head])).trim(),
        isNeeded,
      };
    return {
      message: await (isOneCommit ? this.messages.sinceLanding(agent) : this.messages.sinceCommit(agent)),
      isNeeded,
    };
  }

  /** The pre-commit hook sees all of the merged `tree`, because the agent may have made its own commits without it. */
  async runHooks(
    request: LandingRequest,
    tree: string,
    { noVerify, message: typed }: { noVerify: boolean; message?: string },
    watcher: JobWatcher,
  ): Promise<Accepted> {
    const { pending, target, strategy } = request;
    const { copy, branch, checkout } = pending;
    const { message: suggested, isNeeded } = await this.suggestMessage(request);
    const draft = { tree, heads: [target.tip], branch, message: typed ?? suggested };
    const { tree: mergedTree, message } = noVerify ? draft : await this.gitHooks.commit(copy, draft, watcher, isNeeded);
    const own = await mergeTrees(checkout.storeGit, tree, pending.tree, mergedTree);
    if (own.conflicts.length > 0)
      throw new MusterError(
        'conflict',
        `The pre-commit hook rewrote lines of ${target.name} in ${listed(own.conflicts)}; update the agent first.`,
      );
    const rewritten =
      mergedTree === tree ? [] : (await changedFiles(checkout.storeGit, tree, mergedTree)).map(({ path }) => path);
    const isTypedUnused = typed !== undefined && !isNeeded && rewritten.length === 0;
    const notes = [
      rewritten.length > 0 && `The pre-commit hook changed ${listed(rewritten)}.`,
      target.mergeBase.strayTips &&
        `Its branch was based on commits that ${target.name} does not have, so only its own work has landed.`,
      isTypedUnused && strategy === 'rebase' && 'Everything was already committed, so the message was not used.',
    ].filter((note) => typeof note === 'string');
    const accepted = { ownTree: own.tree, mergedTree, message, notes };
    if (strategy !== 'merge') return accepted;
    const tip = await temporaryCommitOf(pending);
    // A message that the user typed and that no other commit takes gets a merge commit, even where a fast-forward would do.
    if (!isTypedUnused && (await isAncestor(checkout.storeGit, target.tip, tip))) return accepted;
    const merge = {
      tree: mergedTree,
      heads: [target.tip, tip],
      branch,
      message: isTypedUnused ? message : `Merge ${branch}`,
    };
    return {
      ...accepted,
      mergeMessage: noVerify ? merge.message : await this.gitHooks.merge(copy, merge, watcher, typed ?? suggested),
    };
  }

  /** Returns the commit that the base moves to, and how the agent's branch moves. `git` is that of the base's checkout. */
  async create(
    git: Git,
    { pending, target, strategy }: LandingRequest,
    { ownTree, mergedTree, message, mergeMessage, notes }: Accepted,
  ): Promise<{ commit: string; move: BranchMove; notes: string[] }> {
    const { copy, head, branch } = pending;
    const worktree = copy.requireWorktree();
    const tip = await commitOnTop(pending, ownTree, message, git);
    const own = ownTree === pending.tree ? tip : await commitOnTop(pending, pending.tree, message, git);
    if ((await mergeWithBase(git, tip, target)).tree !== mergedTree)
      throw new MusterError(
        'conflict',
        `What the pre-commit hook changed does not merge with ${target.name}; update the agent first.`,
      );
    const landed = await {
      squash: () => commit(git, mergedTree, [target.tip], message),
      merge: () => (mergeMessage ? commit(git, mergedTree, [target.tip, tip], mergeMessage) : tip),
      rebase: () => rebaseOwnCommits(git, tip, target, mergedTree, message),
    }[strategy]();
    await requireSignedIfAsked(git, strategy === 'merge' ? tip : landed, copy.name);

    const nextTipOfBranch = async (): Promise<string> => {
      if (branch !== worktree.branch) throw new MusterError('in-use', `it has switched to ${branch}.`);
      await requireNoIgnoredOverwritten(pending, target.name, landed);
      if ((await mayRewriteBranch(worktree, pending)) || (await isAncestor(git, tip, landed))) return landed;
      if (target.mergeBase.strayTips)
        throw new MusterError('in-use', 'others may have that branch, so it was not rewritten.');
      return commit(git, mergedTree, [tip, landed], `Merge ${target.name} into ${branch}`);
    };
    return nextTipOfBranch().then(
      (next) => ({ commit: landed, move: { head, own, next }, notes }),
      (error: unknown) => ({
        commit: landed,
        move: { head, own, next: tip },
        notes: [...notes, branchNotMovedNote(error)],
      }),
    );
  }
}
