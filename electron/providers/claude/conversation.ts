import { randomUUID } from 'node:crypto';
import { typedMessage } from '../../../shared/row';
import { linesFrom, sizeOf, watchFile } from '../../platform/file-tail';
import { noteEvent } from '../notes';
import { MAX_LINE_BYTES } from '../session-file';
import { confirmPasted } from './composer';
import { type Closing, type Context, recall } from './memory';
import { type Entry, entriesOf, parseRecord, type SessionRecord } from './records';
import { findSessionFile } from './session';
import { Subagents } from './subagents';

/** Claude writes its file about 100 ms late. An end that leaves no mark in it is taken after this long. */
const FILE_LAG_MS = 450;

/** Follows the session's file, and closes each turn only after its rows. */
export class Conversation {
  readonly subagents: Subagents;
  private readonly context: Context;
  private readonly onTurnClosed: () => void;
  private watching: { path: string; stop(): void } | undefined;
  private isLive = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(context: Context, onTurnClosed: () => void) {
    this.context = context;
    this.subagents = new Subagents(context);
    this.onTurnClosed = onTurnClosed;
  }

  /** Hooks and OSC reports together mark turns best. Without either, or with their journal lost, the file does. */
  get isMarkedByFile(): boolean {
    const { hasHooks, reported } = recall(this.context).launch;
    return !hasHooks || reported === undefined || !this.context.runtime.isHeld;
  }

  /** From now on the file is read as it grows. Until then it is read only as far as the journal being replayed. */
  goLive(): void {
    this.isLive = true;
    this.catchUp();
  }

  catchUp(): void {
    this.context.atomically(() => {
      this.aimWatch();
      this.read();
    });
  }

  /** Rows go in before the signal that followed them. */
  readUntil(at: number): void {
    const { closing } = recall(this.context).launch;
    this.read(this.isLive ? undefined : at);
    if (closing && at - closing.at > FILE_LAG_MS) this.closeTurn();
  }

  /** `isNew` is false for a session that has a past of its own, as after `/resume`. */
  followSession(id: string, path: string | undefined, isNew: boolean): void {
    const { session, cwd } = this.context;
    if (session?.id === id && (path === undefined || session.transcriptPath === path)) return;
    const isOther = session !== undefined && session.id !== id;
    if (isOther) {
      this.read();
      this.closeTurn();
    }
    const { offsets } = recall(this.context);
    const past = (isOther && !isNew && path !== undefined && offsets[path] === undefined && sizeOf(path)) || 0;
    if (path !== undefined && past > 0) offsets[path] = past;
    this.context.emit({ type: 'session', session: { id, cwd, transcriptPath: path, hasHistory: past > 0 } });
    if (isOther) this.note(`The session is now ${id}.${past > 0 ? ' Its earlier history is not shown here.' : ''}`);
    this.aimWatch();
  }

  findFile(): void {
    const { session } = this.context;
    if (!session || session.transcriptPath !== undefined) return;
    const path = findSessionFile(recall(this.context).launch.configDir, session.id);
    if (path) this.followSession(session.id, path, true);
  }

  turnStarted(at: number): void {
    const { launch } = recall(this.context);
    this.closeTurn();
    if (!this.context.isTurnOpen) launch.stop = undefined;
    this.context.emit({ type: 'turn-started', at });
    this.markHistory();
  }

  turnEnding(closing: Closing): void {
    const { launch } = recall(this.context);
    if (!this.context.isTurnOpen || launch.closing) return;
    launch.closing = closing;
    this.read(this.isLive ? undefined : closing.at);
  }

