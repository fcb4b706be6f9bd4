import type { Row, RowBody } from '../../shared/contract/agents/transcript';
import type { Receipt } from '../../shared/contract/agents/turns';
import type { Transcripts } from '../store/transcripts';
import type { AgentStore } from './agent-store';

export type MessageRow = Extract<RowBody, { kind: 'message' }>;
export type MessageContent = Pick<MessageRow, 'text' | 'from' | 'via' | 'attachments'>;

export const messageKey = (id: string): string => `message:${id}`;

/** One agent's rows. */
export class AgentTranscript {
  private readonly store: AgentStore;
  private readonly rows: Transcripts;

  constructor(store: AgentStore, rows: Transcripts) {
    this.store = store;
    this.rows = rows;
  }

  findRow(key: string): RowBody | undefined {
    return this.store.isClosed ? undefined : this.rows.find(this.store.record.id, key);
  }

  findMessage(id: string): MessageRow | undefined {
    const row = this.findRow(messageKey(id));
    return row?.kind === 'message' ? row : undefined;
  }

  seqOf(key: string): number | undefined {
    return this.store.isClosed ? undefined : this.rows.seqOf(this.store.record.id, key);
  }

  get lastSeq(): number {
    return this.rows.lastSeq(this.store.record.id);
  }

  /** The keys of the tool calls that have not finished. */
  get activeKeys(): string[] {
    return this.store.isClosed ? [] : this.rows.activeKeys(this.store.record.id);
  }

  /** Returns the row if it is new or has changed. */
  writeRow(key: string, body: RowBody, at: number = Date.now(), detail?: string): Row | undefined {
    let row: Row | undefined;
    this.store.step(() => {
      row = this.rows.upsert(this.store.record.id, key, { at, body, detail });
      if (row) this.store.collect('rows', row);
    });
    return row;
  }

  writeMessage(message: MessageContent, receipt: Receipt): void {
    this.writeRow(messageKey(receipt.id), { kind: 'message', ...message, receipt });
  }
}
