import { join } from 'node:path';
import { linesFrom, namesIn, sizeOf, watchFolder } from '../../platform/file-tail';
import { MAX_LINE_BYTES } from '../session-files';
import { takeAnswerTokens } from './answer-tokens';
import type { Context } from './memory';
import { parseRecord, type SessionRecord } from './records';
import { subagentsFolder } from './subagents';

/** Counts the tokens of the terminal view, from the session's file and its subagents' files. */
export class TerminalUsage {
  private readonly context: Context;
  private readonly onFileChanged: () => void;
  private watching: { folder: string; stop(): void } | undefined;

  constructor(context: Context, onFileChanged: () => void) {
    this.context = context;
    this.onFileChanged = onFileChanged;
  }

  countAnswer({ uuid, timestamp, message }: SessionRecord): void {
    const { launch } = this.context.memory;
    if (!message.usage?.input) return;
    const [total, report] = takeAnswerTokens(launch.counted, message);
    const isNew = this.isNew(timestamp);
    if (isNew) Object.assign(launch, { counted: total, countedAt: timestamp });
    this.context.emit({
      type: 'usage',
      ...(isNew && report),
      context: { tokens: total.input + total.output },
      forkPoint: { sessionId: this.context.session?.id ?? '', id: uuid },
    });
  }

  /** Counts what the subagents had written by this time. Returns whether the session has any. */
  countSubagents(until: number): boolean {
    const folder = subagentsFolder(this.context);
    const names = namesIn(folder).filter((name) => name.endsWith('.jsonl'));
    for (const name of names) this.countFile(join(folder, name), name, until);
    return names.length > 0;
  }

  /** A subagent can work for long with no other sign, and a guard must see its tokens meanwhile. */
  watchSubagents(): void {
    const folder = subagentsFolder(this.context);
    if (this.watching?.folder === folder) return;
    this.dispose();
    try {
      this.watching = { folder, stop: watchFolder(folder, this.onFileChanged) };
    } catch {
      // Without a watch they are counted whenever the session's file is read.
    }
  }

  dispose(): void {
    this.watching?.stop();
    this.watching = undefined;
  }

  /** A resumed, forked or branched session has answers that were counted elsewhere. */
  private isNew(at: number): boolean {
    const { startedAt = 0, copiedUntil = startedAt } = this.context.memory.launch;
    return at > copiedUntil;
  }

  private countFile(path: string, name: string, until: number): void {
    const { launch } = this.context.memory;
    const file = { offset: 0, ...launch.subagentFiles?.[name] };
    if ((sizeOf(path) ?? 0) <= file.offset) return;
    for (const { text = '', end } of linesFrom(path, file.offset, MAX_LINE_BYTES)) {
      const record = text.includes('"usage"') ? parseRecord(text) : undefined;
      if (record && record.timestamp > until) break;
      file.offset = end;
      if (record?.type !== 'assistant' || !record.message.usage?.input || !this.isNew(record.timestamp)) continue;
      // A subagent that inherits the conversation starts with a copy of the answer that called it.
      if (record.message.id === launch.counted?.messageId) continue;
      const [total, report] = takeAnswerTokens(file.counted, record.message);
      file.counted = total;
      this.context.emit({ type: 'usage', ...report });
    }
    launch.subagentFiles = { ...launch.subagentFiles, [name]: file };
  }
}
