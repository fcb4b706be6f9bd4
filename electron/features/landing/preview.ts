import type { Strategy } from '../../../shared/contract/landing/constants';
import type { LandPreview } from '../../../shared/contract/landing/schemas';
import type { AgentHandle } from '../../agents/handle';
import { changedFiles, diffstatOf } from '../../git/diff';
import type { Checks } from '../checks/checks';
import type { GitStatusTracker } from '../git-status/tracker';
import type { BaseBranches } from '../worktrees/base-branches';
import { mergeWithBase, targetOf } from '../worktrees/merge-base';
import type { SetupConfig } from '../worktrees/setup';
import type { Worktrees } from '../worktrees/worktrees';
import type { CommitMessages } from './commit-messages';
import { temporaryCommitOf } from './commits';
import { type LandingCommits, strategyFor } from './landing-commits';
import type { PendingWorkReader } from './pending-work';

interface Deps {
  worktrees: Worktrees;
  bases: BaseBranches;
  setup: SetupConfig;
  gitStatus: GitStatusTracker;
  checks: Checks;
  pendingWork: PendingWorkReader;
  messages: CommitMessages;
  commits: LandingCommits;
}

/** What a landing or a push would include, and the message to suggest for each way of doing it. */
export async function previewLanding(deps: Deps, agent: AgentHandle, onto: string | undefined): Promise<LandPreview> {
  const { worktrees, bases, setup, gitStatus, checks, pendingWork, messages, commits } = deps;
  const worktree = worktrees.require(agent);
  const pending = await pendingWork.read(agent);
  const { git, storeGit } = pending.checkout;
  const base = onto ? await bases.require(agent, git, onto) : await bases.find(worktree, git);
  const target = base && (await targetOf(storeGit, worktree, pending.parents, base));
  const merged =
    target && (await mergeWithBase(storeGit, await temporaryCommitOf(pending), target).catch(() => undefined));
  const isExact = target && merged && merged.conflicts.length === 0 && !pending.snapshot.submodules;
  const files = isExact ? await changedFiles(storeGit, target.tip, merged.tree) : (await gitStatus.read(agent)).files;
  const forUncommitted = (): string | undefined => (pending.isCommitted ? undefined : messages.sinceCommit(agent));
  const messageFor = async (wanted: Strategy): Promise<string | undefined> => {
    if (!target) return forUncommitted();
    const { message, isNeeded } = await commits.suggestMessage({
      agent,
      worktree,
      pending,
      target,
      strategy: strategyFor(wanted, target),
    });
    return isNeeded ? message : undefined;
  };
  const push = worktree.pullRequest?.state === 'open' ? forUncommitted() : messages.sinceLanding(agent);
  const { file } = await setup.read(agent.record.workspaceId);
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
    checks: checks.requiredFor(agent, file),
  };
}
