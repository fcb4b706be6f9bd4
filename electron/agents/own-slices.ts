// The slices of the agent's own parts.
import { z } from 'zod';
import type { Draft } from '../../shared/contract/agents/schemas';
import { draftSchema } from '../../shared/contract/agents/schemas';
import type { Approval } from '../../shared/contract/agents/transcript';
import { approvalSchema } from '../../shared/contract/agents/transcript';
import { type Offers, offersSchema } from '../../shared/contract/providers/schemas';
import { outboxEntrySchema } from './outbox-entry';
import type { Slice, Slices } from './slices';

const queueSchema = z.object({
  /** Messages that are queued or sent, oldest first. Their text and receipts are in their rows. */
  entries: z.array(outboxEntrySchema),
  /** The messages of the present or last turn, which the provider may yet give back. */
  delivered: z.array(outboxEntrySchema),
  /** The queue waits for a resume or for the user's next message. */
  isPaused: z.boolean(),
});
export type StoredQueue = z.infer<typeof queueSchema>;

type WithDefault<Value> = Slice<Value, Value>;

export interface OwnSlices {
  outbox: WithDefault<StoredQueue>;
  /** The answers for rows that the provider has not written yet. */
  approvals: Slice<{ key: string; approval: Approval }[]>;
  /** The notes that go with its next turn. */
  briefing: Slice<string[]>;
  draft: WithDefault<Draft>;
  /** The models and commands that the agent itself has listed. */
  offers: Slice<Partial<Offers>>;
}

export function defineOwnSlices(slices: Slices): OwnSlices {
  const noQueue: StoredQueue = { entries: [], delivered: [], isPaused: false };
  const noDraft: Draft = { text: '', attachments: [] };
  return {
    outbox: slices.define('outbox', queueSchema, { empty: noQueue, onArchive: 'drop' }),
    approvals: slices.define('approvals', z.array(z.object({ key: z.string(), approval: approvalSchema })), {
      onArchive: 'drop',
    }),
    briefing: slices.define('briefing', z.array(z.string())),
    draft: slices.define('draft', draftSchema, { empty: noDraft, isLazy: true }),
    offers: slices.define('offers', offersSchema.partial(), { isLazy: true }),
  };
}
