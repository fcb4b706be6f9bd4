import { randomUUID } from 'node:crypto';
import { typedMessage } from '../../../shared/contract/agents/rows';
import { linesFrom, sizeOf, watchFile } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import { markSessionHasHistory } from '../kit/events';
import { noteEvent } from '../notes';
import { MAX_LINE_BYTES } from '../session-files';
import { asBookkeeping, asTitle } from './bookkeeping';
import type { HeldHooks } from './held-hooks';
import { type Context, FILE_LAG_MS, isBusy, type TurnEnd } from './memory';
import {
  commandRefused,
  followPrompts,
  hasUnwrittenPrompts,
  promptRefused,
  promptWritten,
  settlePrompts,
} from './prompts';
import { asRecord, type Entry, entriesOf, type SessionRecord } from './records';
import { findSessionFile } from './session';
import { Subagents } from './subagents';
import { TerminalUsage } from './terminal-usage';

/** A prompt that counts as lost is sent again, so a busy machine gets longer to write it. */
const PROMPT_LAG_MS = 2000;

/** Follows the session's file, and closes each turn only after its rows. */
export class Conversation {
  readonly subagents: Subagents;
  private readonly context: Context;
  private readonly hooks: HeldHooks;
  private readonly usage: TerminalUsage;
  private watching: { path: string; stop(): void } | undefined;
  private isFollowing = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(context: Context, hooks: HeldHooks) {
    this.context = context;
    this.subagents = new Subagents(context, (record, agentId) => hooks.takeRecord(record, agentId));
    this.hooks = hooks;
    this.usage = new TerminalUsage(context, () => this.catchUp());
  }

  /** Turns come from hooks and OSC reports together. If either is missing, or their journal is lost, they come from the file. */
  get takesTurnsFromFile(): boolean {
    const { hasHooks, reported } = this.context.memory.launch;
    return !hasHooks || reported === undefined || !this.context.runtime.hasKeeper;
  }

  /** Starts reading the file as it grows. Before this it is read only as far as the journal has been replayed. */
  startFollowing(): void {
    this.isFollowing = true;
    this.catchUp();
  }

  catchUp(): void {
    this.context.atomically(() => {
      this.watchSessionFile();
      this.read();
    });
  }

  /** Reads the rows up to a signal's time, so that they come before that signal. */
  readUntil(at: number): void {
    const { closing } = this.context.memory.launch;
    this.read(this.isFollowing ? undefined : at);
    if (closing && at - closing.at > this.lagMs) this.closeTurn();
  }

  /** `isNew` is false for a session that has earlier history, as after `/resume`. */
  followSession(id: string, path: string | undefined, isNew: boolean): void {
    const { session, cwd } = this.context;
    const { launch } = this.context.memory;
    if (session?.id === id && (path === undefined || session.transcriptPath === path)) return;
    const isOther = session !== undefined && session.id !== id;
    if (isOther) {
      this.read();
      this.closeTurn();
      launch.copiedUntil = launch.countedAt;
    }
    const { offsets } = this.context.memory;
    const past = (isOther && !isNew && path !== undefined && offsets[path] === undefined && sizeOf(path)) || 0;
    if (path !== undefined && past > 0) offsets[path] = past;
    this.context.emit({ type: 'session', session: { id, cwd, transcriptPath: path, hasHistory: past > 0 } });
    if (isOther) this.note(`The session is now ${id}.${past > 0 ? ' Its earlier history is not shown here.' : ''}`);
    this.watchSessionFile();
  }

  findFile(): void {
    const { session } = this.context;
    if (!session || session.transcriptPath !== undefined) return;
    const path = findSessionFile(this.context.memory.launch.configDir, session.id);
    if (path) this.followSession(session.id, path, true);
  }

  turnStarted(at: number): void {
    const { launch } = this.context.memory;
    this.closeTurn();
    Object.assign(launch, { stop: undefined, hasReportedError: undefined });
    if (!this.context.isTurnOpen) Object.assign(launch, { hasInterrupted: undefined, isPulling: undefined });
    this.context.emit({ type: 'turn-started', at });
  }

  turnEnding(closing: TurnEnd): void {
    const { launch } = this.context.memory;
    if (!this.context.isTurnOpen || launch.closing) return;
    // A prompt that a hook refused is followed by the report of the turn before it.
    launch.closing = launch.stop?.outcome === 'failed' ? launch.stop : closing;
    this.read(this.isFollowing ? undefined : closing.at);
  }

