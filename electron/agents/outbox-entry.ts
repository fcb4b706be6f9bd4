// A message in an outbox, and where the reply to it goes. The teams feature acts on the routing.
import { z } from 'zod';
import { scopeSchema } from '../../shared/contract/teams/schemas';

/** A sender on another host. */
const remoteSenderSchema = z.object({
  peer: z.string(),
  /** The id of its message or post. */
  messageId: z.string(),
  /** As `name@host`. */
  asker: z.string(),
  /** One of its own tasks waits for the answer. */
  isAwaited: z.boolean(),
});
export type RemoteSender = z.infer<typeof remoteSenderSchema>;

const replyAddressSchema = z.union([
  z.object({ agent: z.string() }),
  z.object({ task: z.number(), attempt: z.number() }),
  z.object({
    channel: z.string(),
    asker: z.string().optional(),
    family: z.string().optional(),
    remote: remoteSenderSchema.optional(),
    scope: scopeSchema.optional(),
  }),
  z.object({ remote: remoteSenderSchema }),
]);
export type ReplyAddress = z.infer<typeof replyAddressSchema>;

export interface ReplyTarget {
  to: ReplyAddress;
  /** The asker's own pending replies when it asked. They are pending again once it has the answer. */
  next: ReplyTarget[];
}
export const replyTargetSchema: z.ZodType<ReplyTarget> = z.object({
  to: replyAddressSchema,
  next: z.array(z.lazy(() => replyTargetSchema)),
});

/** Goes with every message that is part of a team's work. */
export const replyRoutingSchema = z.object({
  /** Who gets the last words of the turn that the message starts. */
  replyTo: z.array(replyTargetSchema),
  /** How many messages have followed each other with no work between. 0 for the user's. */
  hops: z.number(),
  /** The id of the agent whose answer this is. */
  answerOf: z.string().optional(),
  /** It waits for the verdict on that agent's files, which goes with it. */
  awaitsVerdict: z.boolean().optional(),
});
export type ReplyRouting = z.infer<typeof replyRoutingSchema>;

export const outboxEntrySchema = z.object({
  id: z.string(),
  isSent: z.boolean(),
  excerpt: z.string().optional(),
  /** Absent for the user. */
  from: z.string().optional(),
  isSteer: z.boolean().optional(),
  /** Absent for a plain message from the user. */
  routing: replyRoutingSchema.optional(),
  /** The posts that went with it, which share its receipt. */
  attachedPostIds: z.array(z.string()).optional(),
  sentAt: z.number().optional(),
  /** How often the provider has given it back. */
  attempt: z.number().optional(),
  /** What it was when the provider gave it back. It is unset once it has been sent again. */
  returnedAs: z.enum(['prompt', 'steer']).optional(),
  /** The user's unsaved edit, for which it waits. */
  edit: z.string().optional(),
  /** It was queued before everything was paused. */
  isPaused: z.boolean().optional(),
});
export type OutboxEntry = z.infer<typeof outboxEntrySchema>;
