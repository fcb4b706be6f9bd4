import { MusterError } from '../../../shared/contract/errors';
import type { Runtime } from '../../keeper/client/runtime';
import type { JournalRecord } from '../../keeper/protocol';
import { parseJson } from '../../platform/lines';

const REPLY_MS = 60_000;

/** What the record's process printed, if that is a line of JSON. */
export function printed(record: JournalRecord): unknown {
  return record.type === 'line' && record.stream === 'stdout' ? parseJson(record.text) : undefined;
}

/** Whether the record is a line of stdout, or stands for one that was too long to keep. */
export const isOutput = (record: JournalRecord): boolean =>
  record.type === 'gap' || (record.type === 'line' && record.stream === 'stdout');

/** Lines of JSON to a process's stdin. What comes back is in the journal, and its driver passes replies on to here. */
export class Pipe<Reply> {
  private readonly runtime: Runtime;
  private readonly waiting = new Map<string, PromiseWithResolvers<Reply>>();

  constructor(runtime: Runtime) {
    this.runtime = runtime;
  }

  /** With an `operationId` it is written once, however many hosts send it. */
  async send(message: object, operationId?: string): Promise<void> {
    const processId = this.runtime.record.processes.server?.processId ?? '';
    await this.runtime.link.call('write', { processId, operationId, data: `${JSON.stringify(message)}\n` });
  }

  async ask(id: string, message: object): Promise<Reply> {
    const reply = Promise.withResolvers<Reply>();
    const timer = setTimeout(() => reply.reject(new MusterError('timeout', 'The agent did not answer.')), REPLY_MS);
    this.waiting.set(id, reply);
    this.send(message, id).catch(reply.reject);
    if (this.runtime.record.processes.server?.exit) this.close();
    return reply.promise.finally(() => {
      clearTimeout(timer);
      this.waiting.delete(id);
    });
  }

  replied(id: string, reply: Reply): void {
    this.waiting.get(id)?.resolve(reply);
  }

  close(): void {
    for (const { reject } of this.waiting.values()) reject(new MusterError('not-running', 'The agent has ended.'));
  }
}
