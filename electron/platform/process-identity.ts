// Separate from processes.ts, so that the keeper does not load zod.
import { z } from 'zod';

/** A pid can be reused. With its start time it identifies exactly one process. */
export const processIdentitySchema = z.object({ pid: z.number(), startTime: z.string() });
export type ProcessIdentity = z.infer<typeof processIdentitySchema>;
