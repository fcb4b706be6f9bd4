import type { EventType, HostEvent } from '../../shared/contract/events';
import type { Log } from '../platform/log';
import type { Database } from '../store/database';

type Listener<Type extends EventType = EventType> = (event: HostEvent<Type>) => void;

/**
 * Delivers events synchronously: first to this host's features, then to its clients. An event that is published inside
 * a transaction waits for its commit.
 */
export class EventBus {
  private readonly db: Database;
  private readonly log: Log;
  private readonly listeners: Listener[] = [];
  private readonly clients: Listener[] = [];
  private isClosed = false;

  constructor(db: Database, log: Log) {
    this.db = db;
    this.log = log;
  }

  /** Listens to this host's own events of these types. */
  on<Type extends EventType>(types: Type[], listener: Listener<Type>): void {
    this.onAny((event) => {
      if (isOfType(event, types)) listener(event);
    });
  }

  onAny(listener: Listener): void {
    this.listeners.push(listener);
  }

  /** Listens to everything that clients are sent, which includes the events of other hosts. */
  onClientEvent(listener: Listener): void {
    this.clients.push(listener);
  }

  readonly publish = (event: HostEvent): void =>
    this.db.afterCommit(() => {
      if (this.isClosed) return;
      this.deliver(event, this.listeners);
      this.publishToClients(event);
    });

  /** For what happens on other hosts, which this host's features must not take for their own. */
  readonly publishToClients = (event: HostEvent): void =>
    this.db.afterCommit(() => {
      if (!this.isClosed) this.deliver(event, this.clients);
    });

  close(): void {
    this.isClosed = true;
  }

  private deliver(event: HostEvent, listeners: Listener[]): void {
    for (const listener of listeners) {
      try {
        listener(event);
      } catch (error) {
        this.log(`A listener failed on a ${event.type} event`, error);
      }
    }
  }
}

function isOfType<Type extends EventType>(event: { type: EventType }, types: Type[]): event is HostEvent<Type> {
  return (types as EventType[]).includes(event.type);
}
