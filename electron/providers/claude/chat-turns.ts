import { createHash, randomUUID } from 'node:crypto';
import type { Failure } from '../../../shared/agent';
import { linesFrom, sizeOf } from '../../platform/file-tail';
import { noteEvent } from '../notes';
import { MAX_LINE_BYTES } from '../session-file';
import { settingsForPermissionMode } from './arguments';
import { type ChatMemory, type Context, recall } from './memory';
import { classifyFailure, type Entry, entriesOf, parseRecord, streamedRecord, taskEntries } from './records';
import { findSessionFile } from './session';
import type { Line } from './stream';

/** Claude takes a uuid once, so a message that is handed over twice still runs once. */
export function uuidOf(sessionId: string | undefined, messageId: string): string {
  const hex = createHash('sha256').update(`${sessionId}:${messageId}`).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}

/** Turns the stream's lines into turns and rows. */
export class ChatTurns {
  private readonly context: Context;

  constructor(context: Context) {
    this.context = context;
  }

  private get memory(): ChatMemory {
    return recall(this.context).chat;
  }

  take(line: Line, at: number): void {
    if (line.type === 'command_lifecycle') this.onLifecycle(line, at);
    else if (line.type === 'result') this.onResult(line, at);
    else if (line.type === 'system') this.onSystem(line, at);
    else if (line.type === 'assistant' || line.type === 'user') this.onMessage(line, at);
    else if (line.type === 'stream_event') this.dropProse();
    else if (line.rate_limit_info) this.onLimit(line.rate_limit_info);
  }

  noteApplied(applied: ChatMemory['applied']): void {
    this.context.emit({ type: 'applied', ...Object.assign(this.memory.applied, applied) });
  }

  /** Takes from the session's file what the stream did not bring: the rest of a turn, or word of the sent message. */
  readFile(): void {
    const { context } = this;
    const path = this.findFile();
    if (path === undefined) return;
    for (const { text } of linesFrom(path, recall(context).offsets[path] ?? 0, MAX_LINE_BYTES)) {
      const { sent } = context;
      if (sent && text?.includes(this.memory.sentUuid ?? sent.id))
        context.emit({ type: 'delivered', messageId: sent.id });
      const record = context.runtime.isHeld ? undefined : parseRecord(text ?? '');
      for (const entry of record ? entriesOf(record, context) : [])
        if (entry.type === 'row' && entry.body.kind !== 'note') context.emit({ ...entry, at: record?.timestamp });
    }
  }

  /** The file has nothing now that the transcript lacks, so a terminal that follows starts at its end. */
  leaveFile(): void {
    const path = this.findFile();
    if (path !== undefined) recall(this.context).offsets[path] = sizeOf(path) ?? 0;
  }

  private findFile(): string | undefined {
    const { session } = this.context;
    if (!session || (session.hasHistory && session.transcriptPath)) return session?.transcriptPath;
    const transcriptPath = findSessionFile(recall(this.context).launch.configDir, session.id);
    if (transcriptPath)
      this.context.emit({ type: 'session', session: { ...session, transcriptPath, hasHistory: true } });
    return transcriptPath;
  }

  private onLimit({ status, resetsAt, rateLimitType, utilization }: NonNullable<Line['rate_limit_info']>): void {
    const isReached = status === 'rejected';
    if (isReached) this.memory.limitEndsAt = resetsAt;
    if (!rateLimitType) return;
    const name = rateLimitType.replace('five_hour', '5 hours').replace('seven_day', '7 days').replaceAll('_', ' ');
    const usedPercent = isReached ? 100 : utilization && utilization * 100;
    this.context.emit({ type: 'limits', windows: [{ name, usedPercent, resetsAt: resetsAt && resetsAt * 1000 }] });
  }

  private onLifecycle({ command_uuid: uuid, state }: Line, at: number): void {
    const { sent } = this.context;
    if (!sent || uuid !== this.memory.sentUuid || state === 'queued') return;
    if (state === 'started') this.context.emit({ type: 'turn-started', at });
    this.context.emit(
      state === 'started' || state === 'completed'
        ? { type: 'delivered', messageId: sent.id }
        : { type: 'undelivered', messageId: sent.id, reason: 'The turn was interrupted before Claude read it.' },
    );
  }

