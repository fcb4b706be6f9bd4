import type { Price, UsageGroup } from '../contract/accounts/schemas';
import type { Agent } from '../contract/agents/schemas';
import type { TurnCost, TurnFacts } from '../contract/agents/transcript';
import { counted } from '../util/text';
import { costText, shortCount } from './wording';

const UNKNOWN = 'cost unknown';

const amountText = (usd: number, isEstimated = false): string => `${isEstimated ? 'about ' : ''}${costText(usd)}`;

const totalText = (usd: number, isEstimated = false, unknownTurns = 0): string =>
  amountText(usd, isEstimated) + (unknownTurns > 0 ? ` + ${counted(unknownTurns, 'turn')} unknown` : '');

/** "$0.31", "about $0.31", "cost unknown" or "about $0.31 + 2 turns unknown". */
export function spentText(spent: Agent['spent']): string | undefined {
  if (!spent) return undefined;
  const { tokens, costUsd, isCostEstimated, unknownCostTurns } = spent;
  if (costUsd === undefined) return tokens || unknownCostTurns ? UNKNOWN : undefined;
  return totalText(costUsd, isCostEstimated, unknownCostTurns);
}

function turnCostText({ tokens, costUsd, isCostEstimated, hasUnknownCost }: TurnCost): string | undefined {
  if (costUsd === undefined) return tokens || hasUnknownCost ? UNKNOWN : undefined;
  return amountText(costUsd, isCostEstimated) + (hasUnknownCost ? ' + an unknown amount' : '');
}

/** What a turn changed and used. */
export function describeUse(facts: TurnFacts): string[] {
  const { files = [], tokens } = facts;
  return [
    files.length > 0 && counted(files.length, 'file'),
    tokens && `${shortCount(tokens.input)} tokens in, ${shortCount(tokens.output)} out`,
    turnCostText(facts),
  ].flatMap((part) => part || []);
}

/** For a column that is headed "Cost". */
export function describeCost({ costUsd, isCostEstimated, unknownCostTurns }: UsageGroup): string {
  return costUsd === null ? 'unknown' : totalText(costUsd, isCostEstimated, unknownCostTurns);
}

export function describePrice({ input, output, cacheRead = input, cacheWrite = input }: Price): string {
  return `$${input} input, $${output} output, $${cacheRead} cache read, $${cacheWrite} cache write`;
}
