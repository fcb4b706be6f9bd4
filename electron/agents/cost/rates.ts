import type { Price } from '../../../shared/contract/accounts/schemas';
import type { UsedTokens } from '../../store/charges';

/** In US dollars per million tokens. */
export type Rates = Price & { cacheWriteHour?: number };

export function costAt(rates: Rates, tokens: UsedTokens): number {
  const { input, output, cacheRead = input, cacheWrite = input, cacheWriteHour = cacheWrite } = rates;
  const { cacheRead: read = 0, cacheWrite: written = 0 } = tokens;
  const writtenForHour = Math.min(tokens.cacheWriteHour ?? 0, written);
  const perMillion =
    Math.max(0, tokens.input - read - written) * input +
    read * cacheRead +
    (written - writtenForHour) * cacheWrite +
    writtenForHour * cacheWriteHour +
    tokens.output * output;
  return perMillion / 1_000_000;
}
