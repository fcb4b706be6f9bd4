import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { AgentPlan } from '../../agents/record';
import { isInside } from '../../platform/real-paths';
import type { Workspaces } from '../../workspaces/workspaces';
import { mayWrite } from './working-copy';
import type { Worktrees } from './worktrees';

interface Deps {
  agents: Agents;
  workspaces: Workspaces;
  worktrees: Worktrees;
}

/** Knows which running agents may write in the same folder, and keeps a locked workspace to one of them. */
export class WriterLock {
  private readonly deps: Deps;
  private readonly writers = new WeakSet<AgentHandle>();

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** The names of the other writers in a running agent's folder. */
  sharesWith({ record }: AgentHandle): string[] {
    return record.launch ? this.otherWriters(record) : [];
  }

  /** Throws if the workspace is locked and another agent writes in the same folder. */
  check(agent: AgentPlan): void {
    const { workspaces, worktrees } = this.deps;
    const { name, isLocked } = workspaces.get(agent.workspaceId);
    const [holder] = isLocked && !worktrees.containing(agent.cwd) ? this.otherWriters(agent) : [];
    if (holder)
      throw new MusterError(
        'in-use',
        `${name} is locked to one writing agent, which is ${holder}; stop that agent, or use a worktree.`,
      );
  }

  setLocked(workspaceId: string, isLocked: boolean): void {
    const { agents, worktrees, workspaces } = this.deps;
    const sharing = agents
      .all()
      .filter(
        (agent) =>
          agent.record.workspaceId === workspaceId && !worktrees.of(agent) && this.sharesWith(agent).length > 0,
      );
    if (isLocked && sharing.length > 0)
      throw new MusterError(
        'in-use',
        `${listed(sharing.map(({ record }) => record.name))} are writing in that folder; stop all but one first.`,
      );
    workspaces.change(workspaceId, { isLocked });
  }

  /** When an agent starts or stops being a writer, the others' `sharesWith` changes. */
  onCommitted(agent: AgentHandle): void {
    const isWriter = agent.record.launch !== undefined && mayWrite(agent.record);
    if (isWriter === this.writers.has(agent)) return;
    this.writers[isWriter ? 'add' : 'delete'](agent);
    for (const other of this.deps.agents.all()) other.announce();
  }

  private otherWriters(agent: AgentPlan): string[] {
    const { agents, worktrees } = this.deps;
    if (!mayWrite(agent)) return [];
    const worktree = worktrees.containing(agent.cwd);
    const overlaps = (cwd: string): boolean =>
      worktrees.containing(cwd) === worktree &&
      (cwd === agent.cwd || isInside(cwd, agent.cwd) || isInside(agent.cwd, cwd));
    return agents
      .all()
      .flatMap(({ record }) =>
        record.id !== agent.id && record.launch && mayWrite(record) && overlaps(record.cwd) ? record.name : [],
      );
  }
}
