import type { Agents } from '../../../agents/agents';
import type { AgentHandle } from '../../../agents/handle';
import type { Families } from '../families';
import type { Members } from '../member';
import type { Policies } from '../policies';
import type { Scopes } from '../scopes';
import type { StoredTask } from './task-store';

interface EligibilityDeps {
  agents: Agents;
  members: Members;
  families: Families;
  policies: Policies;
  scopes: Scopes;
}

/** Which agents may see and take a task. */
export class Eligibility {
  private readonly deps: EligibilityDeps;

  constructor(deps: EligibilityDeps) {
    this.deps = deps;
  }

  withRole(role: string): AgentHandle[] {
    const { members } = this.deps;
    return members.all().filter((agent) => members.get(agent).role === role);
  }

  maySee(agent: AgentHandle, task: StoredTask): boolean {
    const { scopes, policies, families } = this.deps;
    const { asker, remote, from } = task;
    if (task.holderId !== agent.record.id && !scopes.includes(task, agent)) return false;
    if (remote) return policies.acceptsFromPeer(agent, remote.owner, from);
    if (!asker || asker.family === families.idOf(agent)) return true;
    return !policies.isClosed(agent) && this.mayLeaveFamily(task);
  }

  /** An agent never gets a task that it added, since it waits for the result. */
  mayTake(agent: AgentHandle, task: StoredTask): boolean {
    const hasRole = task.role === this.deps.members.get(agent).role;
    return task.state === 'open' && hasRole && task.asker?.id !== agent.record.id && this.maySee(agent, task);
  }

  mayLeaveFamily({ asker }: StoredTask): boolean {
    const { agents, policies } = this.deps;
    const agent = agents.get(asker?.id);
    const level = agent ? policies.of(agent).messaging : 'closed';
    return !asker || level === 'open' || (level !== 'closed' && asker.isApproved);
  }
}
