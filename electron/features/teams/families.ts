import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Members } from './member';

/** Who started whom. A family is an agent with all its descendants, or a team that started together. */
export class Families {
  private readonly agents: Agents;
  private readonly members: Members;

  constructor(agents: Agents, members: Members) {
    this.agents = agents;
    this.members = members;
  }

  idOf(agent: AgentHandle): string {
    return this.members.get(agent).family ?? agent.record.id;
  }

  areRelated(a: AgentHandle, b: AgentHandle): boolean {
    return this.idOf(a) === this.idOf(b);
  }

  parentOf({ record }: AgentHandle): AgentHandle | undefined {
    return this.agents.get(record.parentId);
  }

  /** Its parent's record was set aside, so the limits that the parent put on it are unknown. */
  hasUnreadableParent({ record: { parentId } }: AgentHandle): boolean {
    return parentId !== undefined && !this.agents.get(parentId) && this.agents.isUnreadable(parentId);
  }

  childrenOf({ record }: AgentHandle): AgentHandle[] {
    return this.members.all().filter((other) => other.record.parentId === record.id);
  }

  /** Includes the agent itself. */
  membersOf(agent: AgentHandle): AgentHandle[] {
    const family = this.idOf(agent);
    return this.members.all().filter((other) => this.idOf(other) === family);
  }

  depthOf(agent: AgentHandle): number {
    const parent = this.parentOf(agent);
    return parent ? this.depthOf(parent) + 1 : 0;
  }
}
