// How what a driver reports becomes a turn's charges, and what those cost.
import type { Price } from '../../../shared/contract/accounts/schemas';
import type { TurnCost } from '../../../shared/contract/agents/transcript';
import type { UsageReport } from '../../providers/provider';
import { addTokens, type Charge, type ChargeCost, hasTokens, NO_TOKENS } from '../../store/charges';
import { tableRates } from './price-table';
import { costAt } from './rates';

export const emptyCharge = (model: string): Charge => ({ model, tokens: NO_TOKENS });

/** The sum of the amounts that are known, if any is. */
export function knownSum(amounts: (number | undefined)[]): number | undefined {
  const known = amounts.filter((amount) => amount !== undefined);
  return known.length > 0 ? known.reduce((sum, amount) => sum + amount) : undefined;
}

export function withReport(charge: Charge, report: UsageReport, at: number): Charge {
  const { model, reportedUsd, unreported } = charge;
  const { costUsd, requestInput } = report;
  // Adding drops a negative count, which would lower the cost.
  const added = addTokens(NO_TOKENS, report.tokens ?? NO_TOKENS);
  const { input, output } = addTokens(charge.tokens, added);
  const tokens = { input, output };
  if (costUsd !== undefined) return { model, tokens, reportedUsd: (reportedUsd ?? 0) + costUsd };
  // Each request is priced as it comes, because its own size and date decide its price.
  const rates = tableRates(model, at, requestInput);
  const tableUsd = rates && (unreported?.tableUsd ?? 0) + costAt(rates, added);
  return { ...charge, tokens, unreported: { tokens: addTokens(unreported?.tokens ?? NO_TOKENS, added), tableUsd } };
}

/** The provider's cost comes first, then the user's price, then the table's. */
export function costOf({ reportedUsd, unreported }: Charge, price: Price | undefined): ChargeCost {
  if (!unreported) return { usd: reportedUsd, isEstimated: false, isUnknown: reportedUsd === undefined };
  const estimate = price ? costAt(price, unreported.tokens) : unreported.tableUsd;
  const isEstimated = estimate !== undefined;
  return { usd: knownSum([reportedUsd, estimate]), isEstimated, isUnknown: !isEstimated };
}

export function turnCostOf(priced: [Charge, ChargeCost][]): TurnCost {
  const tokens = priced.reduce((sum, [charge]) => addTokens(sum, charge.tokens), NO_TOKENS);
  const costs = priced.map(([, cost]) => cost);
  return {
    tokens: hasTokens(tokens) ? tokens : undefined,
    costUsd: knownSum(costs.map(({ usd }) => usd)),
    isCostEstimated: costs.some(({ isEstimated }) => isEstimated) || undefined,
    hasUnknownCost: costs.some(({ isUnknown }) => isUnknown) || undefined,
  };
}
