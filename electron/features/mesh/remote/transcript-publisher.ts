import type { LiveText, Row } from '../../../../shared/contract/agents/transcript';
import type { HostEvent } from '../../../../shared/contract/events';
import type { Agents } from '../../../agents/agents';
import type { Authorizer } from '../authorizer';
import type { Link } from '../link';
import type { PeerSessions } from '../presence/peer-sessions';
import { addFollowed } from './followed-agents';

/** Part of the mesh protocol. `live` is all of the agent's streaming text, and not only what was added. */
type TranscriptNews = { agentId: string } & ({ type: 'rows'; rows: Row[] } | { type: 'live'; live: LiveText[] });

interface TranscriptPublisherDeps {
  link: Link;
  sessions: PeerSessions;
  agents: Agents;
  authorizer: Authorizer;
}

/** Sends an agent's new rows and streaming text to each peer that has read its transcript, while that peer is online. */
export class TranscriptPublisher {
  private readonly deps: TranscriptPublisherDeps;
  /** By peer. */
  private readonly followers = new Map<string, { agentIds: Set<string>; sessionEnded: AbortSignal }>();

  constructor(deps: TranscriptPublisherDeps) {
    this.deps = deps;
  }

  addFollower(peer: string, agentId: string): void {
    const before = this.followers.get(peer);
    const agentIds = before && !before.sessionEnded.aborted ? before.agentIds : new Set<string>();
    this.followers.set(peer, { agentIds, sessionEnded: this.deps.sessions.endSignal(peer) });
    addFollowed(agentIds, agentId);
  }

  onEvent(event: HostEvent): void {
    if (event.type === 'rows') this.send({ type: 'rows', agentId: event.agentId, rows: event.rows });
    if (event.type === 'live') this.send({ type: 'live', agentId: event.agentId, live: event.live });
  }

  private send(news: TranscriptNews): void {
    const { link, sessions, agents, authorizer } = this.deps;
    const { agentId } = news;
    for (const [peer, { agentIds }] of this.followers) {
      const agent = agentIds.has(agentId) && sessions.isOnline(peer) && agents.get(agentId);
      if (!agent || authorizer.refusal(peer, 'look', agent)) continue;
      const subject = link.subjects.direct('news', peer, link.host);
      // If it is too large, the id alone tells the peer to read the transcript again.
      if (!link.publish(subject, JSON.stringify(news))) link.publish(subject, JSON.stringify({ agentId }));
    }
  }
}
