import { addTokens, NO_TOKENS, tokensBeyond, type UsedTokens } from '../../store/charges';
import type { UsageReport } from '../provider';
import type { AnswerTokens } from './memory';

/** A line about one answer of the model. One without an `id` is about the last answer. */
export interface AnswerLine {
  id?: string;
  model?: string;
  usage?: UsedTokens;
}

/** Several lines repeat an answer's tokens so far. Returns the new total, and the report of what the line has added. */
export function takeAnswerTokens(
  last: AnswerTokens | undefined,
  { id = last?.messageId ?? '', model, usage = NO_TOKENS }: AnswerLine,
): [AnswerTokens, UsageReport & { tokens: UsedTokens }] {
  const before = last?.messageId === id ? last : undefined;
  const tokens = tokensBeyond(usage, before ?? NO_TOKENS);
  const total = { ...addTokens(before ?? NO_TOKENS, tokens), messageId: id, model: before?.model ?? model };
  return [total, { model: total.model, tokens, requestInput: total.input }];
}
