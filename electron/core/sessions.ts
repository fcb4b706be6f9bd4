import type { HostEvent } from '../../shared/contract/events';
import type { HostSnapshot } from '../../shared/contract/snapshot';
import type { Log } from '../platform/log';
import type { Host } from './api';
import { Session } from './session';

/** The sessions of all clients. They outlast a halt of the host, so a feature must stop listening when it closes. */
export class Sessions {
  /** The agents that the user marked unread while they were on a screen. It is kept here to outlast a halt. */
  readonly keptUnread = new Set<string>();
  private readonly readSnapshot: () => HostSnapshot;
  private readonly log: Log;
  private readonly sessions = new Set<Session>();
  private readonly listeners = new Set<() => void>();
  private lastNumber = 0;

  constructor(readSnapshot: () => HostSnapshot, log: Log) {
    this.readSnapshot = readSnapshot;
    this.log = log;
  }

  readonly open: Host['openSession'] = (kind, deliver, ping) => {
    const session = new Session(`${kind} ${++this.lastNumber}`, {
      deliver,
      ping,
      readSnapshot: this.readSnapshot,
      onChange: () => {
        for (const listener of this.listeners) listener();
      },
    });
    this.sessions.add(session);
    return {
      send: (request) => void (this.sessions.has(session) && session.onRequest(request)),
      reset: () => session.reset(),
      close: () => void (this.sessions.delete(session) && session.reset()),
    };
  };

  all(): Session[] {
    return [...this.sessions];
  }

  /** The agents that are on any client's screen. */
  shownAgentIds(): string[] {
    return this.all().flatMap(({ front = [] }) => front);
  }

  /** The agents that the user is looking at: those on the screen of a client that has the focus. */
  watchedAgentIds(): string[] {
    return this.all().flatMap(({ watched }) => watched);
  }

  /** Calls `decide` once each client that watches the agent has shown that it is still there, or has failed to. */
  afterCheckingWatchers(agentId: string, decide: () => void): void {
    const watchers = this.all().filter(({ watched }) => watched.includes(agentId));
    const checks = watchers.flatMap((session) => session.checkConnection() ?? []);
    if (checks.length === 0) decide();
    else void Promise.all(checks).then(decide);
  }

  /** Listens for changes to what clients show, and to their focus. Returns the function that stops listening. */
  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  publish(event: HostEvent): void {
    this.forEach(`the event ${event.type}`, (session) => session.onEvent(event));
  }

  /** Sends each subscriber a new snapshot. */
  startAfresh(): void {
    this.forEach('a snapshot', (session) => session.startAfresh());
  }

  private forEach(subject: string, send: (session: Session) => void): void {
    for (const session of this.sessions) {
      try {
        send(session);
      } catch (error) {
        session.forgetSent();
        this.log(`Could not send ${subject} to ${session.id}`, error);
      }
    }
  }
}
