import { z } from 'zod';
import { type Agent, draftSchema } from '../../../../shared/contract/agents/schemas';
import { type RowBody, rowSchema } from '../../../../shared/contract/agents/transcript';
import type { HostEvent } from '../../../../shared/contract/events';
import type { StagedMap } from '../../../store/staged';
import type { Store } from '../../../store/store';
import { reviewNotesSchema } from '../../review/review-notes';

const MAX_GUEST_ROWS = 50;

/** A stored format. */
const annotationSchema = z
  .object({
    /** The user's read or unread mark. It applies as long as the agent's last turn is the one that ended at `turnAt`. */
    mark: z.object({ unread: z.boolean(), snoozedUntil: z.number().optional(), turnAt: z.number().optional() }),
    isMuted: z.boolean(),
    draft: draftSchema,
    review: reviewNotesSchema,
    /** A guest's transcript: the messages between it and the user. */
    rows: z.array(rowSchema),
  })
  .partial();
export type Annotation = z.infer<typeof annotationSchema>;

/**
 * What the user has marked as read, muted, drafted or commented for the agents of other hosts, by `id@host`. It stays on
 * this host, so it needs no permission from theirs.
 */
export class Annotations {
  private readonly byAgent: StagedMap<string, Annotation>;
  private readonly publish: (event: HostEvent) => void;

  constructor(store: Store, publish: (event: HostEvent) => void) {
    const subject = 'your marks, draft and comments for the agent';
    this.byAgent = store.table({ table: 'mesh_notes', schema: annotationSchema, subject }).load();
    this.publish = publish;
  }

  of(agentId: string): Annotation {
    return this.byAgent.get(agentId) ?? {};
  }

  applyTo(agent: Agent): Agent {
    const { mark, isMuted = false } = this.of(agent.id);
    const { unread, snoozedUntil } = mark && mark.turnAt === agent.lastTurn?.at ? mark : agent;
    return { ...agent, unread, snoozedUntil, isMuted };
  }

  update(agentId: string, change: Annotation): void {
    this.byAgent.set(agentId, { ...this.of(agentId), ...change });
  }

  addGuestRow(guest: string, body: RowBody): void {
    const { rows = [] } = this.of(guest);
    const row = { ...body, seq: (rows.at(-1)?.seq ?? 0) + 1, at: Date.now(), rev: 1 };
    this.update(guest, { rows: [...rows, row].slice(-MAX_GUEST_ROWS) });
    this.publish({ type: 'rows', agentId: guest, rows: [row] });
  }

  delete(agentId: string): void {
    this.byAgent.delete(agentId);
  }
}
