import type { Agent } from '../agents/schemas';

/** How an agent differs from the one that a client has. */
export interface AgentDelta {
  changed: Partial<Agent>;
  /** The fields that have become undefined, which JSON cannot say in `changed`. */
  cleared: (keyof Agent)[];
}

/** Fields that have not changed keep their identity. */
export function applyAgentDelta(agent: Agent, { changed, cleared }: AgentDelta): Agent {
  const next = { ...agent, ...changed };
  for (const field of cleared) delete next[field];
  return next;
}