  private onSystem(line: Line, at: number): void {
    const { context, memory } = this;
    const { subtype, state, session_id: id, permissionMode } = line;
    const mode = permissionMode && settingsForPermissionMode(permissionMode);
    if (mode) context.emit({ type: 'settings', settings: mode });
    if (subtype === 'session_state_changed' && state === 'idle') this.endTurn(at);
    else if (subtype === 'session_state_changed') context.emit({ type: 'turn-started', at });
    else if (subtype === 'init' && id) {
      this.followSession(id);
      this.noteApplied({ model: line.model });
    } else if (subtype === 'api_retry') {
      const cause = [line.error_status, line.error?.replaceAll('_', ' ')].filter(Boolean).join(' ');
      this.dropProse();
      context.emit({ type: 'activity', text: `Retrying: ${cause}, attempt ${line.attempt} of ${line.max_retries}` });
    } else if (subtype === 'status')
      context.emit({ type: 'activity', text: line.status === 'compacting' ? 'Compacting' : undefined });
    else if (subtype === 'background_tasks_changed') memory.backgroundTasks = line.tasks.length;
    else if (subtype === 'task_notification') {
      const { uuid = randomUUID(), tool_use_id: callKey = '', status, summary } = line;
      const call = context.findRow(callKey);
      // A command that its call waited for ends with the call's result.
      if (call?.kind === 'tool' && call.tool !== 'agent' && call.state === 'active') return;
      this.emitRows(taskEntries(uuid, { callKey, status, summary, result: summary }, context), line, at);
    } else this.onMessage(line, at);
  }

  private onMessage(line: Line, at: number): void {
    const { context } = this;
    const record = line.isReplay ? undefined : streamedRecord(line, at);
    if (!record) return;
    const entries = entriesOf(record, context);
    const isMain = line.parent_tool_use_id === undefined;
    if (isMain && record.type === 'assistant') this.dropProse();
    this.emitRows(entries, line, at);
    for (const entry of entries)
      if (isMain && entry.type === 'end' && entry.failure) this.memory.failure = entry.failure;
    const { usage } = record.message;
    if (!isMain || record.type !== 'assistant' || !usage?.input) return;
    const forkPoint = { sessionId: context.session?.id ?? '', id: record.uuid };
    context.emit({ type: 'usage', context: { tokens: usage.input + usage.output }, forkPoint });
  }

  private emitRows(entries: Entry[], { parent_tool_use_id: parentKey }: Line, at: number): void {
    for (const entry of entries) if (entry.type === 'row') this.context.emit({ ...entry, parentKey, at });
  }

  /** A turn has a result for each stretch between its subagents' reports, and the last one counts. */
  private onResult(line: Line, at: number): void {
    const { memory } = this;
    const costUsd = Object.values(line.model_usage_since_last_result).reduce(
      (sum, { costUSD = 0 }) => sum + costUSD,
      0,
    );
    const limit = line.modelUsage[memory.applied.model ?? '']?.contextWindow;
    this.context.emit({ type: 'usage', tokens: line.usage, costUsd, context: { limit } });
    if (line.terminal_reason?.startsWith('aborted')) memory.result = { outcome: 'interrupted' };
    else if (line.is_error) memory.result = { outcome: 'failed', failure: this.failureIn(line, at) };
    else memory.result = { outcome: 'completed', summary: line.result?.slice(0, 2000) };
    memory.failure = undefined;
  }

  private failureIn({ result, errors, subtype }: Line, at: number): Failure {
    const {
      failure = classifyFailure(undefined, result ?? errors[0] ?? subtype ?? 'The turn failed.', at),
      limitEndsAt,
    } = this.memory;
    return failure.kind === 'quota' && limitEndsAt && limitEndsAt * 1000 > at
      ? { ...failure, retryAt: limitEndsAt * 1000 }
      : failure;
  }

  private endTurn(at: number): void {
    const { memory } = this;
    const { result = { outcome: 'interrupted' as const } } = memory;
    Object.assign(memory, { result: undefined, wanted: {} });
    recall(this.context).tasksRow = undefined;
    if (this.context.isTurnOpen) this.findFile();
    this.context.emit({ type: 'turn-ended', key: `turn:${randomUUID()}`, ...result, at });
  }

  private followSession(id: string): void {
    const { session, cwd } = this.context;
    if (session?.id === id) return;
    this.leaveFile();
    this.context.emit(
      { type: 'session', session: { id, cwd, hasHistory: false } },
      noteEvent(`The session is now ${id}.`),
    );
  }

  /** One block streams at a time. Its own line takes its place, unless Claude abandons it. */
  private dropProse(): void {
    this.context.emit({ type: 'live-dropped', key: 'said' }, { type: 'live-dropped', key: 'thought' });
  }
}
