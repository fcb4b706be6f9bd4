// Tokens, cost and limits in the chat view. Tokens count as they come, because a turn that is stopped has no result.
import type { LimitWindow } from '../../../shared/contract/accounts/schemas';
import { addTokens, hasTokens, NO_TOKENS, tokensBeyond, type UsedTokens } from '../../store/charges';
import { type AnswerLine, takeAnswerTokens } from './answer-tokens';
import type { Context } from './memory';
import type { Line } from './stream';

interface ModelUse {
  tokens: UsedTokens;
  costUsd?: number;
  isCostGuessed?: boolean;
}

export function countAnswer(context: Context, line: AnswerLine, parentKey = ''): void {
  const memory = context.memory.chat;
  const [total, report] = takeAnswerTokens(memory.counted?.[parentKey], line);
  if (!hasTokens(report.tokens)) return;
  const { model = memory.applied.model ?? '', tokens } = report;
  memory.counted = { ...memory.counted, [parentKey]: total };
  memory.aheadByModel = {
    ...memory.aheadByModel,
    [model]: addTokens(memory.aheadByModel?.[model] ?? NO_TOKENS, tokens),
  };
  context.emit({ type: 'usage', ...report, isCostPending: true });
}

/** Adds the cost, and the tokens that no line showed, such as those of a compaction. */
export function countResult(context: Context, line: Line): void {
  const memory = context.memory.chat;
  const { model: ownModel = '' } = memory.applied;
  const ahead = { ...memory.aheadByModel };
  const byModel = Object.entries<ModelUse>(line.model_usage_since_last_result);
  if (byModel.length === 0 && line.usage && hasTokens(line.usage)) byModel.push([ownModel, { tokens: line.usage }]);
  byModel.sort(([, a], [, b]) => b.tokens.input - a.tokens.input);
  // A result names the model that was asked for, and an answer may name it otherwise, as a gateway's does.
  const renamed = Object.keys(ahead).filter((model) => !byModel.some(([name]) => name === model));
  for (const [name, { tokens, costUsd = 0, isCostGuessed }] of byModel) {
    const model = name in ahead ? name : (renamed.shift() ?? name);
    const counted = ahead[model] ?? NO_TOKENS;
    ahead[model] = tokensBeyond(counted, tokens);
    const isPriced = costUsd > 0 && !isCostGuessed && !line.modelUsage[name]?.isCostGuessed;
    context.emit({
      type: 'usage',
      model: model || undefined,
      tokens: tokensBeyond(tokens, counted),
      costUsd: isPriced ? costUsd : undefined,
    });
  }
  memory.aheadByModel = Object.fromEntries(Object.entries(ahead).filter(([, tokens]) => hasTokens(tokens)));
  // A command such as /context calls no model, so its cost is known to be nothing.
  const isFree = line.local_command !== undefined && byModel.length === 0 && !memory.counted;
  context.emit({
    type: 'usage',
    costUsd: isFree ? 0 : undefined,
    context: { limit: line.modelUsage[ownModel]?.contextWindow },
  });
}

/** The event names one window, and newer versions list all of the plan's beside it. */
export function limitWindows(info: NonNullable<Line['rate_limit_info']>): LimitWindow[] {
  const { status, rateLimitType: named, resetsAt, unifiedWindows } = info;
  const windows = { ...unifiedWindows };
  if (named) {
    const utilization = status === 'rejected' ? 1 : (info.utilization ?? windows[named]?.utilization);
    windows[named] = { utilization, resetsAt: resetsAt ?? windows[named]?.resetsAt };
  }
  return Object.entries(windows).map(([type, window]) => ({
    name: type.replace('five_hour', '5 hours').replace('seven_day', '7 days').replaceAll('_', ' '),
    usedPercent: window.utilization && Math.round(window.utilization * 1000) / 10,
    resetsAt: window.resetsAt && window.resetsAt * 1000,
  }));
}
