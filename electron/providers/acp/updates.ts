import { randomUUID } from 'node:crypto';
import { saveLiveText } from '../kit/events';
import { failureOf, kindOfErrorText } from '../kit/failures';
import { lookUp } from '../kit/look-up';
import { todoList } from '../kit/todos';
import type { Context } from './memory';
import { usageIn } from './prompt-usage';
import { contentSchema, promptResultSchema, type RpcMessage, toolCallSchema, type Update } from './protocol';
import { outputOf, rowOf } from './tools';

const CHUNKS: Record<string, 'said' | 'thought'> = { agent_message_chunk: 'said', agent_thought_chunk: 'thought' };
const AUTH_REQUIRED = -32000;

const CUT_SHORT: Record<string, string> = {
  max_tokens: 'The reply reached its limit of tokens.',
  max_turn_requests: 'The turn reached its limit of requests.',
  refusal: 'The agent refused to continue.',
};

/** Turns a session's updates into rows. Text comes only in chunks, so it is a row once something else follows it. */
export class Updates {
  private readonly context: Context;

  constructor(context: Context) {
    this.context = context;
  }

  /** Takes a chunk that continues the live text, which needs no commit. */
  takeChunk(update: Update): boolean {
    const kind = lookUp(CHUNKS, update.sessionUpdate);
    const text = contentSchema.safeParse(update.content).data?.text;
    const live = this.context.live.find((piece) => piece.kind === kind);
    if (!kind || !live || text === undefined || update.messageId !== this.context.memory.launch.chunksOf) return false;
    this.context.stream({ key: live.key, kind, text });
    return true;
  }

  take(update: Update, at: number): void {
    const { context } = this;
    const { sessionUpdate: type } = update;
    if (type === 'usage_update') return this.count(update);
    if (type === 'session_info_update' && update.title) return context.emit({ type: 'title', text: update.title });
    if (!context.isTurnOpen) return;
    const kind = lookUp(CHUNKS, type);
    if (kind) this.startText(kind, update, at);
    const todos = type === 'plan' && todoList(update.entries);
    if (todos) {
      saveLiveText(this.context, at);
      context.emit({ type: 'row', key: `todos:${context.memory.launch.prompt?.id}`, body: todos, at });
    }
    const call = type.startsWith('tool_call') && toolCallSchema.safeParse(update).data;
    if (!call) return;
    if (type === 'tool_call') saveLiveText(this.context, at);
    const key = this.keyOf(call.toolCallId);
    const row = rowOf({ ...call, toolCallId: key }, context);
    // OpenCode reports a command that an interrupt has killed as completed.
    if (
      row?.body.kind === 'tool' &&
      row.body.tool === 'run' &&
      row.body.state === 'ok' &&
      row.body.exitCode === undefined &&
      context.memory.launch.prompt?.isCancelled
    )
      row.body.state = 'unsettled';
    if (row) context.emit({ type: 'row', key, ...row, at });
    if (row?.body.kind === 'tool' && row.body.state === 'active')
      context.stream({ key, kind: 'output', text: outputOf(call) }, true);
  }

  /** A call's id is unique only within its session, and with some agents only within its turn. */
  keyOf(toolCallId: string): string {
    return `${this.context.memory.launch.prompt?.id}:${toolCallId}`;
  }

  endTurn({ result, error }: RpcMessage, at: number): void {
    const { launch } = this.context.memory;
    const reply = promptResultSchema.parse(result);
    const { stopReason } = reply;
    const key = `turn:${launch.prompt?.id}`;
    const isKnown = stopReason !== undefined || error !== undefined;
    const reports = launch.hasCompanion ? [] : usageIn(reply);
    // The cost that came during the turn is that of these tokens.
    const paid = launch.prompt?.hasCost && { costUsd: 0 };
    const isInterrupted = stopReason === 'cancelled' || (error && launch.prompt?.isCancelled);
    const message = error?.message.replace(/^Internal error: /, '') ?? lookUp(CUT_SHORT, stopReason);
    const errorText = `${message} ${JSON.stringify(error?.data) ?? ''}`;
    const kind = error?.code === AUTH_REQUIRED ? 'auth' : error && kindOfErrorText(errorText);
    const failure = message && !isInterrupted ? failureOf(kind ?? 'other', message, at) : undefined;
    saveLiveText(this.context, at);
    Object.assign(launch, { prompt: undefined, asks: {} });
    this.context.emit(...reports.map((report) => ({ type: 'usage' as const, ...report, ...paid })), {
      type: 'turn-ended',
      key,
      outcome: isInterrupted ? 'interrupted' : failure ? 'failed' : isKnown ? 'completed' : 'unknown',
      failure,
      at,
    });
  }

  /** Ends the turn with an unknown outcome. The prompt is kept, in case the agent was only slow. */
  endTurnAsUnknown(at: number): void {
    Object.assign(this.context.memory.launch.prompt ?? {}, { isGivenUp: true, quietMs: undefined });
    saveLiveText(this.context, at);
    this.context.emit({ type: 'turn-ended', key: `turn:${randomUUID()}`, outcome: 'unknown', at });
  }

  private startText(kind: 'said' | 'thought', update: Update, at: number): void {
    const { context } = this;
    const { text, data, mimeType } = contentSchema.safeParse(update.content).data ?? {};
    const key = `${kind}:${randomUUID()}`;
    saveLiveText(this.context, at);
    context.memory.launch.chunksOf = update.messageId;
    context.emit({ type: 'activity', text: kind === 'said' ? 'Writing' : 'Thinking' });
    if (text) context.stream({ key, kind, text });
    const image = data && mimeType && context.keepImage(mimeType, data);
    if (image)
      context.emit({
        type: 'row',
        key,
        body: { kind: 'tool', tool: 'other', title: 'an image', state: 'ok', files: [image] },
        at,
      });
  }

  private count({ used, size, cost }: Update): void {
    const { memory } = this.context;
    const sessionId = this.context.session?.id ?? '';
    const before = memory.cost?.sessionId === sessionId ? memory.cost.amount : 0;
    const amount = cost?.currency === 'USD' ? cost.amount : before;
    memory.cost = { sessionId, amount };
    const { hasCompanion, prompt } = memory.launch;
    const costUsd = hasCompanion || amount <= before ? undefined : amount - before;
    if (prompt && costUsd) prompt.hasCost = true;
    this.context.emit({ type: 'usage', context: { tokens: used, limit: size }, costUsd });
  }
}
