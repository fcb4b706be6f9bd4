// The tokens that the reply to a prompt reports for its whole turn.
import type { UsageReport } from '../provider';
import type { PromptResult } from './protocol';

export function usageIn({ usage, _meta }: PromptResult): UsageReport[] {
  if (!usage) return [];
  const { inputTokens, outputTokens, totalTokens = 0, thoughtTokens = 0 } = usage;
  const { cachedReadTokens: cacheRead = 0, cachedWriteTokens: cacheWrite = 0 } = usage;
  const byModel = _meta?.quota.model_usage ?? [];
  if (byModel.length > 0)
    return byModel.map(({ model, token_count: { input_tokens: input, output_tokens: output } }) => {
      // Gemini has only the turn's totals of these two. Its output leaves the thoughts out.
      const share = (count: number): number => Math.round((count * input) / (inputTokens || 1));
      return { model, tokens: { input, output: output + share(thoughtTokens), cacheRead: share(cacheRead) } };
    });

  // Agents differ on whether the input includes cached tokens, and the output thoughts. The total shows which.
  const cached = cacheRead + cacheWrite;
  const isCacheApart = cached > inputTokens || totalTokens >= inputTokens + cached + outputTokens;
  const input = inputTokens + (isCacheApart ? cached : 0);
  const output = outputTokens + (totalTokens >= input + outputTokens + thoughtTokens ? thoughtTokens : 0);
  return [{ tokens: { input, output, cacheRead, cacheWrite } }];
}
