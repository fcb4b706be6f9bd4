import { z } from 'zod';

/** A removed agent, with its transcript and any worktree. */
export const archiveSchema = z.object({
  id: z.string(),
  name: z.string(),
  workspaceId: z.string(),
  /** Empty for an agent that had no worktree. */
  branch: z.string(),
  at: z.number(),
  /** Why the last attempt to restore it failed. */
  problem: z.string().optional(),
});
export type Archive = z.infer<typeof archiveSchema>;
