import type { Agent } from '../../shared/contract/agents/schemas';

export interface AgentMap {
  /** By id, oldest first. An agent that has not changed stays the same object. */
  agents: ReadonlyMap<string, Agent>;
  /** Set when `agents` differs from `previous` in one agent only. */
  lastChange?: { previous: AgentMap['agents']; agentId: string };
}

export const agentMapOf = (agents: Agent[]): AgentMap => ({
  agents: new Map(agents.map((agent) => [agent.id, agent])),
});

/** Adds or replaces an agent. Without `agent`, removes it. */
export function withAgent({ agents: previous }: AgentMap, agentId: string, agent?: Agent): AgentMap {
  const agents = new Map(previous);
  if (agent) agents.set(agentId, agent);
  else agents.delete(agentId);
  return { agents, lastChange: { previous, agentId } };
}

/**
 * Makes a store selector for a value that is computed from all agents, such as a count or a tree. `keyOf` returns the
 * part of an agent that the value depends on. The value is computed again only when an agent is added or removed, or
 * when its key changes. Create the selector once, outside any component.
 */
export function agentsSelector<Value>(
  keyOf: (agent: Agent) => unknown,
  compute: (agents: Agent[]) => Value,
): (state: AgentMap) => Value {
  let cached: { agents: AgentMap['agents']; value: Value } | undefined;
  const isStillValid = ({ agents, lastChange }: AgentMap): boolean => {
    if (agents === cached?.agents) return true;
    if (!lastChange || lastChange.previous !== cached?.agents) return false;
    const before = lastChange.previous.get(lastChange.agentId);
    const after = agents.get(lastChange.agentId);
    return before !== undefined && after !== undefined && keyOf(before) === keyOf(after);
  };
  return (state) => {
    const value = cached && isStillValid(state) ? cached.value : compute([...state.agents.values()]);
    cached = { agents: state.agents, value };
    return value;
  };
}

/** Makes a store selector for the agents that match. Changes to other agents leave its result the same array. */
export const agentsWhere = (matches: (agent: Agent) => unknown): ((state: AgentMap) => Agent[]) =>
  agentsSelector(
    (agent) => (matches(agent) ? agent : undefined),
    (agents) => agents.filter(matches),
  );
