// The bookkeeping in a session's file that says what became of a queued message or of a call that needed approval.
import { z } from 'zod';

const bookkeepingSchema = z.discriminatedUnion('type', [
  /** `popAll` moves a queued message into the composer. */
  z.object({ type: z.literal('queue-operation'), operation: z.enum(['enqueue', 'popAll']), content: z.string() }),
  z.object({ type: z.literal('call-started'), toolUseId: z.string() }),
  z.object({ type: z.literal('declined-call'), call: z.object({ id: z.string(), message: z.string() }) }),
  z.object({ type: z.literal('user'), promptId: z.string() }),
]);
export type Bookkeeping = z.output<typeof bookkeepingSchema>;

const titleSchema = z.union([
  z.object({ type: z.literal('ai-title'), aiTitle: z.string() }).transform(({ aiTitle }) => aiTitle),
  z.object({ type: z.literal('custom-title'), customTitle: z.string() }).transform(({ customTitle }) => customTitle),
]);

export const asTitle = (value: unknown): string | undefined => titleSchema.safeParse(value).data;

export const asBookkeeping = (value: unknown): Bookkeeping | undefined => bookkeepingSchema.safeParse(value).data;
