import { randomUUID } from 'node:crypto';
import { diffstat } from '../kit/edits';
import { saveUnfinishedText } from '../kit/events';
import { failureOf, kindOfErrorText } from '../kit/failures';
import { noteEvent } from '../notes';
import { type Context, rowKeyOf } from './memory';
import type { Line, PiMessage } from './protocol';
import { callBody, finished, outputOf, proposedDiff } from './tools';

function takeAnswer(
  context: Context,
  { content, stopReason, errorMessage, model, usage }: PiMessage,
  at: number,
): void {
  const { launch } = context.memory;
  launch.isAnswering = undefined;
  const cause =
    stopReason === 'error' ? errorMessage : stopReason === 'length' ? 'The reply reached its output limit.' : '';
  launch.failure = cause ? failureOf(stopReason === 'error' ? kindOfErrorText(cause) : 'other', cause, at) : undefined;
  context.emit({ type: 'live-dropped', key: 'said' }, { type: 'live-dropped', key: 'thought' });
  for (const part of stopReason === 'error' ? [] : content) {
    const body = part.thinking
      ? ({ kind: 'thought', text: part.thinking } as const)
      : ({ kind: 'said', text: part.text } as const);
    if (body.text.trim()) context.emit({ type: 'row', key: `text:${randomUUID()}`, body, at });
  }
  if (!usage) return;
  const { cacheRead, cacheWrite, cacheWrite1h: cacheWriteHour, output } = usage;
  const tokens = { input: usage.input + cacheRead + cacheWrite, output, cacheRead, cacheWrite, cacheWriteHour };
  if (!tokens.input) return;
  context.emit({
    type: 'usage',
    model: model || undefined,
    tokens,
    requestInput: tokens.input,
    costUsd: usage.cost.total || undefined,
    context: { tokens: tokens.input + tokens.output, limit: launch.contextWindow },
  });
}

/** Pi has settled. If the end of its last answer was not read, nothing says whether that answer failed. */
export function endTurn(context: Context, wasAborted: boolean, at: number): void {
  const { launch } = context.memory;
  const { isAnswering } = launch;
  const isAborted = wasAborted || launch.isAborted;
  const failure = isAborted || isAnswering ? undefined : launch.failure;
  const outcome = isAborted ? 'interrupted' : isAnswering ? 'unknown' : failure ? 'failed' : 'completed';
  Object.assign(launch, { failure: undefined, isAborted: undefined, isAnswering: undefined, asks: {} });
  saveUnfinishedText(context, at);
  context.emit({ type: 'turn-ended', key: `turn:${randomUUID()}`, outcome, failure, at });
}

/** Turns pi's events into rows and turns. They carry no ids, but the journal gives each once. */
export function takeEvent(context: Context, line: Line, at: number): void {
  const { session, sent, cwd } = context;
  const { launch } = context.memory;
  const key = rowKeyOf(context, line.toolCallId);
  switch (line.type) {
    case 'agent_start':
      return context.emit({ type: 'turn-started', at });
    case 'message_start':
      if (line.message?.role === 'assistant') launch.isAnswering = true;
      return;
    case 'message_end':
      if (line.message?.role === 'user' && sent) context.emit({ type: 'delivered', messageId: sent.id });
      if (line.message?.role !== 'assistant') return;
      if (session) context.emit({ type: 'session', session: { ...session, hasHistory: true } });
      return takeAnswer(context, line.message, at);
    case 'tool_execution_start': {
      const call = { toolName: line.toolName, input: line.args };
      const diff = proposedDiff(call);
      return context.emit({
        type: 'row',
        key,
        body: { ...callBody(call, cwd), ...(diff && diffstat(diff)) },
        detail: diff,
        at,
      });
    }
    case 'tool_execution_update':
      return context.stream({ key, kind: 'output', text: outputOf(line.partialResult) }, true);
    case 'tool_execution_end': {
      const call = context.findRow(key);
      if (call?.kind === 'tool')
        context.emit({ type: 'row', key, ...finished(call, line.result, line.isError, context), at });
      return;
    }
    case 'auto_retry_start':
      return context.emit({ type: 'activity', text: `Retrying: ${line.errorMessage}` });
    case 'compaction_end':
      if (line.aborted || line.errorMessage) return;
      return context.emit(noteEvent('Conversation compacted', at));
    case 'agent_settled':
      return endTurn(context, line.aborted, at);
  }
}
