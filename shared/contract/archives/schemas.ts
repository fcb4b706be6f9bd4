import { z } from 'zod';

/** A removed agent, with its transcript and any worktree. */
export const archiveSchema = z.object({
  id: z.string(),
  name: z.string(),
  workspaceId: z.string(),
  /** Empty for an agent that had no worktree. */
  branch: z.string(),
  at: z.number(),
  /** The files that were saved beside it, because git cannot hold them: where they are, and the paths that had any. */
  rescued: z.object({ folder: z.string(), paths: z.array(z.string()) }).optional(),
  /** Why the last attempt to restore it failed. */
  problem: z.string().optional(),
});
export type Archive = z.infer<typeof archiveSchema>;
