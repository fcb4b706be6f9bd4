import type { Agent } from '../agents/schemas';
import { applyAgentDelta } from './agent-delta';
import type { SessionEvent } from './protocol';

/** Keeps a client's agents up to date, in place. Returns the agent that the event added or changed. */
export function updateRoster(agents: Map<string, Agent>, event: SessionEvent): Agent | undefined {
  if (event.type === 'snapshot') {
    agents.clear();
    for (const agent of event.snapshot.agents) agents.set(agent.id, agent);
  }
  if (event.type === 'agent-removed') agents.delete(event.agentId);
  const agent = changedAgent(agents, event);
  if (agent) agents.set(agent.id, agent);
  return agent;
}

/** The agent that the event adds or changes. Also returns nothing for a delta to an agent that is not in `agents`. */
export function changedAgent(agents: ReadonlyMap<string, Agent>, event: SessionEvent): Agent | undefined {
  if (event.type === 'agent') return event.agent;
  if (event.type !== 'agent-delta') return undefined;
  const before = agents.get(event.agentId);
  return before && applyAgentDelta(before, event);
}
