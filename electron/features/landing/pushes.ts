import { z } from 'zod';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { requireGh } from '../../git/github/gh';
import { findOrCreatePull, pushBranch, pushLargeFiles } from '../../git/github/publish';
import type { Operations, StartOperation } from '../../jobs/operations';
import { watcherOf } from '../../jobs/watcher';
import type { GitHooks } from '../checks/git-hooks';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import { reportFileChange } from '../worktrees/messages';
import type { Worktrees } from '../worktrees/worktrees';
import type { CommitMessages } from './commit-messages';
import { moveBranch } from './commits';
import type { PendingWorkReader } from './pending-work';
import type { PullRequests } from './pull-requests';
import { type PushContext, type PushParams, type PushPlanner, pushParamsSchema, pushPlanSchema } from './push-planner';

const pushedSchema = z.object({ agentId: z.string(), url: z.string() });
type Pushed = z.infer<typeof pushedSchema>;

interface Deps {
  agents: Agents;
  operations: Operations;
  worktrees: Worktrees;
  folders: AgentFolders;
  gitStatus: GitStatusTracker;
  gitHooks: GitHooks;
  pendingWork: PendingWorkReader;
  messages: CommitMessages;
  pullRequests: PullRequests;
  planner: PushPlanner;
}

/** The operation that commits an agent's work, pushes it, and opens a pull request unless there is one. */
export class Pushes {
  private readonly deps: Deps;
  private readonly startOperation: StartOperation<PushParams, Pushed>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.startOperation = deps.operations.define('push', {
      schemas: { params: pushParamsSchema, plan: pushPlanSchema, result: pushedSchema },
      label: 'Pushing',
      run: (context) => this.run(context),
      describe: ({ url }) => `Pushed to ${url}.`,
    });
  }

  async start({ agent: nameOrId, operationId, ...params }: CommandParams<'pull.publish'>): Promise<AgentHandle> {
    const { agents, worktrees, folders, pendingWork } = this.deps;
    const { agentId } = await this.startOperation(operationId, nameOrId, async () => {
      const agent = agents.find(nameOrId);
      const { id, name } = agent.record;
      const { path, isForeign } = worktrees.require(agent);
      await requireGh((await folders.requireCheckout(agent)).git);
      if (isForeign)
        throw new MusterError(
          'unsupported',
          `The pull request of ${name} comes from another repository, to which Muster does not push.`,
        );
      const { shown } = await pendingWork.read(agent, params.tree);
      return { agentId: id, keys: [path], purpose: `the push of ${name}`, params: { ...params, tree: shown } };
    });
    return agents.find(agentId);
  }

  private async run(context: PushContext): Promise<Pushed> {
    const { agents, worktrees, folders, gitStatus, gitHooks, messages, pullRequests, planner } = this.deps;
    const { agentId, params } = context;
    const agent = agents.find(agentId);
    const { move, target, message } = context.plan ?? context.commit(await planner.plan(agent, context));
    const worktree = worktrees.require(agent);
    const checkout = await folders.requireCheckout(agent);
    const { git } = checkout;
    await moveBranch(checkout, move);
    messages.markCommitted(agent, params.message);
    gitStatus.refreshSoon(agent);
    // Git LFS uploads its files from the pre-push hook, so that is done here if no such hook ran.
    if (params.noVerify || !(await gitHooks.push(agent, target, watcherOf(context)))) await pushLargeFiles(git, target);
    context.progress('Pushing');
    const pushed = await pushBranch(git, target);
    const view = await findOrCreatePull(git, target, message);
    if (params.archiveOnMerge !== undefined) worktrees.update(worktree, { archiveOnMerge: params.archiveOnMerge });
    reportFileChange(
      agent,
      `Its work was committed and pushed to ${view.url}.`,
      `Your work was committed and pushed to ${view.url}.`,
    );
    await pullRequests.save(agent, worktree, view, pushed);
    return { agentId, url: view.url };
  }
}
