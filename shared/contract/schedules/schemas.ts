import { z } from 'zod';
import { MODES } from '../agents/constants';
import { limitsSchema } from '../teams/schemas';

export const scheduledRunSchema = z.object({
  /** When it was due. */
  at: z.number(),
  state: z.enum(['started', 'missed', 'skipped', 'failed']),
  agentId: z.string().optional(),
  agent: z.string().optional(),
  reason: z.string().optional(),
  /** Its agent is in the archive. */
  isArchived: z.boolean().optional(),
  /** What an archived agent said last, up to 4,000 characters. */
  answer: z.string().optional(),
});
export type ScheduledRun = z.infer<typeof scheduledRunSchema>;

export const scheduleSchema = z.object({
  name: z.string(),
  cron: z.string(),
  timezone: z.string(),
  prompt: z.string().optional(),
  cwd: z.string(),
  provider: z.string().optional(),
  file: z.string().optional(),
  mode: z.enum(MODES).optional(),
  model: z.string().optional(),
  effort: z.string().optional(),
  account: z.string().optional(),
  limits: limitsSchema.optional(),
  /** Absent while it is paused. */
  nextAt: z.number().optional(),
  /** Newest first. */
  runs: z.array(scheduledRunSchema),
});
export type Schedule = z.infer<typeof scheduleSchema>;