  closeTurn(): void {
    const { launch } = this.context.memory;
    const { closing } = launch;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!closing) return;
    this.countSubagents(closing.at);
    if (closing.outcome === 'failed' && !launch.opening) closing.failure = launch.fileFailure ?? closing.failure;
    Object.assign(launch, { closing: undefined, stop: undefined, fileFailure: undefined, isTurnFromQueue: undefined });
    this.context.memory.tasksRow = undefined;
    settlePrompts(this.context, { isStopped: closing.outcome === 'interrupted' && launch.hasInterrupted === true });
    if (closing.outcome === 'completed' && !this.takesTurnsFromFile && !isBusy(launch)) launch.queued = undefined;
    this.hooks.endAllRequests();
    this.context.emit({ type: 'turn-ended', key: `turn:${randomUUID()}`, ...closing });
  }

  dispose(): void {
    this.isFollowing = false;
    clearTimeout(this.timer);
    this.subagents.dispose();
    this.usage.dispose();
    this.watching?.stop();
    this.watching = undefined;
  }

  private get lagMs(): number {
    return hasUnwrittenPrompts(this.context) ? PROMPT_LAG_MS : FILE_LAG_MS;
  }

  private watchSessionFile(): void {
    const path = this.context.session?.transcriptPath;
    if (!this.isFollowing || path === undefined || path === this.watching?.path) return;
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
    this.countSubagents(until);
    const { closing, stop, opening, fileEndAt = 0 } = this.context.memory.launch;
    if (!closing) return;
    // An error or an interruption is stamped a little before its hook, and a completed turn after it.
    const slackMs = closing.outcome === 'completed' ? 0 : FILE_LAG_MS;
    if (!opening && fileEndAt >= (stop ?? closing).at - slackMs) this.closeTurn();
    else if (this.isFollowing) this.timer ??= setTimeout(() => this.closeLate(performance.now()), FILE_LAG_MS);
  }

  private countSubagents(until: number): void {
    if (this.context.session?.transcriptPath === undefined) return;
    try {
      if (this.usage.countSubagents(until) && this.isFollowing) this.usage.watchSubagents();
    } catch (error) {
      this.context.emit({
        type: 'unavailable',
        text: `A subagent's tokens cannot be read: ${(error as Error).message}.`,
      });
    }
  }

  private closeLate(dueAt: number): void {
    const { launch } = this.context.memory;
    const { closing } = launch;
    this.context.atomically(() => {
      this.read();
      if (launch.closing !== closing) return;
      if (performance.now() - dueAt + FILE_LAG_MS >= this.lagMs) this.closeTurn();
      else this.timer = setTimeout(() => this.closeLate(dueAt), FILE_LAG_MS);
    });
  }

  private readFile(path: string, until: number): void {
    const { offsets } = this.context.memory;
    const size = sizeOf(path);
    const offset = offsets[path] ?? 0;
    if (size === undefined || size === offset) return;
    if (size < offset) {
      offsets[path] = size;
      this.note("The session's file was cut short, so some history may be lost.");
      return;
    }
    for (const { text, end } of linesFrom(path, offset, MAX_LINE_BYTES)) {
      const line = text === undefined ? undefined : parseJson(text);
      const [record, bookkeeping] = [asRecord(line), asBookkeeping(line)];
      if (record && record.timestamp > until) return;
      offsets[path] = end;
      if (text === undefined) this.note('An entry that was too large to show was left out here.');
      if (bookkeeping) followPrompts(this.context, bookkeeping);
      if (bookkeeping) this.hooks.takeBookkeeping(bookkeeping);
      const title = record ? undefined : asTitle(line);
      if (title) this.context.emit({ type: 'title', text: title });
      if (record) this.takeRecord(record);
    }
  }

  private takeRecord(record: SessionRecord): void {
    const { launch } = this.context.memory;
    const { type, subtype, content, timestamp, isSidechain } = record;
    if (subtype === 'informational' && /^Unknown (command|skill)/.test(content)) commandRefused(this.context);
    for (const entry of entriesOf(record, this.context)) {
      if (entry.type === 'prompt' && launch.closing && timestamp > launch.closing.at && !launch.queued?.length)
        this.closeTurn();
      if (entry.type === 'row' && entry.body.kind === 'tool' && entry.body.tool === 'agent') {
        if (entry.body.state !== 'active') this.subagents.onCallEnded(entry.key);
        this.subagents.read();
        if (this.isFollowing) this.usage.watchSubagents();
      }
      if (entry.type === 'prompt') this.takePrompt(entry, timestamp);
      else if (entry.type === 'end') this.takeEnd(entry, timestamp);
      else this.context.emit({ ...entry, at: timestamp });
    }
    if (isSidechain) return;
    this.hooks.takeRecord(record);
    if (type !== 'assistant' || record.isApiErrorMessage) return;
    markSessionHasHistory(this.context);
    this.usage.countAnswer(record);
  }

  private takePrompt({ key, text, isCommand }: Extract<Entry, { type: 'prompt' }>, at: number): void {
    const { context } = this;
    const { launch } = context.memory;
    if (!isCommand) {
      Object.assign(launch, { fileEndAt: undefined, fileFailure: undefined });
      if (launch.promptAt === undefined && at > (launch.startedAt ?? at)) launch.hasHooks = false;
      if (this.takesTurnsFromFile) this.turnStarted(at);
      markSessionHasHistory(this.context);
    }
    const { isPasted, wasQueued } = promptWritten(context, text);
    if (wasQueued && !isCommand && !context.isTurnOpen) {
      this.turnStarted(at);
      launch.isTurnFromQueue = true;
    }
    if (!isPasted) context.emit({ type: 'row', key, at, body: typedMessage(key, text) });
  }

  private takeEnd({ outcome, failure, isRefusal }: Extract<Entry, { type: 'end' }>, at: number): void {
    const { context } = this;
    const { launch } = context.memory;
    Object.assign(launch, { fileEndAt: at, fileFailure: failure });
    if (isRefusal) {
      promptRefused(context);
      launch.stop = { at, outcome, failure };
    }
    // After an interruption Claude continues with its queue at once, and stays `working`.
    const continuesWithQueue = outcome === 'interrupted' && (launch.queued?.length ?? 0) > 0;
    const isUnsignalled =
      this.takesTurnsFromFile || launch.isTurnFromQueue || continuesWithQueue || (isRefusal && !isBusy(launch));
    if (!isUnsignalled || !context.isTurnOpen) return;
    launch.closing = { at, outcome, failure };
    this.closeTurn();
  }

  private note(text: string): void {
    this.context.emit(noteEvent(text));
  }
}
