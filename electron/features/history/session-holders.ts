// Who on the roster has a session.
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';

/** The agents and mirrors that have this session, or had it earlier. */
export const holdersOf = (agents: Agents, sessionId: string): AgentHandle[] =>
  agents.all().filter(({ record }) => record.sessions.some(({ id }) => id === sessionId));

export const mirrorOf = (agents: Agents, sessionId: string): AgentHandle | undefined =>
  holdersOf(agents, sessionId).find(({ record }) => record.kind === 'mirror');
