import { isDeepStrictEqual } from 'node:util';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { HostEvent } from '../../shared/contract/events';
import type { AgentDelta } from '../../shared/contract/sessions/agent-delta';
import { MAX_SESSION_AGENTS, type SessionEvent, type SessionRequest } from '../../shared/contract/sessions/protocol';
import type { HostSnapshot } from '../../shared/contract/snapshot';

/** A client that takes longer to answer a ping does not count as watching until it has answered. */
const PING_TIMEOUT_MS = 3000;

interface SessionDeps {
  deliver(event: SessionEvent): void;
  ping?(): Promise<void>;
  readSnapshot(): HostSnapshot;
  /** Called when `front`, `watched` or `showsNotifications` may have changed. */
  onChange(): void;
}

function agentDeltaOf(before: Agent, now: Agent): AgentDelta | undefined {
  const fields = (Object.keys({ ...before, ...now }) as (keyof Agent)[]).filter(
    (field) => !isDeepStrictEqual(before[field], now[field]),
  );
  if (fields.length === 0) return undefined;
  return {
    changed: Object.fromEntries(fields.flatMap((field) => (now[field] === undefined ? [] : [[field, now[field]]]))),
    cleared: fields.filter((field) => now[field] === undefined),
  };
}

/** One client: what it shows, what it has subscribed to, and what it has been sent. */
export class Session {
  /** Unique on this host, as in `browser 3`. */
  readonly id: string;
  /** The agents on its screen. Undefined until the client has said, as while its page loads. */
  front: string[] | undefined;
  showsNotifications = false;
  private readonly deps: SessionDeps;
  private hasFocus = false;
  private isSilent = false;
  /** The agents as the client has them. Undefined unless it has subscribed. */
  private roster: Map<string, Agent> | undefined;
  /** By followed agent, whether the client has its live text, so that a delta is enough. */
  private readonly followed = new Map<string, { hasLiveText: boolean }>();

  constructor(id: string, deps: SessionDeps) {
    this.id = id;
    this.deps = deps;
  }

  /** The agents that the user is looking at on this client. */
  get watched(): string[] {
    return this.hasFocus && !this.isSilent ? (this.front ?? []) : [];
  }

  /** Resolves once `watched` is known to be still true, or has been emptied. Returns nothing if it is always true. */
  checkConnection(): Promise<void> | undefined {
    const answered = this.deps.ping?.();
    if (!answered) return undefined;
    return new Promise((resolve) => {
      const settle = (isSilent: boolean): void => {
        const isChanged = isSilent !== this.isSilent;
        this.isSilent = isSilent;
        if (isChanged) this.deps.onChange();
        resolve();
      };
      const timer = setTimeout(() => settle(true), PING_TIMEOUT_MS).unref();
      void answered.then(() => {
        clearTimeout(timer);
        settle(false);
      });
    });
  }

  onRequest(request: SessionRequest): void {
    switch (request.type) {
      case 'subscribe':
        return this.sendSnapshot();
      case 'follow':
        if (this.followed.size < MAX_SESSION_AGENTS || this.followed.has(request.agentId))
          this.followed.set(request.agentId, { hasLiveText: false });
        return;
      case 'unfollow':
        return void this.followed.delete(request.agentId);
      case 'show-notifications':
        this.showsNotifications = true;
        break;
      case 'front':
        this.front = request.agentIds;
        break;
      case 'focus':
        this.hasFocus = request.hasFocus;
    }
    this.deps.onChange();
  }

  /** Passes the event on if the client has subscribed to it. */
  onEvent(event: HostEvent): void {
    const filtered = this.filter(event);
    if (filtered) this.deps.deliver(filtered);
  }

  /** Ends its subscriptions, and clears its screen. */
  reset(): void {
    this.roster = undefined;
    this.followed.clear();
    this.front = undefined;
    this.showsNotifications = false;
    this.deps.onChange();
  }

  /** Stops relying on what the client has been sent, so that each agent and each text goes whole the next time. */
  forgetSent(): void {
    this.roster?.clear();
    for (const followed of this.followed.values()) followed.hasLiveText = false;
  }

  /** For when the host has halted, or works again. */
  startAfresh(): void {
    this.forgetSent();
    if (this.roster) this.sendSnapshot();
  }

  private sendSnapshot(): void {
    // If reading halts the host, a session that counts as subscribed gets the halted host's snapshot.
    this.roster = new Map();
    const snapshot = this.deps.readSnapshot();
    this.roster = new Map(snapshot.agents.map((agent) => [agent.id, agent]));
    this.deps.deliver({ type: 'snapshot', snapshot });
  }

  private filter(event: HostEvent): SessionEvent | undefined {
    switch (event.type) {
      case 'agent':
        return this.agentEvent(event.agent);
      case 'agent-removed':
        this.roster?.delete(event.agentId);
        return this.followed.has(event.agentId) || this.roster ? event : undefined;
      case 'rows':
        return this.followed.has(event.agentId) ? event : undefined;
      case 'live':
        return this.liveEvent(event);
      case 'notification':
      case 'notification-withdrawn':
        return this.showsNotifications ? event : undefined;
      default:
        return this.roster && event;
    }
  }

  private agentEvent(agent: Agent): SessionEvent | undefined {
    if (!this.roster) return undefined;
    const before = this.roster.get(agent.id);
    this.roster.set(agent.id, agent);
    if (!before) return { type: 'agent', agent };
    const delta = agentDeltaOf(before, agent);
    return delta && { type: 'agent-delta', agentId: agent.id, ...delta };
  }

  private liveEvent({ agentId, live, delta }: HostEvent<'live'>): SessionEvent | undefined {
    const followed = this.followed.get(agentId);
    if (!followed) return undefined;
    const { hasLiveText } = followed;
    followed.hasLiveText = true;
    return { type: 'live-delta', agentId, delta: hasLiveText ? delta : live };
  }
}
