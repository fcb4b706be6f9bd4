import type { Agent } from '../../shared/contract/agents/schemas';
import type { Receipt, Request } from '../../shared/contract/agents/turns';
import type { Answer } from '../providers/provider';
import type { News } from './briefing';
import type { OutboxEntry } from './record';
import type { Signal } from './status';
import type { Supervisor } from './supervisor';

/** Something that has just been written of an agent. */
export type AgentChange =
  | { type: 'turn-started' | 'turn-ended' }
  | { type: 'receipt'; entry: OutboxEntry; receipt: Receipt }
  | Extract<Signal, { type: 'launching' | 'stopped' | 'usage' }>
  | (Extract<Signal, { type: 'row' }> & { isNew: boolean });

/** What a launch is told of the agent's policy. */
export interface Terms {
  tools: string;
  isInboxOpen: boolean;
}

/** What an agent needs from those who look after teams. */
export interface Teamwork {
  /** Called inside the transaction, so that what follows from it is committed with it. It never throws. */
  observe(agent: Supervisor, happening: AgentChange): void;
  /** Called on every change of the agent, before its outbox moves. */
  pump(agent: Supervisor): void;
  /** Why this message may not go now. */
  holdUp(agent: Supervisor, entry: OutboxEntry): string | undefined;
  /** The posts that it has not heard, as many as fit. */
  news(agent: Supervisor, maxChars: number): News | undefined;
  terms(agent: Supervisor): Terms;
  /** Whether one of Muster's own requests keeps it from going on. */
  isBlocked(agent: Supervisor): boolean;
  answer(agent: Supervisor, request: Request, answer: Answer): Promise<void>;
  describe(agent: Supervisor): Pick<Agent, 'role' | 'team'>;
  removing(agent: Supervisor): void;
}