  closeTurn(): void {
    const { launch } = recall(this.context);
    const { closing } = launch;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!closing) return;
    launch.closing = undefined;
    launch.stop = undefined;
    recall(this.context).tasksRow = undefined;
    this.onTurnClosed();
    this.context.emit({ type: 'turn-ended', key: `turn:${randomUUID()}`, ...closing });
  }

  dispose(): void {
    this.isLive = false;
    clearTimeout(this.timer);
    this.watching?.stop();
    this.watching = undefined;
  }

  private aimWatch(): void {
    const path = this.context.session?.transcriptPath;
    if (!this.isLive || path === undefined || path === this.watching?.path) return;
    this.watching?.stop();
    try {
      this.watching = { path, stop: watchFile(path, () => this.catchUp()) };
    } catch (error) {
      this.watching = { path, stop: () => {} };
      this.context.emit({
        type: 'unavailable',
        text: `The transcript may lag: its file cannot be watched (${(error as Error).message}).`,
      });
    }
  }

  private read(until = Number.POSITIVE_INFINITY): void {
    const path = this.context.session?.transcriptPath;
    try {
      if (path !== undefined) this.readFile(path, until);
    } catch (error) {
      this.context.emit({ type: 'unavailable', text: `The transcript cannot be read: ${(error as Error).message}.` });
    }
    const { closing, stop, fileEndAt = 0 } = recall(this.context).launch;
    if (!closing) return;
    // An error or an interruption is stamped a little before its hook, and a completed turn after it.
    const slackMs = closing.outcome === 'completed' ? 0 : FILE_LAG_MS;
    if (fileEndAt >= (stop ?? closing).at - slackMs) this.closeTurn();
    else if (this.isLive) this.timer ??= setTimeout(() => this.closeLate(), FILE_LAG_MS);
  }

  private closeLate(): void {
    this.context.atomically(() => {
      this.read();
      this.closeTurn();
    });
  }

  private readFile(path: string, until: number): void {
    const { offsets, launch } = recall(this.context);
    const size = sizeOf(path);
    const offset = offsets[path] ?? 0;
    if (size === undefined || size === offset) return;
    if (size < offset) {
      offsets[path] = size;
      this.note("The session's file was cut short, so some history may be lost.");
      return;
    }
    for (const { text, end } of linesFrom(path, offset, MAX_LINE_BYTES)) {
      const record = text === undefined ? undefined : parseRecord(text);
      if (record && record.timestamp > until) return;
      offsets[path] = end;
      if (text === undefined) this.note('An entry that was too large to show was left out here.');
      for (const entry of record ? entriesOf(record, this.context) : []) {
        if (entry.type === 'prompt' && launch.closing && (record?.timestamp ?? 0) > launch.closing.at) this.closeTurn();
        this.take(entry, record?.timestamp ?? Date.now());
      }
      if (record?.type === 'assistant' && !record.isSidechain && !record.isApiErrorMessage) this.count(record);
    }
  }

  private count({ uuid, message: { id: messageId = '', usage } }: SessionRecord): void {
    const { launch } = recall(this.context);
    if (!usage?.input) return;
    const before = launch.counted?.messageId === messageId ? launch.counted : { input: 0, output: 0 };
    launch.counted = { messageId, ...usage };
    this.context.emit({
      type: 'usage',
      tokens: { input: usage.input - before.input, output: usage.output - before.output },
      context: { tokens: usage.input + usage.output },
      forkPoint: { sessionId: this.context.session?.id ?? '', id: uuid },
    });
  }

  private take(entry: Entry, at: number): void {
    const { launch } = recall(this.context);
    if (entry.type === 'row') {
      if (entry.body.kind === 'tool' && entry.body.tool === 'agent') this.subagents.read();
      this.context.emit({ ...entry, at });
    } else if (entry.type === 'prompt') {
      if (!entry.isCommand) {
        launch.fileEndAt = undefined;
        if (this.isMarkedByFile) this.turnStarted(at);
        this.markHistory();
      }
      if (confirmPasted(this.context, entry.text, { isInFile: true })) return;
      const { key, text } = entry;
      this.context.emit({ type: 'row', key, at, body: typedMessage(key, text) });
    } else {
      launch.fileEndAt = at;
      if (entry.failure && launch.closing?.outcome === 'failed') launch.closing.failure = entry.failure;
      if (!this.isMarkedByFile || !this.context.isTurnOpen) return;
      launch.closing = { at, outcome: entry.outcome, failure: entry.failure };
      this.closeTurn();
    }
  }

  private markHistory(): void {
    const { session } = this.context;
    if (session && !session.hasHistory)
      this.context.emit({ type: 'session', session: { ...session, hasHistory: true } });
  }

  private note(text: string): void {
    this.context.emit(noteEvent(text));
  }
}
