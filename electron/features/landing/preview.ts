import type { Strategy } from '../../../shared/contract/landing/constants';
import type { LandPreview } from '../../../shared/contract/landing/schemas';
import { changedFiles, diffstatOf } from '../../git/diff';
import type { Checks } from '../checks/checks';
import type { GitStatusTracker } from '../git-status/tracker';
import { findBase, requireBase } from '../worktrees/base-branches';
import { mergeWithBase, targetOf } from '../worktrees/merge-base';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { CommitMessages } from './commit-messages';
import { temporaryCommitOf } from './commits';
import { type LandingCommits, strategyFor } from './landing-commits';
import { readPendingWork } from './pending-work';

interface Deps {
  gitStatus: GitStatusTracker;
  checks: Checks;
  messages: CommitMessages;
  commits: LandingCommits;
}

/** What a landing or a push would include, and the message to suggest for each way of doing it. */
export async function previewLanding(deps: Deps, copy: WorkingCopy, onto: string | undefined): Promise<LandPreview> {
  const { gitStatus, checks, messages, commits } = deps;
  const { agent } = copy;
  const worktree = copy.requireWorktree();
  const pending = await readPendingWork(copy);
  const { git, storeGit } = pending.checkout;
  const base = onto ? await requireBase(copy, git, onto) : await findBase(worktree, git);
  const target = base && (await targetOf(storeGit, worktree, pending.parents, base));
  const merged =
    target && (await mergeWithBase(storeGit, await temporaryCommitOf(pending), target).catch(() => undefined));
  const isExact = target && merged && merged.conflicts.length === 0 && !pending.snapshot.submodules;
  const files = isExact ? await changedFiles(storeGit, target.tip, merged.tree) : (await gitStatus.read(agent)).files;
  const forUncommitted = async (): Promise<string | undefined> =>
    pending.isCommitted ? undefined : messages.sinceCommit(agent);
  const messageFor = async (wanted: Strategy): Promise<string | undefined> => {
    if (!target) return forUncommitted();
    const { message, isNeeded } = await commits.suggestMessage({
      pending,
      target,
      strategy: strategyFor(wanted, target),
    });
    return isNeeded ? message : undefined;
  };
  const push = await (worktree.pullRequest?.state === 'open' ? forUncommitted() : messages.sinceLanding(agent));
  return {
    tree: pending.shown,
    changes: diffstatOf(files),
    base: base?.name,
    messages: {
      merge: await messageFor('merge'),
      squash: await messageFor('squash'),
      rebase: await messageFor('rebase'),
      push,
    },
    draft: messages.draftOf(agent),
    checks: await checks.requiredFor(agent, { isPreview: true }),
  };
}
