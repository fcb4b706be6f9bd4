import { z } from 'zod';
import { diffstatSchema } from '../worktrees/schemas';
import { STRATEGIES } from './constants';

export const landedSchema = z.object({
  agent: z.string(),
  base: z.string(),
  commit: z.string(),
  files: z.array(z.string()),
  leftOut: z.array(z.string()),
  /** Anything else that the user should know, such as that the agent's own branch could not be updated. */
  notes: z.array(z.string()),
});
export type Landed = z.infer<typeof landedSchema>;

/** What a landing or a push would include. */
export const landPreviewSchema = z.object({
  /** The agent's current files, to pass to `land.start` or `pull.publish`. */
  tree: z.string(),
  changes: diffstatSchema,
  /** Absent if the agent has no base, or that branch is gone. */
  base: z.string().optional(),
  /** The suggested commit message, by strategy. Absent where no commit would need one. */
  messages: z.partialRecord(z.enum([...STRATEGIES, 'push']), z.string().optional()),
  /** The message that the user was typing. */
  draft: z.string().optional(),
  checks: z.array(z.string()),
});
export type LandPreview = z.infer<typeof landPreviewSchema>;
