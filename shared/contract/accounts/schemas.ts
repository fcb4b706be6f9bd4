import { z } from 'zod';
import { ACCOUNT_KINDS, DEFAULT_ACCOUNT, MAX_PRICE_USD, PRICE_RULE, SCOPES } from './constants';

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
  /** The total of the costs that are known. Null if there are none. */
  costUsd: z.number().nullable(),
  isCostEstimated: z.boolean(),
  /** The turns whose cost is missing from `costUsd`, in whole or in part. */
  unknownCostTurns: z.number(),
});
export type UsageGroup = z.infer<typeof usageGroupSchema>;

const rateSchema = z.number(PRICE_RULE).min(0, PRICE_RULE).max(MAX_PRICE_USD, PRICE_RULE);

/** In US dollars per million tokens. Cached tokens with no price of their own cost as much as other input. */
export const priceSchema = z.object({
  input: rateSchema,
  output: rateSchema,
  cacheRead: rateSchema.optional(),
  cacheWrite: rateSchema.optional(),
});
export type Price = z.infer<typeof priceSchema>;

/** A model that has the user's own price, or that has been used and has no price at all. */
export const modelPriceSchema = z.object({ model: z.string(), price: priceSchema.optional() });
export type ModelPrice = z.infer<typeof modelPriceSchema>;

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
