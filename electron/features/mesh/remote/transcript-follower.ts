import { z } from 'zod';
import { at } from '../../../../shared/contract/address';
import type { LiveText, Row } from '../../../../shared/contract/agents/transcript';
import { readPage } from '../../../../shared/contract/agents/view-commands';
import type { CommandParams, CommandResults } from '../../../../shared/contract/command';
import type { HostEvent } from '../../../../shared/contract/events';
import { liveDeltaOf, MAX_LIVE_CHARS } from '../../../../shared/contract/sessions/live-delta';
import type { Link } from '../link';
import type { CallClient } from './call-client';
import { addFollowed } from './followed-agents';
import { peerLiveSchema, peerRowsSchema } from './peer-results';

const CATCH_UP_ROWS = 1000;

/** `live` is all of the agent's streaming text. With neither field, the change was too large to send. */
const newsSchema = z.object({ agentId: z.string(), rows: peerRowsSchema.optional(), live: peerLiveSchema.optional() });

/** On this host, the other host's paths would name different files. */
const withoutPaths = (rows: Row[]): Row[] =>
  rows.map((row) =>
    row.kind === 'tool' || row.kind === 'turn'
      ? { ...row, files: undefined }
      : row.kind === 'message'
        ? { ...row, attachments: undefined }
        : row,
  );

const addedTo = ({ text: earlier }: LiveText, { kind, text }: LiveText): string | undefined =>
  text.length <= MAX_LIVE_CHARS[kind] && text.startsWith(earlier) ? text.slice(earlier.length) : undefined;

/** Reads the transcripts of other hosts' agents, and passes their later rows and streaming text to this host's clients. */
export class TranscriptFollower {
  private readonly link: Link;
  private readonly calls: CallClient;
  private readonly publish: (event: HostEvent) => void;
  /** By peer, the ids of its agents. */
  private readonly followed = new Map<string, Set<string>>();
  /** By `id@host`, the live text that was last published, if there was any. */
  private readonly published = new Map<string, LiveText[]>();

  constructor(link: Link, calls: CallClient, publish: (event: HostEvent) => void) {
    this.link = link;
    this.calls = calls;
    this.publish = publish;
  }

  /** Reading a page also makes the peer send the transcript's changes. */
  async readPage(peer: string, input: CommandParams<'transcript.page'>): Promise<CommandResults['transcript.page']> {
    const agentIds = this.followed.get(peer) ?? new Set();
    this.followed.set(peer, agentIds);
    addFollowed(agentIds, input.agent);
    const page = await this.calls.request(peer, readPage, input);
    return { ...page, rows: withoutPaths(page.rows), late: withoutPaths(page.late) };
  }

  onNews(peer: string, payload: unknown): void {
    const news = newsSchema.safeParse(payload).data;
    if (!news || !this.followed.get(peer)?.has(news.agentId)) return;
    if (news.rows || news.live) this.publishChanges(peer, news.agentId, news);
    else this.reread(peer, news.agentId);
  }

  /** For a peer that is online again. It has forgotten its followers, and changes may have been missed. */
  catchUp(peer: string): void {
    for (const agentId of [...(this.followed.get(peer) ?? [])]) this.reread(peer, agentId);
  }

  private reread(peer: string, agent: string): void {
    const reading = this.readPage(peer, { agent, limit: CATCH_UP_ROWS });
    this.link.inBackground(reading.then((page) => this.publishChanges(peer, agent, page)));
  }

  private publishChanges(peer: string, id: string, { rows, live }: { rows?: Row[]; live?: LiveText[] }): void {
    const agentId = at(id, peer);
    if (rows) this.publish({ type: 'rows', agentId, rows: withoutPaths(rows) });
    if (!live) return;
    const delta = liveDeltaOf(this.published.get(agentId) ?? [], live, addedTo);
    if (live.length > 0) this.published.set(agentId, live);
    else this.published.delete(agentId);
    this.publish({ type: 'live', agentId, live, delta });
  }
}
