import { z } from 'zod';
import { at } from '../../../shared/contract/address';
import type { LiveText, Row } from '../../../shared/contract/agents/transcript';
import { readPage } from '../../../shared/contract/agents/view-commands';
import type { CommandParams, CommandResults } from '../../../shared/contract/command';
import type { HostEvent } from '../../../shared/contract/events';
import { parseJson } from '../../platform/lines';
import type { Member } from './member';
import { peerLiveSchema, peerRowsSchema } from './peer-results';
import { peerOf } from './subjects';

const MAX_FOLLOWED = 64;
const CATCH_UP_ROWS = 1000;

/** With neither, the news was too large, and the reader asks for it. */
const newsSchema = z.object({
  agentId: z.string(),
  rows: peerRowsSchema.optional(),
  live: peerLiveSchema.optional(),
});

/** A host's presence comes on the same subject where not every peer may see all of it. */
const presenceSchema = z.object({ presence: z.looseObject({}) });

/** Here such a path would name another file. */
const withoutPaths = (rows: Row[]): Row[] =>
  rows.map((row) =>
    row.kind === 'tool' || row.kind === 'turn'
      ? { ...row, files: undefined }
      : row.kind === 'message'
        ? { ...row, attachments: undefined }
        : row,
  );

function remember(recent: Set<string>, agentId: string): void {
  recent.delete(agentId);
  recent.add(agentId);
  if (recent.size > MAX_FOLLOWED) recent.delete(recent.values().next().value ?? '');
}

/** A host that has read a transcript is sent what changes in it, for as long as it is heard. */
export class Following {
  private readonly member: Member;
  /** By peer, this host's agents that it follows. */
  private readonly followers = new Map<string, { agents: Set<string>; heard: AbortSignal }>();
  /** By peer, its agents that this host follows. */
  private readonly followed = new Map<string, Set<string>>();

  constructor(member: Member) {
    this.member = member;
  }

  open(): void {
    const { link, subjects, name } = this.member;
    link.listen(subjects.direct('news', name, '*'), (message) => {
      const [kind, , sender] = subjects.tokens(message.subject);
      const peer = kind === 'news' && peerOf(sender);
      const payload = parseJson(message.string());
      const told = presenceSchema.safeParse(payload).data;
      if (peer && told) return this.member.peers.hear(peer, told.presence);
      const news = newsSchema.safeParse(payload).data;
      if (!peer || !news || !this.followed.get(peer)?.has(news.agentId)) return;
      if (news.rows || news.live) this.show(peer, news.agentId, news);
      else this.member.inBackground(this.reread(peer, news.agentId));
    });
  }

  async page(peer: string, params: CommandParams<'transcript.page'>): Promise<CommandResults['transcript.page']> {
    const recent = this.followed.get(peer) ?? new Set();
    remember(this.followed.set(peer, recent).get(peer) ?? recent, params.agent);
    const page = await this.member.calls.request(peer, readPage, params);
    return { ...page, rows: withoutPaths(page.rows), late: withoutPaths(page.late) };
  }

  catchUp(peer: string): void {
    for (const agentId of [...(this.followed.get(peer) ?? [])]) this.member.inBackground(this.reread(peer, agentId));
  }

  addFollower(peer: string, agentId: string): void {
    const before = this.followers.get(peer);
    const agents = before && !before.heard.aborted ? before.agents : new Set<string>();
    this.followers.set(peer, { agents, heard: this.member.peers.whileHeard(peer) });
    remember(agents, agentId);
  }

  hear(event: HostEvent): void {
    if (event.type !== 'rows' && event.type !== 'live') return;
    const { link, subjects, name, mesh, teams } = this.member;
    const { agentId } = event;
    for (const [peer, { agents }] of this.followers) {
      const agent = agents.has(agentId) && this.member.peers.isOnline(peer) && teams.roster.get(agentId);
      if (!agent || mesh.gate.refusal(peer, 'look', agent)) continue;
      const tell = (news: object): boolean => link.publish(subjects.direct('news', peer, name), JSON.stringify(news));
      if (!tell(event)) tell({ agentId });
    }
  }

  private async reread(peer: string, agent: string): Promise<void> {
    this.show(peer, agent, await this.page(peer, { agent, limit: CATCH_UP_ROWS }));
  }

  private show(peer: string, id: string, { rows, live }: { rows?: Row[]; live?: LiveText[] }): void {
    const agentId = at(id, peer);
    if (rows) this.member.publish({ type: 'rows', agentId, rows: withoutPaths(rows) });
    if (live) this.member.publish({ type: 'live', agentId, live });
  }
}
