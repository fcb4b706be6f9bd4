import { z } from 'zod';
import { mute } from '../../../shared/contract/agents/commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import { Notifications } from './notifications';

interface Deps {
  agents: Agents;
  commands: Dispatcher;
  events: EventBus;
  lifetime: Lifetime;
}

export function registerNotifications({ agents, commands, events, lifetime }: Deps): { notifications: Notifications } {
  const notifications = new Notifications(agents.slice('muted', z.boolean(), { onErase: 'keep' }), events);
  agents.addHooks({
    onCommitted: (agent, committed) => notifications.add(agent, committed.notifications),
    onAnnounced: (agent) => notifications.schedule(agent),
    onRemoved: (agent) => notifications.discard(agent),
    describe: (agent) => ({ isMuted: notifications.isMuted(agent) }),
  });
  agentHandlers(commands, agents)(mute, (agent, { isMuted }) => notifications.setMuted(agent, isMuted));
  lifetime.onClose(() => notifications.dispose());
  return { notifications };
}
