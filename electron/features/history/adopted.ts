// The slice of an agent that continues an outside session. The indexer's process reads it too.
import { z } from 'zod';

export const ADOPTED_SLICE = 'adopted';

export const adoptedSchema = z.object({
  sessionId: z.string(),
  /** The agent's transcript has the session's file only from here on. */
  offset: z.number(),
});
export type Adopted = z.infer<typeof adoptedSchema>;
