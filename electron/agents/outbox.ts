import { randomUUID } from 'node:crypto';
import type { Status } from '../../shared/contract/agents/constants';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { Receipt } from '../../shared/contract/agents/turns';
import { errorData, MusterError } from '../../shared/contract/errors';
import type { Driver, Message } from '../providers/provider';
import type { AgentStore, MessageRow, Written } from './agent-store';
import type { Briefing } from './briefing';
import { asPrompt } from './labels';
import type { Exchange } from './member';
import type { OutboxEntry } from './record';
import { statusOf } from './status';

const MAX_QUEUED = 200;
/** How long a provider has, outside a turn, to confirm a message before its history is searched. */
const CONFIRM_MS = 20_000;

/** Saving the files for a turn is told as a reason to wait once it has taken this long. */
const SLOW_SAVE_MS = 1000;

const WAITS_FOR: Partial<Record<Status, string>> = {
  starting: 'Waiting for the agent to start',
  working: 'Waiting for the work in progress to end',
  blocked: 'Waiting for your answer to the agent',
  asleep: 'Waiting for the agent to resume',
  exited: 'Waiting for the agent to be started again',
};

export interface Outgoing extends Written {
  id?: string;
  exchange?: Exchange;
  /** Both go ahead of the queue. */
  place?: 'first' | 'steer';
}

interface BeforeTurn {
  /** Why a team's rules keep this message back. */
  holdUp(entry: OutboxEntry): string | undefined;
  /** Why its folder can take no turn now. */
  blockedReason(): string | undefined;
  hold(): Promise<void>;
  briefing: Briefing;
}

/** Hands one agent its messages, one at a time, and never one twice. */
export class Outbox {
  private readonly ledger: AgentStore;
  private readonly driver: () => Driver | undefined;
  private readonly onChange: () => void;
  private readonly beforeTurn: BeforeTurn;
  /** Why the driver last refused the oldest message. */
  private refusal: string | undefined;
  private isSavingSlowly = false;
  private isDelivering = false;
  private isRetryDue = false;
  private confirming: { id: string; timer: NodeJS.Timeout } | undefined;

  /** `driver` gives the one that can take a message now. */
  constructor(ledger: AgentStore, driver: () => Driver | undefined, onChange: () => void, beforeTurn: BeforeTurn) {
    this.beforeTurn = beforeTurn;
    this.ledger = ledger;
    this.driver = driver;
    this.onChange = onChange;
  }

  get queue(): Agent['queue'] {
    return this.waiting.map(({ id, excerpt = '', from, edit }) => ({
      id,
      excerpt,
      from,
      ...(edit !== undefined && { isHeld: true }),
    }));
  }

  get queued(): number {
    return this.waiting.length;
  }

  get reason(): string | undefined {
    const [next] = this.waiting;
    const isBehind = this.ledger.record.outbox[0]?.isSent;
    const own = this.isSavingSlowly ? 'Saving its files, so that the turn can be undone' : this.refusal;
    return next && (this.holdUp(next) ?? (isBehind ? 'Waiting for the agent to take the message before it' : own));
  }

  get sent(): Message | undefined {
    const [oldest] = this.ledger.record.outbox;
    return oldest?.isSent ? this.message(oldest) : undefined;
  }

  /** A message is on its way, with nothing known to hold it up. */
  get isMoving(): boolean {
    const [oldest] = this.ledger.record.outbox;
    return oldest !== undefined && (oldest.isSent || this.reason === undefined);
  }

  /** The user's next message would go if the agent were awake. */
  get needsWaking(): boolean {
    const [next] = this.ledger.record.outbox;
    if (!next || next.exchange || this.holdUp(next) !== WAITS_FOR.asleep) return false;
    return this.beforeTurn.blockedReason() === undefined;
  }

  receipt(id: string): Receipt | undefined {
    const receipt = this.ledger.findMessage(id)?.receipt;
    return receipt?.state === 'queued' ? { ...receipt, reason: this.reason } : receipt;
  }

  get isFull(): boolean {
    return this.queued >= MAX_QUEUED;
  }

  /** An answer or a note is never refused, since nobody could be told of that. */
  add({ id = randomUUID(), place, exchange, ...message }: Outgoing): Receipt {
    if (this.isFull && !message.via) {
      throw new MusterError('invalid', `${this.ledger.record.name} already has ${MAX_QUEUED} messages queued.`);
    }
    this.ledger.commit((record) => {
      if (!exchange || this.queued === 0) record.isQueuePaused = false;
      const entry = { id, isSent: false, ...(place === 'steer' && { isSteer: true }), exchange };
      // The user does not wait behind agents, nor behind what Pause all holds.
      const isPaused = (other: OutboxEntry): boolean => this.beforeTurn.holdUp(other) !== this.beforeTurn.holdUp(entry);
      const staysAhead = (other: OutboxEntry): boolean =>
        !place && (exchange !== undefined || !(other.exchange || isPaused(other)));
      const ahead = record.outbox.findLastIndex((other) => other.isSent || other.isSteer || staysAhead(other));
      record.outbox = record.outbox.toSpliced(ahead + 1, 0, entry);
      this.ledger.writeQueued(entry, message);
    });
    return { id, state: 'queued', reason: this.reason };
  }

  read(id: string): MessageRow & { edit?: string } {
    const { edit } = this.findWaiting(id);
    return { ...(this.ledger.findMessage(id) as MessageRow), edit };
  }

  /** With an `edit`, the message waits until that is saved or given up. */
  hold(id: string, edit: string | undefined): void {
    const entry = this.findWaiting(id);
    this.ledger.commit(() => Object.assign(entry, { edit }));
  }

