import { markRead } from '../../../shared/contract/agents/commands';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Agents } from '../../agents/agents';
import { USER } from '../../core/api';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { PreferenceStore } from '../../core/preferences';
import type { Sessions } from '../../core/sessions';
import type { Snapshot } from '../../core/snapshot';
import { Notifier } from './notifier';
import { ReadTracker } from './read-tracker';

interface Deps {
  agents: Agents;
  sessions: Sessions;
  commands: Dispatcher;
  events: EventBus;
  snapshot: Snapshot;
  preferences: PreferenceStore;
  lifetime: Lifetime;
}

/**
 * Decides what is read and what is notified, from what the sessions show. It follows the roster as clients get it, so
 * the agents of other hosts are treated like this host's own.
 */
export function registerAttention({ agents, sessions, commands, events, snapshot, preferences, lifetime }: Deps): void {
  const roster = new Map<string, Agent>();
  const isAnyTurnEnding = (): boolean => agents.all().some(({ isTurnEnding }) => isTurnEnding);
  const notifier = new Notifier({ sessions, events, preferences, roster, isAnyTurnEnding });
  const readTracker = new ReadTracker({
    sessions,
    roster,
    markRead: (agent) => void lifetime.inBackground(commands.run(markRead.name, { agent }, USER)),
  });
  const onSessionsChanged = (): void => {
    readTracker.onSessionsChanged();
    notifier.onSessionsChanged();
  };
  const onAgentChanged = (id: string, agent?: Agent): void => {
    const before = roster.get(id);
    if (agent) roster.set(id, agent);
    else roster.delete(id);
    notifier.onAgentChanged(id, before, agent);
    if (agent) readTracker.onAgentChanged(before, agent);
  };

  events.onClientEvent((event) => {
    if (event.type === 'agent') onAgentChanged(event.agent.id, event.agent);
    if (event.type === 'agent-removed') onAgentChanged(event.agentId);
    if (event.type === 'notice') notifier.onNotice(event.notice);
    if (event.type === 'schedules') notifier.setLapses(event.lapses);
  });
  // A client that is here already was connected before a halt, and has shown the stored lapses.
  const areShown = notifier.hasClient;
  lifetime.afterRecovery(() => {
    const { agents: shown, lapses } = snapshot.read();
    for (const agent of shown) if (!roster.has(agent.id)) roster.set(agent.id, agent);
    notifier.setLapses(lapses, { areShown });
    onSessionsChanged();
  });
  lifetime.onClose(sessions.onChange(onSessionsChanged));
  lifetime.onClose(() => notifier.dispose());
}
