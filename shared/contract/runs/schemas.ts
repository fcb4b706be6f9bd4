import { z } from 'zod';
import { turnCostSchema } from '../agents/transcript';
import { outcomeSchema } from '../agents/turns';

export const runResultSchema = z.object({
  outcome: outcomeSchema,
  answer: z.string(),
  /** The answer as JSON, which matches the schema that was asked for. */
  value: z.unknown().optional(),
  sessionId: z.string().optional(),
  /** The agent's name, if it stays on the roster. */
  agent: z.string().optional(),
  ...turnCostSchema.shape,
  /** The requests that Muster denied, because no user was there to answer them. */
  denied: z.array(z.string()),
});
export type RunResult = z.infer<typeof runResultSchema>;
