import { create } from 'zustand';
import { at, GUESTS } from '../../shared/contract/address';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { CommandInput } from '../../shared/contract/command';
import type { PeerPermission } from '../../shared/contract/mesh/permissions';
import type { Peer } from '../../shared/contract/mesh/schemas';
import type { ProviderInfo } from '../../shared/contract/providers/schemas';
import { isShell } from '../../shared/contract/providers/shell';
import type { HostSnapshot } from '../../shared/contract/snapshot';
import { attempt } from '../ui/toasts';
import { bridge, call } from './bridge';

/** The window's copy of what the host knows. It is filled before the first render, and only the host's events change it. */
export const useHost = create<HostSnapshot>(() => ({}) as HostSnapshot);

export const findAgent = (id: string | undefined): Agent | undefined =>
  useHost.getState().agents.find((agent) => agent.id === id);

export const findProvider = (id: string | undefined): ProviderInfo | undefined =>
  useHost.getState().providers.find((provider) => provider.id === id);

/** All but the shell. */
export const agentProviders = (): ProviderInfo[] =>
  useHost.getState().providers.filter((provider) => !isShell(provider));

export function useAgent(id: string | undefined): Agent | undefined {
  return useHost(({ agents }) => agents.find((agent) => agent.id === id));
}

export function useProvider(id: string | undefined): ProviderInfo | undefined {
  return useHost(({ providers }) => providers.find((provider) => provider.id === id));
}

export function usePeer(name: string | undefined): Peer | undefined {
  return useHost(({ mesh }) => mesh?.peers.find((peer) => peer.name === name));
}

/** As far as the agent's host has told. Its mode may still stand in the way. */
export function mayDo(
  deed: PeerPermission,
  { host, workspaceId, stale }: Agent,
  { mesh } = useHost.getState(),
): boolean {
  if (!host || host === GUESTS) return !host || deed === 'send';
  const { may, workspaces } = mesh?.peers.find(({ name }) => name === host)?.access ?? {};
  const isWithin = workspaces?.some((id) => at(id, host) === workspaceId) ?? true;
  // A message waits for its host.
  return (!stale || deed === 'send') && isWithin && may?.includes(deed) === true;
}

export const useMay = (deed: PeerPermission, agent: Agent): boolean => useHost((host) => mayDo(deed, agent, host));

export function savedState<Value>(key: string): Partial<Value> {
  return (useHost.getState().ui[key] ?? {}) as Partial<Value>;
}

export function saveState(key: string, state: object): void {
  const value = JSON.parse(JSON.stringify(state)) as CommandInput<'ui.save'>['value'];
  useHost.setState(({ ui }) => ({ ui: { ...ui, [key]: value } }));
  void attempt(call('ui.save', { key, value }));
}

function withAgent(agents: Agent[], changed: Agent): Agent[] {
  const at = agents.findIndex(({ id }) => id === changed.id);
  return at < 0 ? [...agents, changed] : agents.with(at, changed);
}

let stopListening: (() => void) | undefined;

export async function connectToHost(): Promise<void> {
  stopListening?.();
  // An event can overtake the snapshot that it follows. Replaying the earlier ones too ends in the same state.
  let early: Parameters<typeof apply>[0][] | undefined = [];
  stopListening = bridge.onEvent((event) => (early ? early.push(event) : apply(event)));
  useHost.setState(await call('host.snapshot', {}), true);
  for (const event of early) apply(event);
  early = undefined;
}

const apply: Parameters<typeof bridge.onEvent>[0] = (event) => {
  const { agents } = useHost.getState();
  if (event.type === 'agent') useHost.setState({ agents: withAgent(agents, event.agent) });
  if (event.type === 'agent-removed') useHost.setState({ agents: agents.filter(({ id }) => id !== event.agentId) });
  if (event.type === 'workspaces') useHost.setState({ workspaces: event.workspaces });
  if (event.type === 'halt' && event.halt) useHost.setState({ halt: event.halt });
  if (event.type === 'paused') useHost.setState({ isPaused: event.isPaused });
  if (event.type === 'schedules') useHost.setState({ lapses: event.lapses });
  if (event.type === 'mesh') useHost.setState({ mesh: event.mesh });
  if (event.type === 'radar') useHost.setState({ findings: event.findings });
  if (event.type === 'preferences') useHost.setState({ preferences: event.preferences, providers: event.providers });
};
