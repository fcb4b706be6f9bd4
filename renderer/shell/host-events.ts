import { useEffect, useEffectEvent } from 'react';
import type { DesktopEvent } from '../../shared/contract/desktop/bridge';
import type { SessionEvent } from '../../shared/contract/sessions/protocol';
import { changedAgent } from '../../shared/contract/sessions/roster-copy';
import { agentMapOf, withAgent } from './agent-map';
import { bridge } from './bridge';
import { useHost } from './store';

type PageEvent = SessionEvent | DesktopEvent;
type EventOf<Type> = Extract<PageEvent, { type: Type }>;

function applyToAgent(event: EventOf<'agent' | 'agent-delta'>): void {
  const agent = changedAgent(useHost.getState().agents, event);
  if (agent) useHost.setState((host) => withAgent(host, agent.id, agent));
  // The page has missed this agent, so it starts afresh.
  else bridge.session({ type: 'subscribe' });
}

function apply(event: PageEvent): void {
  if (event.type === 'snapshot') useHost.setState({ ...event.snapshot, ...agentMapOf(event.snapshot.agents) }, true);
  if (event.type === 'agent' || event.type === 'agent-delta') applyToAgent(event);
  if (event.type === 'agent-removed') useHost.setState((host) => withAgent(host, event.agentId));
  if (event.type === 'workspaces') useHost.setState({ workspaces: event.workspaces });
  if (event.type === 'halt' && event.halt) useHost.setState({ halt: event.halt });
  if (event.type === 'unreadable') useHost.setState({ unreadable: event.unreadable });
  if (event.type === 'paused') useHost.setState({ isPaused: event.isPaused });
  if (event.type === 'schedules') useHost.setState({ lapses: event.lapses });
  if (event.type === 'mesh') useHost.setState({ mesh: event.mesh });
  if (event.type === 'together') useHost.setState({ readyGroups: event.readyGroups });
  if (event.type === 'radar') useHost.setState({ findings: event.findings });
  if (event.type === 'preferences') useHost.setState({ preferences: event.preferences, providers: event.providers });
}

let stopListening: (() => void) | undefined;

/** Loads the host's snapshot into the store, and applies the host's events to it from then on. */
export function connectToHost(): Promise<void> {
  const { promise: connected, resolve } = Promise.withResolvers<void>();
  let hasSnapshot = false;
  stopListening?.();
  stopListening = bridge.onEvent((event) => {
    // After a halt the page keeps what it has, until the window is reloaded or the console connects again.
    if (hasSnapshot ? useHost.getState().halt : event.type !== 'snapshot') return;
    hasSnapshot = true;
    apply(event);
    resolve();
  });
  bridge.session({ type: 'subscribe' });
  return connected;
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
