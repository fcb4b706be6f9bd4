// Makes the commits of a landing, in the store and through the user's hooks.
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Strategy } from '../../../shared/contract/landing/constants';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { commit, replay, requireSignedIfAsked } from '../../git/commits';
import { changedFiles } from '../../git/diff';
import { mergeTrees } from '../../git/merge';
import { isAncestor } from '../../git/refs';
import type { Git } from '../../git/run';
import type { Watcher } from '../checks/check-worktrees';
import { mergeWithBase, ownRange, type Target } from '../worktrees/fork';
import type { Work } from '../worktrees/work';
import { commitMessage } from './commit-messages';
import type { BranchMove, PendingWork } from './commits';

export interface Joining {
  agent: Supervisor;
  pending: PendingWork;
  target: Target;
  strategy: Strategy;
}

/** The merged result as the user's hooks have passed it. */
interface Vetted {
  /** The agent's own tree, and that merged with the base. */
  own: string;
  merged: string;
  message: string;
  /** With it, a merge makes a commit even where the base could move forward without one. */
  mergeMessage?: string;
  notes: string[];
}

/** A merge would bring the stray commits along. */
export const strategyFor = (wanted: Strategy, { fork }: Target): Strategy =>
  wanted === 'merge' && fork.stray ? 'rebase' : wanted;

export const unfollowed = (error: unknown): string => `Its own branch did not follow: ${errorData(error).message}`;

/** The default message, and whether a commit would be made that takes one. */
export async function messageFor(
  work: Work,
  { agent, pending, target, strategy }: Joining,
): Promise<{ message: string; isNeeded: boolean }> {
  const { checkout, isCommitted, head, merging, branch } = pending;
  const own = await checkout.git.lines(['rev-list', '--parents', ...ownRange(head, target)]);
  const hasMerges = merging.length > 0 || own.some((line) => line.split(' ').length > 2);
  const isWhole = strategy === 'squash' || (strategy === 'rebase' && hasMerges);
  const isNeeded = isWhole || !isCommitted;
  if (strategy === 'merge' && merging.length > 0) return { message: `Merge ${target.name} into ${branch}`, isNeeded };
  if (isWhole && isCommitted && own.length === 1)
    return {
      message: (await checkout.git.text(['log', '-1', '--no-show-signature', '--format=%B', head])).trim(),
      isNeeded,
    };
  return { message: commitMessage(work, agent, isWhole ? 'landedSeq' : 'committedSeq'), isNeeded };
}

/** The pre-commit hook sees the whole landing, `tree`, since the agent's own commits may have been made without it. */
export async function vet(
  work: Work,
  joining: Joining,
  tree: string,
  { noVerify, message: typed }: { noVerify: boolean; message?: string },
  watcher: Watcher,
): Promise<Vetted> {
  const { agent, pending, target, strategy } = joining;
  const { branch, checkout } = pending;
  const { message: usual, isNeeded } = await messageFor(work, joining);
  const draft = { tree, heads: [target.tip], branch, message: typed ?? usual };
  const { tree: merged, message } = noVerify ? draft : await work.hooks.commit(agent, draft, watcher, isNeeded);
  const own = await mergeTrees(checkout.storeGit, tree, pending.tree, merged);
  if (own.conflicts.length > 0)
    throw new MusterError(
      'conflict',
      `The pre-commit hook rewrote lines of ${target.name} in ${listed(own.conflicts)}; update the agent first.`,
    );
  const rewritten =
    merged === tree ? [] : (await changedFiles(checkout.storeGit, tree, merged)).map(({ path }) => path);
  const isUnused = typed !== undefined && !isNeeded && rewritten.length === 0;
  const notes = [
    rewritten.length > 0 && `The pre-commit hook changed ${listed(rewritten)}.`,
    target.fork.stray && `It stood on commits that ${target.name} does not have, so only its own work was put there.`,
    isUnused && strategy === 'rebase' && 'All was committed already, so the message was not used.',
  ].filter((note) => typeof note === 'string');
  const vetted = { own: own.tree, merged, message, notes };
  if (strategy !== 'merge') return vetted;
  const tip = await work.commits.carrierOf(pending);
  if (!isUnused && (await isAncestor(checkout.storeGit, target.tip, tip))) return vetted;
  const merge = { tree: merged, heads: [target.tip, tip], branch, message: isUnused ? message : `Merge ${branch}` };
  return {
    ...vetted,
    mergeMessage: noVerify ? merge.message : await work.hooks.merge(agent, merge, watcher, typed ?? usual),
  };
}

/** The agent's own commits up to `tip` on top of the base, ending in `tree`. */
export async function rebased(git: Git, tip: string, target: Target, tree: string, message: string): Promise<string> {
  const range = ownRange(tip, target);
  const isAhead = !target.fork.stray && (await isAncestor(git, target.tip, tip));
  if (isAhead && (await git.text(['rev-list', '--merges', ...range])) === '') return tip;
  return replay(git, { range, onto: target.tip, tree, message });
}

/** The commit that the base moves to, and how the agent's branch follows. `git` is that of the base's checkout. */
export async function makeCommits(
  work: Work,
  git: Git,
  { agent, pending, target, strategy }: Joining,
  { own: ownTree, merged, message, mergeMessage, notes }: Vetted,
): Promise<{ commit: string; move: BranchMove; notes: string[] }> {
  const { commits, worktrees } = work;
  const { head, branch } = pending;
  const worktree = worktrees.require(agent.record);
  const tip = await commits.make(pending, ownTree, message, git);
  const own = ownTree === pending.tree ? tip : await commits.make(pending, pending.tree, message, git);
  if ((await mergeWithBase(git, tip, target)).tree !== merged)
    throw new MusterError(
      'conflict',
      `What the pre-commit hook changed does not merge with ${target.name}; update the agent first.`,
    );
  const landed = await {
    squash: () => commit(git, merged, [target.tip], message),
    merge: () => (mergeMessage ? commit(git, merged, [target.tip, tip], mergeMessage) : tip),
    rebase: () => rebased(git, tip, target, merged, message),
  }[strategy]();
  await requireSignedIfAsked(git, strategy === 'merge' ? tip : landed, agent.record.name);

  const follow = async (): Promise<string> => {
    if (branch !== worktree.branch) throw new MusterError('in-use', `it has switched to ${branch}.`);
    await commits.requireIgnoredSpared(pending, target.name, landed);
    if ((await commits.mayRewrite(agent, pending)) || (await isAncestor(git, tip, landed))) return landed;
    if (target.fork.stray) throw new MusterError('in-use', 'others may have that branch, so it was not rewritten.');
    return commit(git, merged, [tip, landed], `Merge ${target.name} into ${branch}`);
  };
  return follow().then(
    (next) => ({ commit: landed, move: { head, own, next }, notes }),
    (error: unknown) => ({ commit: landed, move: { head, own, next: tip }, notes: [...notes, unfollowed(error)] }),
  );
}
