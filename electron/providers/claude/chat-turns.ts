import { createHash, randomUUID } from 'node:crypto';
import type { Failure } from '../../../shared/contract/agents/turns';
import { linesFrom, sizeOf } from '../../platform/file-tail';
import { noteEvent } from '../notes';
import type { Message } from '../provider';
import { MAX_LINE_BYTES } from '../session-files';
import { settingsForPermissionMode } from './arguments';
import { countAnswer, countResult, limitWindows } from './chat-usage';
import { hookWarning } from './chat-warnings';
import type { ChatMemory, Context } from './memory';
import { classifyFailure, type Entry, entriesOf, parseRecord, streamedRecord, taskEntries } from './records';
import { findSessionFile } from './session';
import type { Line } from './stream';

const UNREADABLE_REQUEST: Failure = {
  kind: 'other',
  message: 'Claude asked for something that was too large for Muster to read, so the turn was interrupted.',
};

/** Claude accepts each uuid once, so a message that is sent twice still runs once. */
export function uuidOf(sessionId: string | undefined, { id, attempt }: Message): string {
  const hex = createHash('sha256').update(`${sessionId}:${id}:${attempt}`).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}

/** Turns the stream's lines into turns and rows. */
export class ChatTurns {
  private readonly context: Context;

  constructor(context: Context) {
    this.context = context;
  }

  private get memory(): ChatMemory {
    return this.context.memory.chat;
  }

  take(line: Line, at: number): void {
    if (line.type === 'command_lifecycle') this.onLifecycle(line, at);
    else if (line.type === 'result') this.onResult(line, at);
    else if (line.type === 'system') this.onSystem(line, at);
    else if (line.type === 'assistant' || line.type === 'user') this.onMessage(line, at);
    else if (line.type === 'stream_event') this.onAnswerStartOrEnd(line);
    else if (line.rate_limit_info) this.onLimit(line.rate_limit_info);
  }

  noteApplied(applied: ChatMemory['applied']): void {
    this.context.emit({ type: 'applied', ...Object.assign(this.memory.applied, applied) });
  }

  /** Claude has said that it is idle. If there is no result, the line that had it was lost. */
  endTurn(at: number): void {
    const { memory } = this;
    const failure = memory.hasUnreadableRequest ? UNREADABLE_REQUEST : memory.failure;
    const result = failure ? { outcome: 'failed' as const, failure } : (memory.result ?? { outcome: 'unknown' });
    this.forgetTurn();
    this.context.memory.tasksRow = undefined;
    if (this.context.isTurnOpen) this.findFile();
    this.context.emit({ type: 'turn-ended', key: `turn:${randomUUID()}`, ...result, at });
  }

  /** Returns the last message to the outbox, if Claude took it and has not put it into the session. */
  returnUnread(): void {
    const { unreadId: messageId } = this.memory;
    this.memory.unreadId = undefined;
    if (messageId) this.context.emit({ type: 'returned', messageId });
  }

  /** A note about the last message's turn, which is shown once however often it comes. */
  noteOnce(text: string, at: number): void {
    const digest = createHash('sha256').update(`${this.memory.sentUuid}:${text}`).digest('base64url');
    this.context.emit({ type: 'row', key: `note:${digest}`, body: { kind: 'note', text }, at });
  }

  /** Reads from the session's file what the stream did not bring: the rest of a turn, or the receipt of the sent message. */
  readFile(): void {
    const { context } = this;
    const path = this.findFile();
    if (path === undefined) return;
    for (const { text } of linesFrom(path, context.memory.offsets[path] ?? 0, MAX_LINE_BYTES)) {
      const { sent } = context;
      if (sent && text?.includes(this.memory.sentUuid ?? sent.id)) {
        this.memory.unreadId = undefined;
        context.emit({ type: 'delivered', messageId: sent.id });
      }
      const record = context.runtime.hasKeeper ? undefined : parseRecord(text ?? '');
      for (const entry of record ? entriesOf(record, context) : []) {
        if (entry.type !== 'row' || entry.body.kind === 'note') continue;
        // The live text is the start of the first row that the stream did not bring.
        if (record?.type === 'assistant' && !context.findRow(entry.key)) {
          this.dropLiveText();
          countAnswer(context, record.message);
        }
        context.emit({ ...entry, at: record?.timestamp });
      }
    }
  }

  /** The transcript has all that the file has, so a later terminal view starts reading at its end. */
  skipToFileEnd(): void {
    const path = this.findFile();
    if (path !== undefined) this.context.memory.offsets[path] = sizeOf(path) ?? 0;
  }

  private findFile(): string | undefined {
    const { session } = this.context;
    if (!session || (session.hasHistory && session.transcriptPath)) return session?.transcriptPath;
    const transcriptPath = findSessionFile(this.context.memory.launch.configDir, session.id);
    if (transcriptPath)
      this.context.emit({ type: 'session', session: { ...session, transcriptPath, hasHistory: true } });
    return transcriptPath;
  }

  private onLimit(info: NonNullable<Line['rate_limit_info']>): void {
    if (info.status === 'rejected') this.memory.limitEndsAt = info.resetsAt;
    const windows = limitWindows(info);
    if (windows.length > 0) this.context.emit({ type: 'limits', windows });
  }

