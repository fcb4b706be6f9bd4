// What the app-server tells of a turn while it runs, and does not keep in its history.

import type { LiveText } from '../../../shared/row';
import { counted, excerpt } from '../../../shared/text';
import { lookUp } from '../look-up';
import { noteEvent } from '../notes';
import { todoList } from '../todos';
import { type Context, recall } from './memory';
import type { Notification, TokenUsage } from './protocol';

export const DELTAS: Record<string, LiveText['kind']> = {
  'item/agentMessage/delta': 'said',
  'item/plan/delta': 'said',
  'item/reasoning/summaryTextDelta': 'thought',
  'item/commandExecution/outputDelta': 'output',
};

const DOING: Record<string, string> = {
  reasoning: 'Thinking',
  agentMessage: 'Writing',
  contextCompaction: 'Compacting',
};

/** The total is followed, because a resume tells the last request's tokens again. */
function countTokens(context: Context, threadId: string, { total, last, modelContextWindow: limit }: TokenUsage): void {
  const memory = recall(context);
  const before =
    memory.counted?.threadId === threadId
      ? memory.counted
      : { input: total.inputTokens - last.inputTokens, output: total.outputTokens - last.outputTokens };
  memory.counted = { threadId, input: total.inputTokens, output: total.outputTokens };
  context.emit({
    type: 'usage',
    tokens: {
      input: Math.max(0, total.inputTokens - before.input),
      output: Math.max(0, total.outputTokens - before.output),
    },
    context: { tokens: last.inputTokens + last.outputTokens || undefined, limit },
  });
}

export function noteLimits(context: Context, { rateLimits }: Notification): void {
  const windows = Object.entries(rateLimits ?? {}).flatMap(([place, window]) => {
    if (!window) return [];
    const { usedPercent, windowDurationMins: minutes, resetsAt } = window;
    const length = minutes && (minutes % 1440 === 0 ? counted(minutes / 1440, 'day') : counted(minutes / 60, 'hour'));
    return { name: length || place, usedPercent, resetsAt: resetsAt && resetsAt * 1000 };
  });
  if (windows.length > 0) context.emit({ type: 'limits', windows });
}

export function noteProgress(context: Context, method: string, params: Notification): void {
  const { threadId = '', turnId, item, error, willRetry, tokenUsage, plan, fromModel, toModel } = params;
  const isRetry = method === 'error' && willRetry && error;
  // Text that a steer or a broken stream cut short never completes.
  if (isRetry || (method === 'item/started' && (item?.type === 'userMessage' || item?.type === 'agentMessage'))) {
    for (const { key, kind } of context.live) if (kind !== 'output') context.emit({ type: 'live-dropped', key });
  }
  if (isRetry)
    context.emit({ type: 'activity', text: `Retrying: ${excerpt(error.additionalDetails ?? error.message)}` });
  if (method === 'item/started' && item) context.emit({ type: 'activity', text: lookUp(DOING, item.type) });
  if (method === 'thread/tokenUsage/updated' && tokenUsage) countTokens(context, threadId, tokenUsage);
  if (method === 'model/rerouted') {
    const text = `Codex used ${toModel} in place of ${fromModel}`;
    context.emit(noteEvent(text));
  }
  const todos = method === 'turn/plan/updated' && todoList(plan);
  if (todos) context.emit({ type: 'row', key: `todos:${turnId}`, body: todos });
}
