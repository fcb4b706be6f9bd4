import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import type { JournalRecord, SpawnSpec } from '../../keeper/protocol';
import { parseJson } from '../../platform/lines';
import { rootPids } from '../../platform/processes';
import type { DriverContext } from '../provider';
import { PendingCalls } from './pending-calls';

const REPLY_MS = 60_000;
/** The prefix of the operation that writes the answer to one of the agent's requests. */
const ANSWER = 'answer:';

/** A protocol of JSON lines over stdin and stdout. */
export interface PipeProtocol<Line> {
  lineSchema: z.ZodType<Line>;
  /** The line that makes a call with this id. */
  callLine(id: string, call: object): object;
  /** The id of the call that the line replies to, if it is a reply. */
  replyId(line: Line): string | undefined;
}

export interface PipeListener<Line> {
  /** Replies come here too, since the host that made the call may be gone. */
  onLine(line: Line, record: JournalRecord): void;
  /** A line of stdout was garbled or too long to keep. It may have been the end of the turn. */
  onUnreadable(record: JournalRecord): void;
  /** The keeper has written the answer to a request, whichever host gave it. */
  onAnswered?(requestId: string): void;
}

/** The JSON that the record's process printed on stdout, if any. */
export function printedJson(record: JournalRecord): unknown {
  return record.type === 'line' && record.stream === 'stdout' ? parseJson(record.text) : undefined;
}

/** Speaks to an agent's process through the keeper. All output arrives in the journal, so a new host misses nothing. */
export class Pipe<Line> {
  private readonly context: DriverContext;
  private readonly protocol: PipeProtocol<Line>;
  private readonly listener: PipeListener<Line>;
  /** A handshake may take as long as the launch's own deadline allows. */
  private readonly pending = new PendingCalls<Line>(
    () => rootPids(this.context.runtime.tree),
    REPLY_MS,
    () => this.context.status === 'starting',
  );

  constructor(context: DriverContext, protocol: PipeProtocol<Line>, listener: PipeListener<Line>) {
    this.context = context;
    this.protocol = protocol;
    this.listener = listener;
  }

  /** If the process ends during the handshake, the launch reports its stderr, which says more than the failed call. */
  async start(command: Pick<SpawnSpec, 'file' | 'args' | 'env'>, handshake: () => Promise<void>): Promise<void> {
    const { context } = this;
    await context.runtime.spawn('server', { ...command, label: context.name, cwd: context.cwd });
    await handshake().catch((error: unknown) => context.isStopping || Promise.reject(error));
  }

  parse(record: JournalRecord): Line | undefined {
    return this.protocol.lineSchema.safeParse(printedJson(record)).data;
  }

  /** Takes each record of the process's journal. */
  receive(record: JournalRecord): void {
    if (record.type === 'exit') this.close();
    else if (record.type === 'performed' && record.operationId.startsWith(ANSWER)) {
      const id = record.operationId.slice(ANSWER.length);
      this.listener.onAnswered?.(id);
      this.context.emit({ type: 'request-gone', id, at: record.at });
    } else if (record.type === 'gap' || (record.type === 'line' && record.stream === 'stdout')) {
      const line = this.parse(record);
      if (line === undefined) return this.listener.onUnreadable(record);
      const id = this.protocol.replyId(line);
      if (id !== undefined) this.pending.resolve(id, line);
      this.listener.onLine(line, record);
    }
  }

  /** With an `operationId` the keeper writes the line once, however many hosts send it. */
  async send(line: object, operationId?: string): Promise<void> {
    const { link, record } = this.context.runtime;
    const processId = record.processes.server?.processId ?? '';
    await link.call('write', { processId, operationId, data: `${JSON.stringify(line)}\n` });
  }

  /** Makes a call and does not wait: its reply goes only to `onLine`. A call with the same id is made once. */
  post(call: object, id: string): Promise<void> {
    return this.send(this.protocol.callLine(id, call), id);
  }

  call(call: object, id: string = randomUUID()): Promise<Line> {
    const timeoutError = (): Error => new MusterError('timeout', 'The agent did not answer.');
    const reply = this.pending.call(id, () => this.post(call, id), timeoutError);
    if (this.context.runtime.record.processes.server?.exit) this.close();
    return reply;
  }

  /** Answers one of the agent's requests, once. The request ends when the keeper has written the line. */
  answer(requestId: string, line: object): Promise<void> {
    return this.send(line, ANSWER + requestId);
  }

  close(): void {
    this.pending.rejectAll(new MusterError('not-running', 'The agent has ended.'));
  }
}
