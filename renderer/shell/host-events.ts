import { useEffect, useEffectEvent } from 'react';
import type { DesktopEvent } from '../../shared/contract/desktop/bridge';
import type { HostEvent } from '../../shared/contract/events';
import { agentMapOf, withAgent } from './agent-map';
import { bridge, call } from './bridge';
import { useHost } from './store';

type PageEvent = HostEvent | DesktopEvent;
type EventOf<Type> = Extract<PageEvent, { type: Type }>;

function apply(event: PageEvent): void {
  if (event.type === 'agent') useHost.setState((host) => withAgent(host, event.agent.id, event.agent));
  if (event.type === 'agent-removed') useHost.setState((host) => withAgent(host, event.agentId));
  if (event.type === 'workspaces') useHost.setState({ workspaces: event.workspaces });
  if (event.type === 'halt' && event.halt) useHost.setState({ halt: event.halt });
  if (event.type === 'paused') useHost.setState({ isPaused: event.isPaused });
  if (event.type === 'schedules') useHost.setState({ lapses: event.lapses });
  if (event.type === 'mesh') useHost.setState({ mesh: event.mesh });
  if (event.type === 'radar') useHost.setState({ findings: event.findings });
  if (event.type === 'preferences') useHost.setState({ preferences: event.preferences, providers: event.providers });
}

let stopListening: (() => void) | undefined;

/** Loads the host's snapshot into the store, and applies the host's events to it from then on. */
export async function connectToHost(): Promise<void> {
  stopListening?.();
  // An event can arrive before a snapshot that is older than it. Replaying all of them in order gives the right state.
  let early: PageEvent[] | undefined = [];
  stopListening = bridge.onEvent((event) => (early ? early.push(event) : apply(event)));
  const snapshot = await call('host.snapshot', {});
  useHost.setState({ ...snapshot, ...agentMapOf(snapshot.agents) }, true);
  for (const event of early) apply(event);
  early = undefined;
}

/** Handles one type of event from the host or the desktop. Returns a function that unsubscribes. */
export function onEvent<Type extends PageEvent['type']>(
  type: Type,
  handle: (event: EventOf<Type>) => unknown,
): () => void {
  return bridge.onEvent((event) => {
    if (event.type === type) handle(event as EventOf<Type>);
  });
}

/** `onEvent`, for as long as a component is mounted. */
export function useEvent<Type extends PageEvent['type']>(type: Type, handle: (event: EventOf<Type>) => unknown): void {
  const handleLatest = useEffectEvent(handle);
  useEffect(() => onEvent(type, (event) => handleLatest(event)), [type]);
}
