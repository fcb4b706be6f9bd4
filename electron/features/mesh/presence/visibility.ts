// What a peer may see of this host. Without the `look` permission, that is only the agents' names and statuses.
import type { Agent } from '../../../../shared/contract/agents/schemas';
import { mayLook } from '../../../../shared/contract/mesh/access';
import type { Access, HostPresence } from '../../../../shared/contract/mesh/schemas';

/** It lists the fields that it keeps, so a new field is hidden by default. The other values fill required fields. */
export const nameAndStatus = ({ id, name, status, since }: Pick<Agent, 'id' | 'name' | 'status' | 'since'>): Agent => ({
  id,
  name,
  title: '',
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
