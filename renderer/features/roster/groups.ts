import { inFamilies } from '../../../shared/contract/agents/family';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { agentsSelector } from '../../shell/agent-map';

/** An agent's place in a list of the roster. */
export interface RosterEntry {
  agentId: string;
  /** How many ancestors it has in the list. */
  depth: number;
}

/** One host's agents, by workspace id, each followed by those that it started. */
type HostGroups = Map<string, RosterEntry[]>;

function groupByWorkspace(agents: Agent[]): HostGroups {
  const groups = [...Map.groupBy(agents, ({ workspaceId }) => workspaceId)];
  return new Map(
    groups.map(([workspaceId, members]) => [
      workspaceId,
      inFamilies(members).map(({ agent, depth }) => ({ agentId: agent.id, depth })),
    ]),
  );
}

/** By host name, which is undefined for this host. A change of status or activity leaves the result the same. */
export const selectGroups = agentsSelector(
  ({ name, parent, workspaceId, host }) => [name, parent, workspaceId, host].join('\n'),
  (agents) =>
    new Map([...Map.groupBy(agents, ({ host }) => host)].map(([host, members]) => [host, groupByWorkspace(members)])),
);
