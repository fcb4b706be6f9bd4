// What a turn used of one model, as an open turn and the usage table both store it.
import { z } from 'zod';
import { tokensSchema } from '../../shared/contract/agents/transcript';

/** Each count is a part of `input`, and `cacheWriteHour` is a part of `cacheWrite`. */
export const usedTokensSchema = tokensSchema.extend({
  cacheRead: z.number().optional(),
  cacheWrite: z.number().optional(),
  cacheWriteHour: z.number().optional(),
});
export type UsedTokens = z.infer<typeof usedTokensSchema>;

export const chargeSchema = z.object({
  model: z.string(),
  tokens: tokensSchema,
  /** The cost that the provider reported. */
  reportedUsd: z.number().optional(),
  /** The tokens that this cost does not cover, and what they cost by the bundled table if that has the model. */
  unreported: z.object({ tokens: usedTokensSchema, tableUsd: z.number().optional() }).optional(),
});
export type Charge = z.infer<typeof chargeSchema>;

export interface ChargeCost {
  /** The part that is known. */
  usd?: number;
  isEstimated: boolean;
  isUnknown: boolean;
}

export const NO_TOKENS: UsedTokens = { input: 0, output: 0 };

const FIELDS = usedTokensSchema.keyof().options;

function combine(a: UsedTokens, b: UsedTokens, operation: (a: number, b: number) => number): UsedTokens {
  const result = { ...NO_TOKENS };
  for (const field of FIELDS) {
    const count = operation(a[field] ?? 0, b[field] ?? 0);
    if (count > 0) result[field] = Math.min(count, Number.MAX_SAFE_INTEGER);
  }
  return result;
}

export const addTokens = (a: UsedTokens, b: UsedTokens): UsedTokens => combine(a, b, (x, y) => x + y);

/** What `total` has beyond `counted`. No count is negative. */
export const tokensBeyond = (total: UsedTokens, counted: UsedTokens): UsedTokens =>
  combine(total, counted, (x, y) => x - y);

export const hasTokens = ({ input, output }: UsedTokens): boolean => input + output > 0;
