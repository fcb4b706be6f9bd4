import type { Agent, Draft } from '../../../shared/contract/agents/schemas';
import type { Row, RowBody } from '../../../shared/contract/agents/transcript';
import type { ReviewNotes } from '../review/review-notes';
import type { Member } from './member';

const GUEST_ROWS = 50;

/** A stored format. */
interface Noted {
  /** It holds until another turn ends. */
  mark?: Pick<Agent, 'unread' | 'snoozedUntil'> & { turnAt?: number };
  isMuted?: boolean;
  draft?: Draft;
  review?: ReviewNotes;
  /** A guest has no transcript but what the user and it have said to each other. */
  rows?: Row[];
}

/** What the user has read, muted, drafted and noted of other hosts' agents. It stays here, so looking is enough for it. */
export class Notes {
  private readonly member: Member;
  private readonly all: Map<string, Noted>;

  constructor(member: Member) {
    this.member = member;
    this.all = new Map(Object.entries(member.store.values('mesh_notes') as Record<string, Noted>));
  }

  of(agentId: string): Noted {
    return this.all.get(agentId) ?? {};
  }

  over(agent: Agent): Agent {
    const { mark, isMuted = false } = this.of(agent.id);
    const { unread, snoozedUntil } = mark && mark.turnAt === agent.lastTurn?.at ? mark : agent;
    return { ...agent, unread, snoozedUntil, isMuted };
  }

  save(agentId: string, change: Noted): void {
    this.all.set(agentId, { ...this.of(agentId), ...change });
    this.member.store.saveValue('mesh_notes', agentId, this.of(agentId));
  }

  /** For a change that shows on the roster. */
  show(agentId: string, change: Noted): Agent {
    this.save(agentId, change);
    const { agent } = this.member.peers.find(agentId);
    this.member.publish({ type: 'agent', agent });
    return agent;
  }

  addRow(agentId: string, body: RowBody): void {
    const { rows = [] } = this.of(agentId);
    const row = { ...body, seq: (rows.at(-1)?.seq ?? 0) + 1, at: Date.now(), rev: 1 };
    this.save(agentId, { rows: [...rows, row].slice(-GUEST_ROWS) });
    this.member.publish({ type: 'rows', agentId, rows: [row] });
  }

  remove(agentId: string): void {
    if (this.all.delete(agentId)) this.member.store.removeValue('mesh_notes', agentId);
  }
}
