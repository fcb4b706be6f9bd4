import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Session } from '../../core/session';
import type { Sessions } from '../../core/sessions';

interface ReadTrackerDeps {
  sessions: Sessions;
  /** This host's agents and those of its peers, as clients see them. */
  roster: ReadonlyMap<string, Agent>;
  markRead(agentId: string): void;
}

/**
 * Marks a result as read while the user looks at its agent, on any client. One that the user marked unread on the screen
 * is read only when it comes onto a screen again.
 */
export class ReadTracker {
  private readonly deps: ReadTrackerDeps;
  /** What each session last said that it shows. A reload or a new connection does not count as opening those agents. */
  private readonly lastFront = new WeakMap<Session, string[]>();

  constructor(deps: ReadTrackerDeps) {
    this.deps = deps;
  }

  onAgentChanged(before: Agent | undefined, agent: Agent): void {
    const { sessions } = this.deps;
    const { id, unread, heardAt, lastTurn, status } = agent;
    const isNewResult = heardAt !== before?.heardAt || lastTurn?.at !== before.lastTurn?.at;
    const isMarkedByUser = unread && !before?.unread && !isNewResult;
    if (status === 'working' || !unread) sessions.keptUnread.delete(id);
    else if (isMarkedByUser && sessions.shownAgentIds().includes(id)) sessions.keptUnread.add(id);
    this.readIfWatched(id);
  }

  onSessionsChanged(): void {
    const { sessions } = this.deps;
    for (const session of sessions.all()) {
      if (!session.front) continue;
      const before = this.lastFront.get(session) ?? session.front;
      for (const id of session.front) if (!before.includes(id)) sessions.keptUnread.delete(id);
      this.lastFront.set(session, session.front);
    }
    for (const id of new Set(sessions.watchedAgentIds())) this.readIfWatched(id);
  }

  private readIfWatched(id: string): void {
    const { sessions, roster, markRead } = this.deps;
    const agent = roster.get(id);
    const isSeen = (): boolean => !sessions.keptUnread.has(id) && sessions.watchedAgentIds().includes(id);
    if (!agent?.unread || !isSeen()) return;
    // If the agent changes meanwhile, that change starts its own check.
    sessions.afterCheckingWatchers(id, () => roster.get(id) === agent && isSeen() && markRead(id));
  }
}
