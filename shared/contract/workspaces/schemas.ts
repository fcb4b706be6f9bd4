import { z } from 'zod';
import { policySchema } from '../teams/schemas';

export const workspaceSchema = z.object({
  id: z.string(),
  /** With symbolic links resolved. */
  path: z.string(),
  name: z.string(),
  trusted: z.boolean(),
  /** Only one agent at a time may write in it. */
  isLocked: z.boolean(),
  policy: policySchema,
  /** The checked-out branch, in a git repository. */
  branch: z.string().optional(),
  /** Why the folder cannot be used, naming its path. */
  problem: z.string().optional(),
});
export type Workspace = z.infer<typeof workspaceSchema>;
