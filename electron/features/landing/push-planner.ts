import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/landing/commands';
import { counted, listed } from '../../../shared/util/text';
import { choosePushTarget, type PushTarget } from '../../git/github/push-target';
import { headBranch, isAncestor, listBranches, resolve } from '../../git/refs';
import type { Git } from '../../git/run';
import type { OperationContext } from '../../jobs/operations';
import type { GitStatusTracker } from '../git-status/tracker';
import { findBase } from '../worktrees/base-branches';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { CommitMessages } from './commit-messages';
import { branchMoveSchema } from './commits';
import type { Committer } from './committer';
import type { JudgeLink } from './judge-link';
import { readPendingWork, requireResolved, requireUnchanged } from './pending-work';
import { pullMessage, pullTemplate } from './pull-body';
import { requireNoCopiedFiles, requireSubmodulesPushed } from './refusals';

export const pushParamsSchema = contract.publishPull.input
  .omit({ agent: true, operationId: true })
  .required({ tree: true });
export type PushParams = z.infer<typeof pushParamsSchema>;

const remoteBranchSchema = z.object({ repository: z.string(), branch: z.string() });

export const pushPlanSchema = z.object({
  move: branchMoveSchema,
  target: z.object({
    branch: z.string(),
    remote: z.string(),
    host: z.string(),
    head: remoteBranchSchema,
    base: remoteBranchSchema,
    pullUrl: z.string().optional(),
  } satisfies Record<keyof PushTarget, z.ZodType>),
  /** The title and body of the pull request, if one is opened. */
  message: z.string(),
});
export type PushPlan = z.infer<typeof pushPlanSchema>;

type PushContext = OperationContext<PushParams, PushPlan>;

interface Deps {
  gitStatus: GitStatusTracker;
  messages: CommitMessages;
  committer: Committer;
  judge: JudgeLink;
}

/** The first half of a push: chooses where it goes, and commits the agent's work. No file or ref changes. */
export class PushPlanner {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async plan(copy: WorkingCopy, context: PushContext): Promise<PushPlan> {
    const { gitStatus, messages, committer, judge } = this.deps;
    const { agent, name } = copy;
    const { params } = context;
    const worktree = copy.requireWorktree();
    const pending = await readPendingWork(copy, params.tree);
    const { checkout } = pending;
    const { git } = checkout;
    const branch = await headBranch(git);
    if (!branch) throw new MusterError('unsupported', `${name} has no branch checked out to push.`);
    const { pullRequest, startedOnPull } = worktree;
    const startedOn = startedOnPull ? { pullUrl: startedOnPull, branch: worktree.branch } : undefined;
    const baseBranch = await findBase(worktree, git);
    const base = baseBranch?.name ?? worktree.base;
    const target = await choosePushTarget(git, { branch, base, pullUrl: pullRequest?.url, startedOn });
    const { files, mergeBase, base: baseTarget } = await gitStatus.read(agent);
    if (files.length === 0) throw new MusterError('nothing-to-do', `${name} has no changes to push.`);
    await requireResolved(pending);
    await requireSubmodulesPushed(pending, mergeBase.tree, pending.tree);
    await requireNoCopiedFiles(pending, mergeBase, true);
    const pushed = await lastPushed(git, branch, pending.head, mergeBase.commit);
    if (!params.confirmed) {
      const risks = [
        baseBranch?.upstream && mergeBase.commit && (await unpublishedText(git, mergeBase.commit, baseBranch.name)),
        await judge.current?.secretsText(checkout.storeGit, pushed ?? mergeBase.tree, pending.tree),
      ].filter(Boolean);
      if (risks.length > 0) throw new MusterError('needs-confirmation', risks.join(' '));
    }
    const evidence = pullRequest?.state === 'open' ? undefined : await judge.current?.evidenceText(copy, context);
    const move = await committer.commit(pending, context, pushed);
    const template = await pullTemplate(git, baseTarget?.tip ?? pending.head);
    const footer =
      evidence &&
      `${evidence}\n\nThis is for commit ${move.next === move.own ? move.next : `${move.next}, before the pre-commit hook changed it`}.`;
    const message = pullMessage(params.message ?? (await messages.sinceLanding(agent)), template, footer);
    await requireUnchanged(pending, move.next);
    await checkout.publish([move.own, move.next]);
    return { move, target, message };
  }
}

/** The commits that the agent's branch got from the base are not in its diff, and a push would send them too. */
async function unpublishedText(git: Git, mergeBase: string, base: string): Promise<string | undefined> {
  const subjects = await git.lines(['log', '--no-show-signature', '--format="%s"', mergeBase, '--not', '--remotes']);
  if (subjects.length === 0) return undefined;
  return `The push would also publish ${counted(subjects.length, 'commit')} from ${base} that no remote has: ${listed(subjects, 5)}.`;
}

/** The last of the branch's own commits that has been pushed, or else its merge base. */
async function lastPushed(
  git: Git,
  branch: string,
  head: string,
  mergeBase: string | undefined,
): Promise<string | undefined> {
  const [{ upstream } = {}] = await listBranches(git, branch);
  const pushed = upstream && (await resolve(git, upstream.ref));
  return pushed && mergeBase && (await isAncestor(git, mergeBase, pushed)) && (await isAncestor(git, pushed, head))
    ? pushed
    : mergeBase;
}
