import { randomUUID } from 'node:crypto';
import { FROM_USER } from '../../shared/contract/address';
import type { Receipt } from '../../shared/contract/agents/turns';
import { excerpt } from '../../shared/util/text';
import type { AgentEvent } from '../providers/provider';
import type { AgentStore } from './agent-store';
import type { OutboxEntry } from './outbox-entry';
import type { OwnSlices, StoredQueue } from './own-slices';
import type { Ending } from './record';
import { type AgentTranscript, type MessageContent, messageKey } from './transcript';

const MAX_RETURNABLE = 20;

type Returned = Extract<AgentEvent, { type: 'returned' }>;

/** After any other end, the queue goes on by itself. */
export const pausesQueue = ({ kind }: Ending): boolean => kind !== 'relaunch' && kind !== 'sleep';

/** What an entry shows of its message. */
export const summaryOf = ({ text, from }: MessageContent): Pick<OutboxEntry, 'excerpt' | 'from'> => ({
  excerpt: excerpt(text, 120),
  from: from === FROM_USER ? undefined : from,
});

/** The stored side of an outbox: its entries, and their receipts. */
export class Queue {
  private readonly store: AgentStore;
  private readonly transcript: AgentTranscript;
  private readonly slice: OwnSlices['outbox'];

  constructor(store: AgentStore, transcript: AgentTranscript, slice: OwnSlices['outbox']) {
    this.store = store;
    this.transcript = transcript;
    this.slice = slice;
  }

  get stored(): StoredQueue {
    return this.slice.get(this.store);
  }

  set(fields: Partial<StoredQueue>): void {
    this.slice.update(this.store, (queue) => Object.assign(queue, fields));
  }

  changeEntry(id: string, fields: Partial<OutboxEntry>): void {
    this.slice.update(this.store, ({ entries }) =>
      Object.assign(entries.find((entry) => entry.id === id) ?? {}, fields),
    );
  }

  setReceipt(receipt: Receipt): void {
    const { store, transcript } = this;
    store.commit(() => {
      const key = messageKey(receipt.id);
      const message = transcript.findMessage(receipt.id);
      if (!message) return;
      const entry = this.stored.entries.find(({ id }) => id === receipt.id);
      if (entry) this.advance(entry, receipt);
      const { lastSeq } = transcript;
      const hasWaited = message.receipt.state === 'queued' && transcript.seqOf(key) !== lastSeq;
      transcript.writeRow(key, { ...message, receipt, ...(hasWaited && { after: lastSeq }) });
      for (const id of entry?.attachedPostIds ?? []) this.setReceipt({ ...receipt, id });
      if (entry) store.emit({ type: 'receipt', entry, receipt });
    });
  }

  /** Puts a message that the provider gave back at the head of the queue. */
  requeue(returned: Returned): void {
    const { state, launch } = this.store.record;
    const sent = 'text' in returned ? this.typedInTerminal(returned) : this.sentByMuster(returned.messageId);
    if (!sent) return;
    const { isSteer, attempt = 0, sentAt = 0 } = sent;
    const returnedAs = isSteer ? 'steer' : 'prompt';
    const entry: OutboxEntry = { ...sent, isSent: false, isSteer: undefined, attempt: attempt + 1, returnedAs };
    const { entries, delivered, isPaused } = this.stored;
    const others = entries.filter(({ id }) => id !== entry.id);
    const ahead = others.findLastIndex((other) => other.isSent || (other.returnedAs && (other.sentAt ?? 0) <= sentAt));
    this.set({
      entries: others.toSpliced(ahead + 1, 0, entry),
      delivered: delivered.filter(({ id }) => id !== entry.id),
      isPaused: Boolean(isPaused || state.turn?.isCancelled || (launch?.ending && pausesQueue(launch.ending))),
    });
    this.setReceipt({ id: entry.id, state: 'queued' });
  }

  private advance(entry: OutboxEntry, { state }: Receipt): void {
    if (state === 'queued') return;
    const { entries, delivered } = this.stored;
    const sent = { ...entry, isSent: true, sentAt: Date.now(), returnedAs: undefined };
    this.set({ entries: entries.flatMap((other) => (other !== entry ? other : state === 'sent' ? sent : [])) });
    if (state === 'sent' && !this.store.record.state.turn) this.set({ delivered: [] });
    if (state === 'delivered') this.set({ delivered: [...delivered.slice(-MAX_RETURNABLE), entry] });
  }

  private sentByMuster(messageId: string): OutboxEntry | undefined {
    const unconfirmed = this.stored.entries.find(({ id, isSent }) => id === messageId && isSent);
    const delivered = this.stored.delivered.find(({ id }) => id === messageId);
    const isWithdrawn = this.store.record.state.turn?.isCancelled && !delivered?.isSteer;
    return unconfirmed ?? (isWithdrawn ? undefined : delivered);
  }

  private typedInTerminal({ text, rowKey, isSteer }: Extract<Returned, { text: string }>): OutboxEntry | undefined {
    const { turn } = this.store.record.state;
    if (turn?.isCancelled && !isSteer) return undefined;
    const row = rowKey === undefined ? undefined : this.transcript.findRow(rowKey);
    if (rowKey !== undefined && row?.kind === 'message') {
      const reason = 'It was interrupted, and is sent again.';
      this.transcript.writeRow(rowKey, { ...row, receipt: { id: row.receipt.id, state: 'dropped', reason } });
    }
    const [id, message] = [randomUUID(), { text, from: FROM_USER }];
    this.transcript.writeMessage(message, { id, state: 'queued' });
    return { id, isSent: false, isSteer, sentAt: isSteer ? Date.now() : turn?.startedAt, ...summaryOf(message) };
  }
}
