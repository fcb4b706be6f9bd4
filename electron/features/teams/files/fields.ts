// What agent files and team files have in common.
import { z } from 'zod';
import { MODES, VIEWS } from '../../../../shared/contract/agents/constants';
import { handleSchema, tokenSchema } from '../../../../shared/contract/fields';
import { LIMITS, type Limit, TALLIES } from '../../../../shared/contract/teams/constants';
import type { Limits } from '../../../../shared/contract/teams/schemas';
import { omitUndefined } from '../../../../shared/util/objects';
import { fields, listOf, oneOf } from '../../../platform/yaml';

const SIZES: Record<string, number> = { k: 1000, m: 1_000_000 };
const NUMBER = String.raw`(?:\d{1,3}(?:[,_ ]\d{3})+|\d+)(?:\.\d+)?`;
const SPELLINGS: Partial<Record<Limit, RegExp>> = {
  tokens: new RegExp(`^${NUMBER} ?[km]?$`, 'i'),
  cost: new RegExp(`^\\$?${NUMBER}$`),
};

function amountOf(limit: Limit): z.ZodType<number | undefined> {
  const size = (text: string): number => SIZES[text.slice(-1).toLowerCase()] ?? 1;
  return z
    .string('must be a number')
    .regex(SPELLINGS[limit] ?? new RegExp(`^${NUMBER}$`), 'must be a number, such as 20 or 1.5')
    .transform((text) => Number(text.replace(/[^\d.]/g, '')) * size(text))
    .optional();
}

const limitsOf = (names: readonly Limit[]): z.ZodType<Limits | undefined> =>
  fields(Object.fromEntries(names.map((limit) => [limit, amountOf(limit)])))
    .transform(omitUndefined)
    .optional();

export const flagSchema = oneOf(['true', 'yes', 'on', 'false', 'no', 'off']).transform((word) =>
  ['true', 'yes', 'on'].includes(word),
);

export const agentShape = {
  description: z.string().optional(),
  provider: z.string().toLowerCase().optional(),
  view: oneOf(VIEWS).optional(),
  model: tokenSchema.optional(),
  effort: tokenSchema.toLowerCase().optional(),
  mode: oneOf(MODES).optional(),
  role: handleSchema.optional(),
  channels: listOf(handleSchema).optional(),
  publish: listOf(handleSchema).optional(),
  limits: limitsOf(LIMITS),
  familyLimits: limitsOf(TALLIES),
};

/** `second` overrides `first`. Their limits are merged one by one. */
export function merged<Fields extends { limits?: Limits; familyLimits?: Limits }>(
  first: Fields,
  second: Partial<Fields>,
): Fields {
  const limits = { ...first.limits, ...second.limits };
  return {
    ...first,
    ...omitUndefined(second),
    limits,
    familyLimits: { ...first.familyLimits, ...second.familyLimits },
  };
}
