import type { LiveText, Row } from '../../../../shared/contract/agents/transcript';
import type { HostEvent } from '../../../../shared/contract/events';
import type { Agents } from '../../../agents/agents';
import type { Authorizer } from '../authorizer';
import type { Link } from '../link';
import type { PeerSessions } from '../presence/peer-sessions';
import { addFollowed } from './followed-agents';

/** Part of the mesh protocol. `live` is all of the agent's streaming text, and not only what was added. */
type TranscriptNews = { agentId: string } & ({ type: 'rows'; rows: Row[] } | { type: 'live'; live: LiveText[] });

/**
 * Each message repeats all of the live text, so the wait for the next one grows with its length. That keeps the bytes
 * in proportion to the text: a reply of 5,000 characters is sent twice a second.
 */
const LIVE_CHARS_PER_MS = 10;

/** The wait after an agent's live text was sent. */
interface Pause {
  timer: NodeJS.Timeout;
  sentKeys: string[];
  /** The text to send when the wait ends. */
  next?: LiveText[];
}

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
  /** By agent. */
  private readonly pauses = new Map<string, Pause>();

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
    if (event.type === 'live') this.onLive(event.agentId, event.live);
  }

  private onLive(agentId: string, live: LiveText[]): void {
    const pause = this.pauses.get(agentId);
    // A text that has become a row is taken back at once, or the peer would show both.
    if (pause?.sentKeys.every((sent) => live.some(({ key }) => key === sent))) pause.next = live;
    else this.sendLive(agentId, live);
  }

  private sendLive(agentId: string, live: LiveText[]): void {
    clearTimeout(this.pauses.get(agentId)?.timer);
    this.pauses.delete(agentId);
    if (!this.send({ type: 'live', agentId, live }) || live.length === 0) return;
    const chars = live.reduce((total, { text }) => total + text.length, 0);
    const timer = setTimeout(() => {
      this.pauses.delete(agentId);
      if (pause.next) this.sendLive(agentId, pause.next);
    }, chars / LIVE_CHARS_PER_MS).unref();
    const pause: Pause = { timer, sentKeys: live.map(({ key }) => key) };
    this.pauses.set(agentId, pause);
  }

  /** Returns whether any peer follows the agent. */
  private send(news: TranscriptNews): boolean {
    const { link, sessions, agents, authorizer } = this.deps;
    const { agentId } = news;
    let isFollowed = false;
    for (const [peer, { agentIds }] of this.followers) {
      const agent = agentIds.has(agentId) && sessions.isOnline(peer) && agents.get(agentId);
      if (!agent || authorizer.refusal(peer, 'look', agent)) continue;
      isFollowed = true;
      const subject = link.subjects.direct('news', peer, link.host);
      // If it is too large, the id alone tells the peer to read the transcript again.
      if (!link.publish(subject, JSON.stringify(news))) link.publish(subject, JSON.stringify({ agentId }));
    }
    return isFollowed;
  }
}
