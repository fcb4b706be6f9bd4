import { create } from 'zustand';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { CommandInput } from '../../shared/contract/command';
import type { Peer } from '../../shared/contract/mesh/schemas';
import type { ProviderInfo } from '../../shared/contract/providers/schemas';
import { isShell } from '../../shared/contract/providers/shell';
import type { HostSnapshot } from '../../shared/contract/snapshot';
import type { Workspace } from '../../shared/contract/workspaces/schemas';
import { attempt } from '../ui/toasts';
import type { AgentMap } from './agent-map';
import { agentsWhere } from './agent-map';
import { call } from './bridge';

export type HostState = Omit<HostSnapshot, 'agents'> & AgentMap;

/** The page's copy of the host's state. `host-events.ts` fills it before the first render and keeps it up to date. */
export const useHost = create<HostState>(() => ({}) as HostState);

export const findAgent = (id: string | undefined): Agent | undefined => useHost.getState().agents.get(id ?? '');

export const useAgent = (id: string | undefined): Agent | undefined => useHost(({ agents }) => agents.get(id ?? ''));

const selectAllAgents = agentsWhere(() => true);

export const allAgents = (): Agent[] => selectAllAgents(useHost.getState());

/** Renders again whenever any agent changes. Outside a dialog, use `agentsSelector` or `agentsWhere`. */
export const useAllAgents = (): Agent[] => useHost(selectAllAgents);

export const findProvider = (id: string | undefined): ProviderInfo | undefined =>
  useHost.getState().providers.find((provider) => provider.id === id);

export const useProvider = (id: string | undefined): ProviderInfo | undefined =>
  useHost(({ providers }) => providers.find((provider) => provider.id === id));

/** Every provider except the shell. */
export const agentProviders = (): ProviderInfo[] =>
  useHost.getState().providers.filter((provider) => !isShell(provider));

export const useWorkspace = (id: string | undefined): Workspace | undefined =>
  useHost(({ workspaces }) => workspaces.find((workspace) => workspace.id === id));

export const usePeer = (name: string | undefined): Peer | undefined =>
  useHost(({ mesh }) => mesh?.peers.find((peer) => peer.name === name));

/** Reads view state that `saveState` stored on the host. */
export function savedState<Value>(key: string): Partial<Value> {
  return (useHost.getState().ui[key] ?? {}) as Partial<Value>;
}

export function saveState(key: string, state: object): void {
  const value = JSON.parse(JSON.stringify(state)) as CommandInput<'ui.save'>['value'];
  useHost.setState(({ ui }) => ({ ui: { ...ui, [key]: value } }));
  void attempt(call('ui.save', { key, value }));
}
