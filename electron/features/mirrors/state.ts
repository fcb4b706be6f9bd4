import { z } from 'zod';
import type { Slice } from '../../agents/slices';
import { processIdentitySchema } from '../../platform/process-identity';
import { sessionFileSchema } from '../../providers/session-files';

/** How far a session in another process has been followed. This is a stored format. */
export const mirrorSchema = z.object({
  root: z.string(),
  file: sessionFileSchema,
  offset: z.number(),
  /** The process that has the session open. */
  owner: processIdentitySchema.extend({ state: z.enum(['idle', 'working', 'blocked']).optional() }).optional(),
  /** The id of the shell tab that the process was started in. */
  tabId: z.string().optional(),
  /** The model has given its final answer in the present turn. */
  isAnswered: z.boolean().optional(),
  /** A tool call is open, and the file does not say whether it runs or waits for an approval. */
  mayWait: z.boolean().optional(),
  /** Why the file cannot be read. */
  stale: z.string().optional(),
  /** The ids of the messages that were sent to the session and are not in its file yet. */
  sent: z.array(z.string()),
});
export type MirrorState = z.infer<typeof mirrorSchema>;

export type MirrorSlice = Slice<MirrorState>;
