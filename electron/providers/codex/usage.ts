// Tokens are counted from the threads' files. The server reports neither a request's model nor, to a new host, what it missed.
import { resolve } from 'node:path';
import { z } from 'zod';
import { linesFrom, sizeOf } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import { optionalNumber, optionalText } from '../kit/schemas';
import { MAX_LINE_BYTES } from '../session-files';
import type { Context, UsageCursor } from './memory';
import { sessionFiles, threadsSince } from './session-files';

/** The cursors of older subagents are dropped, because the memory is stored with every commit. */
const MAX_SUBAGENTS = 100;
const RELEVANT = /"type":"(token_usage_record|token_count|task_started|turn_context|CollabAgentToolCall|SubAgent\w*)"/;
/** Ids of this form sort by the time at which they were made. */
const TIME_ORDERED_ID = /^[0-9a-f]{8}-[0-9a-f]{4}-7/;

const tokensSchema = z
  .object({
    input_tokens: z.number(),
    cached_input_tokens: optionalNumber,
    cache_write_input_tokens: optionalNumber,
    output_tokens: z.number(),
  })
  .transform((used) => ({
    input: used.input_tokens,
    output: used.output_tokens,
    cacheRead: used.cached_input_tokens,
    cacheWrite: used.cache_write_input_tokens,
  }))
  .optional()
  .catch(undefined);

const lineSchema = z.object({
  payload: z.object({
    thread_id: optionalText,
    turn_id: optionalText,
    /** For a subagent's request, the agent's turn that it belongs to. */
    root_turn_id: optionalText,
    model: optionalText,
    usage: tokensSchema,
    thread_token_usage: tokensSchema,
    info: z.object({ last_token_usage: tokensSchema, total_token_usage: tokensSchema }).optional().catch(undefined),
    item: z
      .object({ receiver_thread_ids: z.array(z.string()).catch([]), agent_thread_id: optionalText })
      .optional()
      .catch(undefined),
  }),
});
type Payload = z.output<typeof lineSchema>['payload'];

const isBefore = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && b !== undefined && TIME_ORDERED_ID.test(a) && TIME_ORDERED_ID.test(b) && a < b;

/** A thread's file is in sessions/YEAR/MONTH/DAY. */
const rootOf = (path: string): string => resolve(path, '../../../../..');

function startsWithParent(path: string, parentId: string): boolean {
  try {
    const [first] = linesFrom(path, 0, MAX_LINE_BYTES);
    return first?.text?.includes(`"parent_thread_id":"${parentId}"`) === true;
  } catch {
    // It is probably another agent's, and has just been archived.
    return false;
  }
}

export class ThreadUsage {
  private readonly context: Context;
  private readonly subagentPaths = new Map<string, string>();

  constructor(context: Context) {
    this.context = context;
  }

  /** Counts the requests up to the end of this turn that are not counted yet, its subagents' included. */
  count(turnId: string): void {
    const { session, memory } = this.context;
    const path = session?.transcriptPath;
    if (!session || !path) return;
    try {
      // A revert moves the thread to a new file.
      const cursor = memory.usage?.path === path ? memory.usage : { path, offset: 0, firstTurn: turnId };
      memory.usage = cursor;
      this.read(session.id, path, cursor, turnId);
      const done = new Set<string>();
      // A subagent's file can name further subagents.
      for (let next = this.nextSubagent(done); next; next = this.nextSubagent(done)) {
        const [threadId, itsCursor] = next;
        done.add(threadId);
        const itsPath = this.pathOf(threadId, path);
        if (itsPath) this.read(threadId, itsPath, itsCursor, turnId);
      }
    } catch (error) {
      this.context.emit({ type: 'unavailable', text: `Its tokens cannot be read: ${(error as Error).message}.` });
    }
  }

  /** A review runs in a thread that no item names. Only that thread's own file says whose it is. */
  countEndedTurn(turnId: string): void {
    const { session } = this.context;
    if (!session?.transcriptPath) return;
    for (const { id, path } of threadsSince(rootOf(session.transcriptPath), turnId))
      if (startsWithParent(path, session.id)) this.addSubagent(id, turnId);
    this.count(turnId);
  }

  addSubagent(threadId: string, turnId: string): void {
    const { memory, session } = this.context;
    if (threadId === session?.id || memory.subagentUsage?.[threadId]) return;
    const kept = Object.entries(memory.subagentUsage ?? {}).slice(1 - MAX_SUBAGENTS);
    memory.subagentUsage = Object.fromEntries([...kept, [threadId, { offset: 0, firstTurn: turnId }]]);
  }

  /** The thread has turns that ran elsewhere, so counting starts again with the agent's next turn. */
  skipPast(): void {
    Object.assign(this.context.memory, { usage: undefined, subagentUsage: undefined });
  }

  private nextSubagent(done: Set<string>): [string, UsageCursor] | undefined {
    return Object.entries(this.context.memory.subagentUsage ?? {}).find(([threadId]) => !done.has(threadId));
  }

  private pathOf(threadId: string, ownPath: string): string | undefined {
    const path = this.subagentPaths.get(threadId) ?? sessionFiles.find(rootOf(ownPath), threadId)?.path;
    if (path) this.subagentPaths.set(threadId, path);
    return path;
  }

  private read(threadId: string, path: string, cursor: UsageCursor, lastTurn: string): void {
    if ((sizeOf(path) ?? 0) <= cursor.offset) return;
    const isOwn = threadId === this.context.session?.id;
    for (const { text = '', end } of linesFrom(path, cursor.offset, MAX_LINE_BYTES)) {
      const payload = RELEVANT.test(text.slice(0, 400))
        ? lineSchema.safeParse(parseJson(text)).data?.payload
        : undefined;
      const turn = (isOwn ? payload?.turn_id : payload?.root_turn_id) ?? cursor.turn;
      if (isBefore(lastTurn, turn)) return;
      Object.assign(cursor, { offset: end, turn });
      if (!payload) continue;
      const isPast = isBefore(turn, cursor.firstTurn);
      const { receiver_thread_ids: receivers = [], agent_thread_id: started = [] } = payload.item ?? {};
      for (const subagent of isPast ? [] : receivers.concat(started)) this.addSubagent(subagent, lastTurn);
      this.countRequest(threadId, payload, cursor, isPast);
    }
  }

  private countRequest(threadId: string, payload: Payload, cursor: UsageCursor, isPast: boolean): void {
    const { context } = this;
    const { usage, info, model = cursor.model } = payload;
    cursor.model = model;
    cursor.hasRecords ||= usage !== undefined;
    // An older Codex writes only its counts. It repeats them, and copies them into a subagent's file.
    const counts = cursor.hasRecords || threadId !== context.session?.id ? undefined : info;
    const tokens = usage ?? counts?.last_token_usage;
    const total = (payload.thread_token_usage ?? counts?.total_token_usage)?.input;
    if (!tokens || (payload.thread_id ?? threadId) !== threadId || (counts && total === cursor.total)) return;
    cursor.total = total;
    const { counted } = context.memory;
    const wasCounted = counted?.threadId === threadId && total !== undefined && total <= counted.input;
    if (!isPast && !wasCounted) context.emit({ type: 'usage', model, tokens, requestInput: tokens.input });
  }
}
