import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Jobs } from '../../jobs/jobs';
import type { OperationContext, Operations, StartOperation } from '../../jobs/operations';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import { reportFileChange } from '../worktrees/messages';
import { isGone } from '../worktrees/worktree';
import type { Worktrees } from '../worktrees/worktrees';
import type { WorktreeRebuilder } from './rebuilder';

interface Deps {
  agents: Agents;
  jobs: Jobs;
  operations: Operations;
  worktrees: Worktrees;
  folders: AgentFolders;
  gitStatus: GitStatusTracker;
  rebuilder: WorktreeRebuilder;
}

/** The operation that recreates a worktree which was deleted outside Muster. Its result is the agent's id. */
export class Remake {
  private readonly deps: Deps;
  private readonly startOperation: StartOperation<object, string>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.startOperation = deps.operations.define<object, object, string>('remake', {
      schemas: { params: z.object({}), plan: z.object({}), result: z.string() },
      label: 'Making its worktree again',
      isQuiet: true,
      run: (context) => this.run(context),
      describe: () => 'Its worktree was made again.',
    });
  }

  async start(nameOrId: string, operationId?: string): Promise<AgentHandle> {
    const { agents, worktrees } = this.deps;
    const id = await this.startOperation(operationId, nameOrId, () => {
      const agent = agents.find(nameOrId);
      const { id: agentId, name } = agent.record;
      const worktree = worktrees.require(agent);
      if (!isGone(worktree)) throw new MusterError('nothing-to-do', `The worktree of ${name} already exists.`);
      return { agentId, keys: [worktree.path], purpose: `the worktree of ${name} to be made again`, params: {} };
    });
    return agents.find(id);
  }

  private async run({ agentId: id, commit }: OperationContext<object, object>): Promise<string> {
    const { agents, worktrees, folders, jobs, gitStatus, rebuilder } = this.deps;
    const agent = agents.find(id);
    const worktree = worktrees.require(agent);
    if (!isGone(worktree)) return id;
    commit({});
    const occupants = folders.agentsIn(worktree.path).filter(({ record }) => record.kind !== 'mirror');
    // Their processes are still in the folder that was deleted.
    await Promise.all(occupants.map((each) => each.stop()));
    await jobs.stopAll(({ agentId }) => occupants.some(({ record }) => record.id === agentId));
    const notes = await rebuilder.rebuild(worktree, agent.record.name);
    worktrees.update(worktree, { isRebuilding: undefined });
    for (const each of occupants) each.clearProblem();
    reportFileChange(
      agent,
      ['The worktree was made again, with the files as they were last saved.', ...notes].join(' '),
    );
    await gitStatus.refresh(occupants);
    return id;
  }
}
