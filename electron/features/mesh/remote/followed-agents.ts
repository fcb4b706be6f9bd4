const MAX_FOLLOWED = 64;

/** Adds an agent to those that one host follows on another. At the limit, the one that was read longest ago is dropped. */
export function addFollowed(agentIds: Set<string>, agentId: string): void {
  agentIds.delete(agentId);
  agentIds.add(agentId);
  if (agentIds.size > MAX_FOLLOWED) agentIds.delete(agentIds.values().next().value ?? '');
}
