import { z } from 'zod';
import { ACCOUNT_KINDS, DEFAULT_ACCOUNT, SCOPES } from './constants';

export const limitWindowSchema = z.object({
  /** Its length, or the provider's name for it. */
  name: z.string(),
  usedPercent: z.number().optional(),
  resetsAt: z.number().optional(),
});
export type LimitWindow = z.infer<typeof limitWindowSchema>;

export const accountSchema = z.object({
  name: z.string(),
  provider: z.string(),
  kind: z.enum([...ACCOUNT_KINDS, DEFAULT_ACCOUNT]),
  folder: z.string().optional(),
  url: z.string().optional(),
  model: z.string().optional(),
  contextWindow: z.number().optional(),
  maxOutput: z.number().optional(),
  keyVariable: z.string().optional(),
  isInKeychain: z.boolean().optional(),
  /** As its provider last reported them. */
  limits: z.object({ at: z.number(), windows: z.array(limitWindowSchema) }).optional(),
});
export type Account = z.infer<typeof accountSchema>;

export const usageGroupSchema = z.object({
  name: z.string(),
  turns: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** The total of the turns whose cost is known. Null if there are none. */
  costUsd: z.number().nullable(),
  unknownCostTurns: z.number(),
});
export type UsageGroup = z.infer<typeof usageGroupSchema>;

export const skillSchema = z.object({
  name: z.string(),
  scope: z.enum(SCOPES),
  path: z.string(),
  description: z.string().optional(),
  problem: z.string().optional(),
});
export type Skill = z.infer<typeof skillSchema>;

export const mcpServerSchema = z.object({
  name: z.string(),
  scope: z.enum(SCOPES),
  /** In the provider's own words. */
  state: z.string(),
});
export type McpServer = z.infer<typeof mcpServerSchema>;
