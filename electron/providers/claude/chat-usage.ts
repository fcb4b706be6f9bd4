// Tokens, cost and limits in the chat view. Tokens count as they come, because a turn that is stopped has no result.
import type { LimitWindow } from '../../../shared/contract/accounts/schemas';
import type { Tokens } from '../../../shared/contract/agents/transcript';
import type { Context } from './memory';
import type { Line } from './stream';

const NONE: Tokens = { input: 0, output: 0 };

const sum = (a: Tokens, b: Tokens): Tokens => ({ input: a.input + b.input, output: a.output + b.output });
const excess = (a: Tokens, b: Tokens): Tokens => ({
  input: Math.max(0, a.input - b.input),
  output: Math.max(0, a.output - b.output),
});

/** Several lines repeat an answer's tokens so far. A line without a `messageId` is about the last answer. */
export function countAnswer(context: Context, tokens: Tokens, messageId?: string, parentKey = ''): void {
  const memory = context.memory.chat;
  const last = memory.counted?.[parentKey];
  const id = messageId ?? last?.messageId ?? '';
  const before = last?.messageId === id ? last : NONE;
  const added = excess(tokens, before);
  if (added.input + added.output === 0) return;
  memory.counted = { ...memory.counted, [parentKey]: { ...sum(before, added), messageId: id } };
  memory.countedAhead = sum(memory.countedAhead ?? NONE, added);
  context.emit({ type: 'usage', tokens: added });
}

/** Adds the cost, and the tokens that no line showed, such as those of a compaction. */
export function countResult(context: Context, line: Line): void {
  const memory = context.memory.chat;
  const { countedAhead = NONE, applied } = memory;
  const byModel = Object.values(line.model_usage_since_last_result);
  const reported = byModel.length > 0 ? byModel.map(({ tokens }) => tokens).reduce(sum) : (line.usage ?? NONE);
  memory.countedAhead = excess(countedAhead, reported);
  context.emit({
    type: 'usage',
    tokens: excess(reported, countedAhead),
    costUsd: byModel.reduce((total, { costUsd }) => total + costUsd, 0),
    context: { limit: line.modelUsage[applied.model ?? '']?.contextWindow },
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