  private onLifecycle({ command_uuid: uuid, state }: Line, at: number): void {
    const { context, memory } = this;
    const messageId = context.sent?.id;
    if (!messageId || uuid !== memory.sentUuid) return;
    memory.unreadId = state === 'queued' || state === 'started' ? messageId : undefined;
    if (state === 'started') this.startTurn(at);
    if (state === 'started' || state === 'completed') context.emit({ type: 'delivered', messageId });
    else if (state === 'cancelled') context.emit({ type: 'returned', messageId });
    else if (state !== 'queued')
      context.emit({ type: 'undelivered', messageId, reason: `Claude did not read it: it was ${state}.` });
  }

  private onState(state: string | undefined, at: number): void {
    this.memory.isWaiting = state === 'requires_action';
    if (state === 'idle') this.endTurn(at);
    else this.startTurn(at);
  }

  /** The start or the end of one of the main agent's answers. */
  private onAnswerStartOrEnd({ event }: Line): void {
    if (event) countAnswer(this.context, event.message ?? event);
    this.dropLiveText();
  }

  private onSystem(line: Line, at: number): void {
    const { context, memory } = this;
    const { subtype, state, session_id: id, permissionMode } = line;
    // Both come once the hooks have let a message through.
    if (!context.sent && (subtype === 'init' || subtype === 'status')) memory.unreadId = undefined;
    const mode = permissionMode && settingsForPermissionMode(permissionMode);
    if (mode) context.emit({ type: 'settings', settings: mode });
    if (subtype === 'session_state_changed') this.onState(state, at);
    else if (subtype === 'init' && id) {
      this.followSession(id);
      this.noteApplied({ model: line.model });
    } else if (subtype === 'api_retry') {
      const cause = [line.error_status, line.error?.replaceAll('_', ' ')].filter(Boolean).join(' ');
      this.dropLiveText();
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
    } else if (subtype === 'hook_response') {
      this.onHookEnded(line, at);
    } else if (subtype === 'notification') {
      // A Stop hook has its own note, with the cause.
      if (line.text && line.key !== 'stop-hook-error') this.noteOnce(line.text, at);
    } else this.onMessage(line, at);
  }

  /** An interruption cancels the hooks that are running, and Claude drops a prompt that waited for one. */
  private onHookEnded(line: Line, at: number): void {
    const isInterrupted = line.outcome === 'cancelled' && this.memory.result?.outcome === 'interrupted';
    const warning = isInterrupted ? undefined : hookWarning(line);
    if (warning) this.noteOnce(warning, at);
    if (isInterrupted && line.hook_event === 'UserPromptSubmit' && !this.context.sent) this.returnUnread();
  }

  private onMessage(line: Line, at: number): void {
    const { context } = this;
    const record = line.isReplay ? undefined : streamedRecord(line, at);
    if (!record) return;
    const entries = entriesOf(record, context);
    const isMain = line.parent_tool_use_id === undefined;
    if (isMain && record.type === 'assistant') this.onAnswer();
    this.emitRows(entries, line, at);
    for (const entry of entries)
      if (isMain && entry.type === 'end' && entry.failure) this.memory.failure = entry.failure;
    const { usage } = record.message;
    if (record.type !== 'assistant' || !usage?.input) return;
    countAnswer(context, record.message, line.parent_tool_use_id);
    if (!isMain) return;
    const forkPoint = { sessionId: context.session?.id ?? '', id: record.uuid };
    context.emit({ type: 'usage', context: { tokens: usage.input + usage.output }, forkPoint });
  }

  /** The turn has continued, so an earlier result or a refused steer does not say how it ends. */
  private onAnswer(): void {
    const { memory } = this;
    memory.failure = undefined;
    if (memory.result?.outcome !== 'interrupted') memory.result = undefined;
    this.dropLiveText();
  }

  private emitRows(entries: Entry[], { parent_tool_use_id: parentKey }: Line, at: number): void {
    for (const entry of entries) if (entry.type === 'row') this.context.emit({ ...entry, parentKey, at });
  }

  /** A turn has a result for each stretch between its subagents' reports, and the last one counts. */
  private onResult(line: Line, at: number): void {
    const { memory } = this;
    countResult(this.context, line);
    if (!this.context.sent) memory.unreadId = undefined;
    if (line.terminal_reason?.startsWith('aborted')) memory.result = { outcome: 'interrupted' };
    else if (line.is_error || memory.failure) memory.result = { outcome: 'failed', failure: this.failureIn(line, at) };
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

  private startTurn(at: number): void {
    if (!this.context.isTurnOpen) this.forgetTurn();
    this.context.emit({ type: 'turn-started', at });
  }

  private forgetTurn(): void {
    const { memory } = this;
    memory.wanted = {};
    for (const key of ['result', 'failure', 'hasUnreadableRequest', 'counted', 'aheadByModel'] as const)
      delete memory[key];
  }

  private followSession(id: string): void {
    const { session, cwd } = this.context;
    if (session?.id === id) return;
    this.skipToFileEnd();
    this.context.emit(
      { type: 'session', session: { id, cwd, hasHistory: false } },
      noteEvent(`The session is now ${id}.`),
    );
  }

  /** One block streams at a time. Its complete line replaces the live text, unless Claude abandons it. */
  private dropLiveText(): void {
    this.context.emit({ type: 'live-dropped', key: 'said' }, { type: 'live-dropped', key: 'thought' });
  }
}
