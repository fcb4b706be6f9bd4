import { z } from 'zod';
import { liveTextSchema } from '../agents/transcript';

/**
 * Lists each of an agent's live texts, in order. With `after`, `text` is appended to the earlier text with that key,
 * which has that length. Without it, `text` is the whole text. It is also a stored format.
 */
export const liveDeltaSchema = z.array(liveTextSchema.extend({ after: z.number().optional() }));
export type LiveDelta = z.infer<typeof liveDeltaSchema>;
