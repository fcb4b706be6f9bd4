import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { requireGh } from '../../git/github/gh';
import { findOrCreatePull, pushBranch, pushLargeFiles } from '../../git/github/publish';
import { watcherOf } from '../../jobs/watcher';
import type { GitHooks } from '../checks/git-hooks';
import { reportFileChange } from '../worktrees/messages';
import type { FileOperation, OperationInput } from '../worktrees/operation';
import type { CommitMessages } from './commit-messages';
import { moveBranch } from './commits';
import { readPendingWork } from './pending-work';
import type { PullRequests } from './pull-requests';
import type { PushPlan } from './push-planner';
import { type PushParams, type PushPlanner, pushParamsSchema, pushPlanSchema } from './push-planner';

const pushedSchema = z.object({ agentId: z.string(), url: z.string() });
type Pushed = z.infer<typeof pushedSchema>;

interface Deps {
  gitHooks: GitHooks;
  messages: CommitMessages;
  pullRequests: PullRequests;
  planner: PushPlanner;
}

/** Commits an agent's work, pushes it, and opens a pull request unless there is one. */
export const pushOperation = ({
  gitHooks,
  messages,
  pullRequests,
  planner,
}: Deps): FileOperation<OperationInput<'pull.publish'>, PushParams, PushPlan, Pushed> => ({
  kind: 'push',
  schemas: { params: pushParamsSchema, plan: pushPlanSchema, result: pushedSchema },
  label: 'Pushing',
  describe: ({ url }) => `Pushed to ${url}.`,

  async prepare(copy, params) {
    const { name } = copy;
    const { path, isForeign } = copy.requireWorktree();
    await requireGh((await copy.checkout()).git);
    if (isForeign)
      throw new MusterError(
        'unsupported',
        `The pull request of ${name} comes from another repository, to which Muster does not push.`,
      );
    const { shown } = await readPendingWork(copy, params.tree);
    return { keys: [path], purpose: `the push of ${name}`, params: { ...params, tree: shown } };
  },

  plan: (copy, context) => planner.plan(copy, context),

  async apply(copy, { move, target, message }, context) {
    const { agent } = copy;
    const { agentId, params } = context;
    const worktree = copy.requireWorktree();
    const checkout = await copy.checkout();
    const { git } = checkout;
    await moveBranch(checkout, move);
    messages.markCommitted(agent, params.message);
    copy.markChanged();
    // Git LFS uploads its files from the pre-push hook, so that is done here if no such hook ran.
    if (params.noVerify || !(await gitHooks.push(copy, target, watcherOf(context)))) await pushLargeFiles(git, target);
    context.progress('Pushing');
    const pushed = await pushBranch(git, target);
    const view = await findOrCreatePull(git, target, message);
    if (params.archiveOnMerge !== undefined) worktree.update({ archiveOnMerge: params.archiveOnMerge });
    reportFileChange(
      agent,
      `Its work was committed and pushed to ${view.url}.`,
      `Your work was committed and pushed to ${view.url}.`,
    );
    await pullRequests.save(copy, worktree, view, pushed);
    return { agentId, url: view.url };
  },
});
