import { at, GUESTS } from '../../shared/contract/address';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { CommandName } from '../../shared/contract/command';
import type { PeerPermission } from '../../shared/contract/mesh/permissions';
import { isConsole } from './bridge';
import type { HostState } from './store';
import { useHost } from './store';

/** Whether the agent's host has given this host a permission. That host may still refuse because of the agent's mode. */
export function hasPeerPermission(permission: PeerPermission, agent: Agent, { mesh }: HostState): boolean {
  const { host, workspaceId, stale } = agent;
  if (!host) return true;
  if (host === GUESTS) return permission === 'send';
  const { may, workspaces } = mesh?.peers.find(({ name }) => name === host)?.access ?? {};
  const coversWorkspace = workspaces?.some((id) => at(id, host) === workspaceId) ?? true;
  // A message to an offline host is queued. Everything else needs the host to be online.
  return (!stale || permission === 'send') && coversWorkspace && may?.includes(permission) === true;
}

/** Whether the host accepts a command from this page, according to the command's declared access. */
export function canRun(command: CommandName, agent?: Agent, state = useHost.getState()): boolean {
  const { device, mirror, remote } = state.access[command] ?? {};
  if (isConsole && !device) return false;
  if (agent?.host) return remote === true || (remote !== undefined && hasPeerPermission(remote, agent, state));
  return !agent?.mirror || mirror === true;
}

/** `canRun` for an agent's id. False if the agent is not on the roster. */
export const useCanRun = (command: CommandName, agentId: string): boolean =>
  useHost((state) => state.agents.has(agentId) && canRun(command, state.agents.get(agentId), state));
