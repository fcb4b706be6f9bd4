// What features learn about an agent, inside its transaction and after it.
import type { Notice } from '../../shared/contract/agents/schemas';
import type { Row } from '../../shared/contract/agents/transcript';
import type { Receipt } from '../../shared/contract/agents/turns';
import type { OutboxEntry } from './outbox-entry';
import type { StatusEvent } from './status';

/** Something that has just been written, and is not committed yet. */
export type AgentChange =
  | { type: 'turn-started' | 'turn-ended' | 'resume-requested' | 'stop-requested' }
  | { type: 'receipt'; entry: OutboxEntry; receipt: Receipt }
  | Extract<StatusEvent, { type: 'launching' | 'stopped' | 'title' }>
  /** The cost is negative where a provider's figure replaces a higher estimate. */
  | { type: 'spent'; tokens: number; costUsd: number }
  /** Without tokens, a price would not help. */
  | { type: 'cost-unknown'; model: string; hasTokens: boolean }
  | { type: 'price-changed'; model: string }
  | (Extract<StatusEvent, { type: 'row' }> & { isNew: boolean });

/** A reason to notify the user. A request or a dialog says how to see that it still waits. */
export type PendingNotification = Pick<Notice, 'kind' | 'text' | 'failure'> & {
  isStillWaiting?(): boolean;
  /** It is about a turn that has completed, and so says the verdict. */
  isTurnEnd?: boolean;
};

/** What one commit has added. */
export interface Committed {
  rows: Row[];
  notifications: PendingNotification[];
  /** In order. An end has the key of its row. */
  turns: ({ type: 'started'; at: number } | { type: 'ended'; at: number; key: string })[];
}
