import { z } from 'zod';
import { STATUSES } from '../agents/constants';
import { agentSchema } from '../agents/schemas';
import { verdictSchema } from '../verdicts/schemas';
import { diffstatSchema } from '../worktrees/schemas';

export const standingSchema = z.object({
  agent: z.string(),
  agentId: z.string(),
  status: z.enum(STATUSES),
  changes: diffstatSchema.optional(),
  verdict: verdictSchema.optional(),
  /** Absent until the check has run on the current files. */
  check: z.enum(['running', 'passed', 'failed']).optional(),
  /** The machine has no sandbox, and the user has not agreed to checks without one. */
  needsConsent: z.boolean().optional(),
  durationMs: z.number(),
  costUsd: z.number().optional(),
  spent: agentSchema.shape.spent,
  /** Why it did not start, or why its last turn failed. */
  problem: z.string().optional(),
});
export type Standing = z.infer<typeof standingSchema>;
