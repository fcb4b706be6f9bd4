import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { Store } from '../../store/store';
import type { IndexerClient } from './indexer-client';
import type { ListedSessions } from './listed-sessions';
import type { SearchScope, SessionInfo } from './protocol';
import type { SessionRoots } from './session-roots';

interface OutsideSessionsDeps {
  indexer: IndexerClient;
  listed: ListedSessions;
  sessionRoots: SessionRoots;
  agents: Agents;
  store: Store;
}

/** The sessions that were made outside Muster: those in the index, and those that a provider lists. */
export class OutsideSessions {
  private readonly deps: OutsideSessionsDeps;

  constructor(deps: OutsideSessionsDeps) {
    this.deps = deps;
  }

  /** Newest first. */
  async list(scope: SearchScope): Promise<SessionInfo[]> {
    const { since = 0, until = Number.POSITIVE_INFINITY } = scope;
    const all = await Promise.all([this.deps.indexer.call('list', scope), this.listedByProviders(scope)]);
    return all
      .flat()
      .filter(({ updatedAt }) => updatedAt >= since && updatedAt <= until)
      .sort((a, b) => b.updatedAt - a.updatedAt);
  }

  async find(id: string): Promise<SessionInfo> {
    const { indexer, listed, sessionRoots } = this.deps;
    const found = (await indexer.call('find', { id, roots: await sessionRoots.all() })) ?? (await listed.find(id));
    if (!found) throw new MusterError('not-found', `There is no session ${id}; \`muster history\` lists them.`);
    return found;
  }

  /** A provider also lists the sessions of Muster's agents, which are left out. */
  private async listedByProviders(scope: SearchScope): Promise<SessionInfo[]> {
    const { listed, agents, store } = this.deps;
    const sessions = await listed.within(scope);
    const owned = new Set(agents.all().flatMap(({ record }) => record.sessions.map(({ id }) => id)));
    return sessions.filter(({ sessionId }) => !owned.has(sessionId) && !store.isForgotten(sessionId));
  }
}