  edit(id: string, text: string): void {
    const { from, via, attachments } = this.read(id);
    this.ledger.commit(() => {
      this.hold(id, undefined);
      this.ledger.writeQueued(this.findWaiting(id), { text, from, via, attachments });
    });
  }

  move(id: string, to: number): void {
    const entry = this.findWaiting(id);
    this.ledger.commit((record) => {
      const others = this.waiting.filter((other) => other !== entry);
      record.outbox = [...record.outbox.filter(({ isSent }) => isSent), ...others.toSpliced(to, 0, entry)];
    });
  }

  /** Without an `id`, all that are queued. */
  drop(id?: string): void {
    const dropped = id === undefined ? this.waiting : [this.findWaiting(id)];
    this.ledger.commit((record) => {
      for (const entry of dropped) this.ledger.setReceipt({ id: entry.id, state: 'dropped' });
      if (this.queued === 0) record.isQueuePaused = false;
    });
  }

  setPaused(isPaused: boolean): void {
    this.ledger.commit((record) => {
      record.isQueuePaused = isPaused && this.queued > 0;
    });
  }

  /** The sent message will not be confirmed. It may have arrived, so it is not sent again. */
  giveUp(reason: string): void {
    const { sent } = this;
    if (sent) this.ledger.setReceipt({ id: sent.id, state: 'uncertain', reason });
  }

  /** Moves things on if it can. Called on every change of the agent. */
  pump(): void {
    const { outbox, state } = this.ledger.record;
    const [oldest] = outbox;
    const driver = this.driver();
    // A running turn may take a message only when its present step is done.
    this.awaitConfirmation(driver && oldest?.isSent && !state.turn ? oldest.id : undefined);
    if (!driver || !oldest || oldest.isSent || this.holdUp(oldest)) return;
    if (this.isDelivering) this.isRetryDue = true;
    else void this.deliver(driver, oldest);
  }

  dispose(): void {
    this.awaitConfirmation(undefined);
  }

  private get waiting(): OutboxEntry[] {
    return this.ledger.record.outbox.filter(({ isSent }) => !isSent);
  }

  private findWaiting(id: string): OutboxEntry {
    const entry = this.waiting.find((candidate) => candidate.id === id);
    if (!entry) throw new MusterError('not-found', 'That message is no longer in the queue.');
    return entry;
  }

  private holdUp(entry: OutboxEntry): string | undefined {
    const { isSteer, exchange } = entry;
    const { isQueuePaused, state, pending } = this.ledger.record;
    if (entry.edit !== undefined) return 'Waiting for you to save or cancel your edit';
    if (isQueuePaused) return 'Paused until you resume the agent or send another message';
    const byTeam = this.beforeTurn.holdUp(entry);
    if (byTeam) return byTeam;
    // A message is how an aside is answered, which only the user may do.
    const status = statusOf({ ...state, requests: state.requests.filter(({ isAside }) => exchange || !isAside) });
    if (isSteer && status === 'working') return undefined;
    return (
      WAITS_FOR[status] ??
      (pending ? 'Waiting for the agent to restart with your change' : this.beforeTurn.blockedReason())
    );
  }

  private message({ id, isSteer = false, attempt = 0, exchange }: OutboxEntry): Message | undefined {
    const row = this.ledger.findMessage(id);
    if (!row) return undefined;
    return { id, text: asPrompt(row, exchange), attachments: row.attachments ?? [], isSteer, attempt };
  }

  private async deliver(driver: Driver, entry: OutboxEntry): Promise<void> {
    const message = this.message(entry);
    if (!message) return;
    const { id } = entry;
    let isHeldBack = false;
    this.isDelivering = true;
    // While others take a moment, the message may be moved, edited or paused.
    const requireStillDue = (): void => {
      const isSame = this.ledger.record.outbox[0]?.id === id && this.message(entry)?.text === message.text;
      isHeldBack = !isSame || this.holdUp(entry) !== undefined || this.driver() !== driver;
      if (isHeldBack) throw new MusterError('not-running', 'The message was held back.');
    };
    try {
      const { briefing } = this.beforeTurn;
      if (!this.ledger.record.state.turn) await this.saveFiles();
      requireStillDue();
      // A command would take a note for its argument.
      const note = driver.holdsTurns || /^\s*[/!]/.test(message.text) ? undefined : briefing.next();
      this.refusal = await driver.deliver(
        { ...message, text: note ? `${message.text}\n\n${note.text}` : message.text },
        () => {
          requireStillDue();
          this.refusal = undefined;
          this.ledger.commit(() => {
            entry.riders = note?.told('sent');
            this.ledger.setReceipt({ id, state: 'sent' });
          });
        },
      );
    } catch (error) {
      // One that was sent is settled by its confirmation or the lack of one.
      this.refusal = !isHeldBack && this.waiting[0]?.id === id ? errorData(error).message : undefined;
    }
    this.isDelivering = false;
    this.onChange();
    if (!this.isRetryDue && !isHeldBack) return;
    this.isRetryDue = false;
    this.pump();
  }

  private async saveFiles(): Promise<void> {
    const slow = setTimeout(() => {
      this.isSavingSlowly = true;
      this.onChange();
    }, SLOW_SAVE_MS);
    await this.beforeTurn.hold();
    clearTimeout(slow);
    this.isSavingSlowly = false;
  }

  private awaitConfirmation(id: string | undefined): void {
    if (this.confirming?.id === id) return;
    clearTimeout(this.confirming?.timer);
    const expire = async (): Promise<void> => {
      await this.driver()
        ?.findSentMessage?.()
        .catch(() => {});
      if (this.sent?.id === id) this.giveUp('The agent did not confirm it, and its history does not show it.');
    };
    this.confirming = id === undefined ? undefined : { id, timer: setTimeout(expire, CONFIRM_MS) };
  }
}
