import { z } from 'zod';
import { branchSchema } from '../fields';

/** With nothing set, the worktree gets a new branch from the one that is checked out. */
export const worktreeSchema = z
  .strictObject({
    base: branchSchema.optional(),
    /** An existing branch to work on. */
    branch: branchSchema.optional(),
    pullRequest: z.number().int().positive().optional(),
  })
  .refine((wanted) => !(wanted.branch && wanted.pullRequest), 'takes a branch or a pull request, and not both');
export type WantedWorktree = z.output<typeof worktreeSchema>;
