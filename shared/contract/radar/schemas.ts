import { z } from 'zod';

export const lineRangeSchema = z.tuple([z.number(), z.number()]);
/** The first line and the last. */
export type LineRange = z.infer<typeof lineRangeSchema>;

/** Two agents, or an agent and its base, that have changed the same files. */
export const findingSchema = z.object({
  /** Stays the same while the finding does. */
  id: z.string(),
  /** The second is the base branch if `base` is set. */
  agents: z.tuple([z.string(), z.string()]),
  agentIds: z.array(z.string()),
  base: z.object({ name: z.string(), commit: z.string() }).optional(),
  kind: z.enum(['conflict', 'overlap']),
  files: z.array(z.string()),
  /** By file, the lines that conflict, numbered as in the first agent's version. */
  lines: z.record(z.string(), z.array(lineRangeSchema)),
});
export type Finding = z.infer<typeof findingSchema>;
