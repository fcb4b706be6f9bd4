// What a peer is told of this host. Where it may not look, that is names and statuses.
import type { Agent } from '../../../shared/contract/agents/schemas';
import { mayLook } from '../../../shared/contract/mesh/access';
import type { Access, HostPresence } from '../../../shared/contract/mesh/schemas';

/** Mirrors are not shown to peers. */
export const isShared = ({ mirror }: { mirror?: unknown }): boolean => !mirror;

/** It names each field that it keeps, so a new one is hidden unless it is added here. The rest are required blanks. */
export const nameAndStatus = ({ id, name, status, since }: Pick<Agent, 'id' | 'name' | 'status' | 'since'>): Agent => ({
  id,
  name,
  status,
  since,
  heardAt: since,
  createdAt: 0,
  provider: '',
  view: 'chat',
  workspaceId: 'hidden',
  cwd: '',
  can: { steer: false, images: false, fork: false, compact: false, review: false },
  sharesWith: [],
  queued: 0,
  queue: [],
  isQueuePaused: false,
  requests: [],
  unavailable: [],
  unread: false,
  isMuted: false,
});

/** `workspaceOf` gives the workspace of one of this host's agents. */
export function presenceFor(
  peer: string,
  access: Access,
  presence: HostPresence,
  workspaceOf: (agentId: string) => string | undefined,
): HostPresence {
  const { agents, notices, workspaces } = presence;
  return {
    ...presence,
    agents: agents?.map((agent) => (mayLook(access, agent.workspaceId) ? agent : nameAndStatus(agent))),
    notices: notices?.filter(({ agentId }) => mayLook(access, workspaceOf(agentId))),
    workspaces: workspaces?.filter(({ id }) => mayLook(access, id)),
    access: presence.access && { [peer]: access },
  };
}
