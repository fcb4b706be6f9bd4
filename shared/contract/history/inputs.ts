import { z } from 'zod';
import { absolutePathSchema, agentRef } from '../fields';

export const sessionRef = z.string().min(1).max(200);

/** The transcript of an agent, or of an outside session. */
export const sourceSchema = z.union([z.strictObject({ agent: agentRef }), z.strictObject({ session: sessionRef })]);
export type Source = z.output<typeof sourceSchema>;

export const filterShape = {
  /** Only what ran in this folder, below it, or in a worktree of its workspace. */
  cwd: absolutePathSchema.optional(),
  provider: z.string().optional(),
  since: z.number().optional(),
  until: z.number().optional(),
  /** Waits until everything has been indexed. Otherwise the result covers what has been indexed so far. */
  complete: z.boolean().default(false),
};
export type Filters = z.output<z.ZodObject<typeof filterShape>>;
