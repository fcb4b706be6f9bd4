// What the user has marked as read, muted, drafted or commented for the agents of other hosts. It stays on this host, so
// it needs no permission from theirs.
import { z } from 'zod';
import { type Agent, draftSchema } from '../../../../shared/contract/agents/schemas';
import { rowSchema } from '../../../../shared/contract/agents/transcript';
import type { StagedMap } from '../../../store/staged';
import type { Store } from '../../../store/store';
import { reviewNotesSchema } from '../../review/review-notes';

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

export function loadAnnotations(store: Store): StagedMap<string, Annotation> {
  const subject = 'your marks, draft and comments for the agent';
  return store.table({ table: 'mesh_notes', schema: annotationSchema, subject }).load();
}

export function annotated(agent: Agent, { mark, isMuted = false }: Annotation): Agent {
  const { unread, snoozedUntil } = mark && mark.turnAt === agent.lastTurn?.at ? mark : agent;
  return { ...agent, unread, snoozedUntil, isMuted };
}
