import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Session } from '../../core/session';
import type { Sessions } from '../../core/sessions';

interface ReadTrackerDeps {
  sessions: Sessions;
  /** This host's agents and those of its peers, as clients see them. */
  roster: ReadonlyMap<string, Agent>;
  markRead(agentId: string): void;
}

/** Marks a result as read while the user looks at its agent, on any client. */
export class ReadTracker {
  private readonly deps: ReadTrackerDeps;
  /** The agents that the user marked unread while the session showed them. It reads them only once it has left them. */
  private readonly keptUnread = new WeakMap<Session, string[]>();

  constructor(deps: ReadTrackerDeps) {
    this.deps = deps;
  }

  onAgentChanged(before: Agent | undefined, agent: Agent): void {
    const { id, unread, heardAt, lastTurn, status } = agent;
    const isNewResult = heardAt !== before?.heardAt || lastTurn?.at !== before.lastTurn?.at;
    const isMarkedByUser = unread && !before?.unread && !isNewResult;
    for (const session of this.deps.sessions.all()) {
      const others = this.keptBy(session).filter((kept) => kept !== id);
      if (status === 'working' || !unread) this.keptUnread.set(session, others);
      else if (isMarkedByUser && session.front?.includes(id)) this.keptUnread.set(session, [...others, id]);
    }
    this.readIfWatched(id);
  }

  onSessionsChanged(): void {
    const { sessions } = this.deps;
    for (const session of sessions.all()) {
      // A page that reloads has not left its agents.
      const stillShown = this.keptBy(session).filter((id) => session.front?.includes(id) ?? true);
      this.keptUnread.set(session, stillShown);
    }
    for (const id of new Set(sessions.watchedAgentIds())) this.readIfWatched(id);
  }

  private keptBy(session: Session): string[] {
    return this.keptUnread.get(session) ?? [];
  }

  private readIfWatched(id: string): void {
    const { sessions, roster, markRead } = this.deps;
    const reads = (session: Session): boolean =>
      session.hasFocus && Boolean(session.front?.includes(id)) && !this.keptBy(session).includes(id);
    if (roster.get(id)?.unread && sessions.all().some(reads)) markRead(id);
  }
}
