// Puts a message that the provider gave back at the head of the queue.
import { randomUUID } from 'node:crypto';
import { FROM_USER } from '../../shared/contract/address';
import type { AgentEvent } from '../providers/provider';
import type { AgentStore } from './agent-store';
import { pausesQueue } from './endings';
import type { OutboxEntry } from './record';

type Returned = Extract<AgentEvent, { type: 'returned' }>;

export function requeue(ledger: AgentStore, returned: Returned): void {
  const { record } = ledger;
  const { turn } = record.state;
  const sent = 'text' in returned ? fromTerminal(ledger, returned) : fromOutbox(ledger, returned.messageId);
  if (!sent) return;
  const { isSteer, attempt = 0, sentAt = 0 } = sent;
  const returnedAs = isSteer ? 'steer' : 'prompt';
  const entry: OutboxEntry = { ...sent, isSent: false, isSteer: undefined, attempt: attempt + 1, returnedAs };
  const others = record.outbox.filter(({ id }) => id !== entry.id);
  const ahead = others.findLastIndex((other) => other.isSent || (other.returnedAs && (other.sentAt ?? 0) <= sentAt));
  record.outbox = others.toSpliced(ahead + 1, 0, entry);
  record.delivered = record.delivered?.filter(({ id }) => id !== entry.id);
  const ending = record.launch?.ending;
  if (turn?.isCancelled || (ending && pausesQueue(ending))) record.isQueuePaused = true;
  ledger.setReceipt({ id: entry.id, state: 'queued' });
}

function fromOutbox({ record }: AgentStore, messageId: string): OutboxEntry | undefined {
  const unconfirmed = record.outbox.find(({ id, isSent }) => id === messageId && isSent);
  const delivered = record.delivered?.find(({ id }) => id === messageId);
  const isWithdrawn = record.state.turn?.isCancelled && !delivered?.isSteer;
  return unconfirmed ?? (isWithdrawn ? undefined : delivered);
}

function fromTerminal(
  ledger: AgentStore,
  { text, rowKey, isSteer }: Extract<Returned, { text: string }>,
): OutboxEntry | undefined {
  const { turn } = ledger.record.state;
  if (turn?.isCancelled && !isSteer) return undefined;
  const row = rowKey === undefined ? undefined : ledger.findRow(rowKey);
  if (rowKey !== undefined && row?.kind === 'message') {
    const receipt = { id: row.receipt.id, state: 'dropped', reason: 'It was interrupted, and is sent again.' } as const;
    ledger.writeRow(rowKey, { ...row, receipt }, Date.now());
  }
  const entry = { id: randomUUID(), isSent: false, isSteer, sentAt: isSteer ? Date.now() : turn?.startedAt };
  ledger.writeQueued(entry, { text, from: FROM_USER });
  return entry;
}
