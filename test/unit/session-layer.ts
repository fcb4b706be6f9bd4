import { onTestFinished } from 'vitest';
import { EventBus } from '../../electron/core/events.ts';
import { Sessions } from '../../electron/core/sessions.ts';
import { openClient } from '../rig/client.ts';
import { openAgents, openStore } from './agent-layer.ts';

const failOnLog = (message, error) => {
  throw new Error(message, { cause: error });
};

/** The agents layer with sessions on top, and no processes. */
export function openSessions({ store = openStore(), lapses = [], log = failOnLog } = {}) {
  const bus = new EventBus(store.db, log);
  const layer = openAgents({ store, publish: bus.publish });
  const snapshot = { read: () => ({ agents: layer.roster.list(), lapses }) };
  const sessions = new Sessions(snapshot.read, log);
  bus.onClientEvent((event) => sessions.publish(event));
  onTestFinished(() => bus.close());
  return { ...layer, bus, snapshot, sessions, connect: (...requests) => openClient(sessions.open, ...requests) };
}
