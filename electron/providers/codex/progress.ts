// What the app-server reports about a running turn, and does not keep in its history.

import type { LiveText } from '../../../shared/contract/agents/transcript';
import { counted, excerpt } from '../../../shared/util/text';
import { saveLiveText } from '../kit/events';
import { lookUp } from '../kit/look-up';
import { todoList } from '../kit/todos';
import { noteEvent } from '../notes';
import type { Context } from './memory';
import type { Notification, TokenUsage } from './protocol';
import { addRefusedCalls } from './refused-calls';

export const DELTAS: Record<string, LiveText['kind']> = {
  'item/agentMessage/delta': 'said',
  'item/plan/delta': 'said',
  'item/reasoning/summaryTextDelta': 'thought',
  'item/commandExecution/outputDelta': 'output',
};

const ACTIVITIES: Record<string, string> = {
  reasoning: 'Thinking',
  agentMessage: 'Writing',
  contextCompaction: 'Compacting',
};

/** The `limitId` of the account's plan. Any other is a model's own. */
const PLAN_LIMIT = 'codex';

function noteContext(context: Context, { last, modelContextWindow: limit }: TokenUsage): void {
  context.emit({ type: 'usage', context: { tokens: last.inputTokens + last.outputTokens || undefined, limit } });
}

export function noteLimits(context: Context, { rateLimits }: Notification): void {
  const { limitId = PLAN_LIMIT, limitName = limitId, ...given } = rateLimits ?? {};
  const windows = Object.entries(given).flatMap(([slot, window]) => {
    if (!window) return [];
    const { usedPercent, windowDurationMins: minutes, resetsAt } = window;
    const length = minutes && (minutes % 1440 === 0 ? counted(minutes / 1440, 'day') : counted(minutes / 60, 'hour'));
    const name = limitId === PLAN_LIMIT ? length || slot : `${limitName}, ${length || slot}`;
    return { name, usedPercent, resetsAt: resetsAt && resetsAt * 1000 };
  });
  if (windows.length > 0) context.emit({ type: 'limits', windows });
}

export function noteProgress(context: Context, method: string, params: Notification): void {
  const { turnId, item, error, willRetry, tokenUsage, plan, fromModel, toModel } = params;
  const isRetry = method === 'error' && willRetry && error;
  // Text that a steer or the turn's end cuts short never completes, and Codex does not store it.
  if (method === 'item/started' && (item?.type === 'userMessage' || item?.type === 'agentMessage'))
    saveLiveText(context);
  if (isRetry) {
    // The model will send that text again.
    for (const { key, kind } of context.live) if (kind !== 'output') context.emit({ type: 'live-dropped', key });
    context.emit({ type: 'activity', text: `Retrying: ${excerpt(error.additionalDetails ?? error.message)}` });
  }
  if (method === 'item/started' && item) context.emit({ type: 'activity', text: lookUp(ACTIVITIES, item.type) });
  if (method === 'thread/tokenUsage/updated' && tokenUsage) noteContext(context, tokenUsage);
  // The tokens are reported once all the calls of a response have their results.
  if (method === 'thread/tokenUsage/updated') addRefusedCalls(context);
  if (method === 'model/rerouted') {
    const text = `Codex used ${toModel} in place of ${fromModel}`;
    context.emit(noteEvent(text));
  }
  const todos = method === 'turn/plan/updated' && todoList(plan);
  if (todos) context.emit({ type: 'row', key: `todos:${turnId}`, body: todos });
}
