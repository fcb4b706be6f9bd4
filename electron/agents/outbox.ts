import { randomUUID } from 'node:crypto';
import type { Status } from '../../shared/contract/agents/constants';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { Receipt } from '../../shared/contract/agents/turns';
import { errorData, MusterError } from '../../shared/contract/errors';
import { setDeadline, type Workers } from '../platform/deadline';
import type { Driver, Message } from '../providers/provider';
import type { AgentStore } from './agent-store';
import type { Briefing } from './briefing';
import { asPrompt } from './labels';
import type { OutboxEntry, ReplyRouting } from './outbox-entry';
import { type Queue, summaryOf } from './queue';
import { statusOf } from './status';
import type { AgentTranscript, MessageContent, MessageRow } from './transcript';

const MAX_QUEUED = 200;
/** How long a provider has, outside a turn, to confirm a message before its history is searched. */
export const CONFIRM_MS = 20_000;
/** Saving the files for a turn is shown as a reason to wait once it has taken this long. */
const SLOW_SAVE_MS = 1000;

const WAITS_FOR: Partial<Record<Status, string>> = {
  starting: 'Waiting for the agent to start',
  working: 'Waiting for the work in progress to end',
  blocked: 'Waiting for your answer to the agent',
  asleep: 'Waiting for the agent to resume',
  exited: 'Waiting for the agent to be started again',
};

export interface Outgoing extends MessageContent {
  id?: string;
  routing?: ReplyRouting;
  /** Both go ahead of the queue. */
  place?: 'first' | 'steer';
}

interface OutboxDeps {
  store: AgentStore;
  transcript: AgentTranscript;
  queue: Queue;
  briefing: Briefing;
  /** The driver that can take a message now. */
  driver(): Driver | undefined;
  workers: Workers;
  /** The reason that it shows has changed. */
  onChange(): void;
  /** Why a feature keeps this message back. */
  messageBlockedReason(entry: OutboxEntry): string | undefined;
  /** Why no turn may start now. */
  turnBlockedReason(): string | undefined;
  showAttachments(paths: string[]): Promise<string[]> | undefined;
  beforeTurn(): Promise<void>;
}

/** Hands one agent its messages, one at a time, and never one twice. */
export class Outbox {
  private readonly deps: OutboxDeps;
  /** Why the driver last refused the oldest message. */
  private refusal: string | undefined;
  private isSavingSlowly = false;
  private isDelivering = false;
  private isRetryDue = false;
  private confirming: { id: string; cancel(): void } | undefined;

  constructor(deps: OutboxDeps) {
    this.deps = deps;
  }

  /** Messages that are queued or sent, oldest first. */
  get entries(): readonly OutboxEntry[] {
    return this.deps.queue.stored.entries;
  }

  get isPaused(): boolean {
    return this.deps.queue.stored.isPaused;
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

  get isFull(): boolean {
    return this.queued >= MAX_QUEUED;
  }

  /** Why the oldest queued message has not gone yet. */
  get reason(): string | undefined {
    const [next] = this.waiting;
    const isBehind = this.entries[0]?.isSent;
    const own = this.isSavingSlowly ? 'Saving its files, so that the turn can be undone' : this.refusal;
    return (
      next && (this.blockedReason(next) ?? (isBehind ? 'Waiting for the agent to take the message before it' : own))
    );
  }

  /** The message that was handed over and is not confirmed yet. */
  get sent(): Message | undefined {
    const [oldest] = this.entries;
    return oldest?.isSent ? this.message(oldest) : undefined;
  }

  /** A message is on its way, with nothing known to block it. */
  get isMoving(): boolean {
    const [oldest] = this.entries;
    return oldest !== undefined && (oldest.isSent || this.reason === undefined);
  }

  /** The user's next message would go if the agent were awake. */
  get needsWaking(): boolean {
    const [next] = this.entries;
    if (!next || next.routing || this.blockedReason(next) !== WAITS_FOR.asleep) return false;
    return this.deps.turnBlockedReason() === undefined;
  }

  receipt(id: string): Receipt | undefined {
    const receipt = this.deps.transcript.findMessage(id)?.receipt;
    return receipt?.state === 'queued' ? { ...receipt, reason: this.reason } : receipt;
  }

  setReceipt(receipt: Receipt): void {
    this.deps.queue.setReceipt(receipt);
  }

  /** An answer or a note is never refused, since nobody could be told of that. */
  add({ id = randomUUID(), place, routing, ...message }: Outgoing): Receipt {
    const { store, queue, transcript, messageBlockedReason } = this.deps;
    if (this.isFull && !message.via)
      throw new MusterError('invalid', `${store.record.name} already has ${MAX_QUEUED} messages queued.`);
    store.commit(() => {
      if (!routing || this.queued === 0) queue.set({ isPaused: false });
      const entry = { id, isSent: false, ...(place === 'steer' && { isSteer: true }), routing, ...summaryOf(message) };
      // The user does not wait behind agents, nor behind what Pause all holds.
      const isPaused = (other: OutboxEntry): boolean => messageBlockedReason(other) !== messageBlockedReason(entry);
      const staysAhead = (other: OutboxEntry): boolean =>
        !place && (routing !== undefined || !(other.routing || isPaused(other)));
      const ahead = this.entries.findLastIndex((other) => other.isSent || other.isSteer || staysAhead(other));
      queue.set({ entries: this.entries.toSpliced(ahead + 1, 0, entry) });
      transcript.writeMessage(message, { id, state: 'queued' });
    });
    return { id, state: 'queued', reason: this.reason };
  }

  read(id: string): MessageRow & { edit?: string } {
    const { edit } = this.findWaiting(id);
    return { ...(this.deps.transcript.findMessage(id) as MessageRow), edit };
  }

  /** With an `edit`, the message waits until that is saved or cancelled. */
  hold(id: string, edit: string | undefined): void {
    this.deps.queue.changeEntry(this.findWaiting(id).id, { edit });
  }

  edit(id: string, text: string): void {
    const { store, queue, transcript } = this.deps;
    const { from, via, attachments } = this.read(id);
    const message = { text, from, via, attachments };
    store.commit(() => {
      queue.changeEntry(id, { edit: undefined, ...summaryOf(message) });
      transcript.writeMessage(message, { id, state: 'queued' });
    });
  }

  /** For a feature that adds to the label of a queued message. */
  changeVia(id: string, via: MessageRow['via']): void {
    const { text, from, attachments } = this.read(id);
    this.deps.transcript.writeMessage({ text, from, via, attachments }, { id, state: 'queued' });
  }

  /** For a feature that changes where a reply goes, or that pauses a message. */
  changeEntry(id: string, fields: Pick<OutboxEntry, 'routing' | 'isPaused'>): void {
    this.deps.queue.changeEntry(id, fields);
  }

  move(id: string, to: number): void {
    const entry = this.findWaiting(id);
    const others = this.waiting.filter((other) => other !== entry);
    this.deps.queue.set({
      entries: [...this.entries.filter(({ isSent }) => isSent), ...others.toSpliced(to, 0, entry)],
    });
  }

  /** Without an `id`, all that are queued. */
  drop(id?: string): void {
    const { store, queue } = this.deps;
    const dropped = id === undefined ? this.waiting : [this.findWaiting(id)];
    store.commit(() => {
      for (const entry of dropped) queue.setReceipt({ id: entry.id, state: 'dropped' });
      if (this.queued === 0) queue.set({ isPaused: false });
    });
  }

  setPaused(isPaused: boolean): void {
    this.deps.store.step(() => this.deps.queue.set({ isPaused: isPaused && this.queued > 0 }));
  }

  /** The sent message will not be confirmed. It may have arrived, so it is not sent again. */
  markUncertain(reason: string): void {
    const { sent } = this;
    if (sent) this.setReceipt({ id: sent.id, state: 'uncertain', reason });
  }

  /** Delivers the next message if it can. Called on every change of the agent. */
  process(): void {
    const [oldest] = this.entries;
    const driver = this.deps.driver();
    // A running turn may take a message only when its present step is done.
    this.awaitConfirmation(driver && oldest?.isSent && !this.deps.store.record.state.turn ? oldest.id : undefined);
    if (!driver || !oldest || oldest.isSent || this.blockedReason(oldest)) return;
    if (this.isDelivering) this.isRetryDue = true;
    else void this.deliver(driver, oldest);
  }

  dispose(): void {
    this.awaitConfirmation(undefined);
  }

  private get waiting(): OutboxEntry[] {
    return this.entries.filter(({ isSent }) => !isSent);
  }

  private findWaiting(id: string): OutboxEntry {
    const entry = this.waiting.find((candidate) => candidate.id === id);
    if (!entry) throw new MusterError('not-found', 'That message is no longer in the queue.');
    return entry;
  }

  private blockedReason(entry: OutboxEntry): string | undefined {
    const { isSteer, routing } = entry;
    const { state, pending } = this.deps.store.record;
    if (entry.edit !== undefined) return 'Waiting for you to save or cancel your edit';
    if (this.isPaused) return 'Paused until you resume the agent or send another message';
    const byFeature = this.deps.messageBlockedReason(entry);
    if (byFeature) return byFeature;
    // A message answers a request that the provider does not wait for, and only the user may do that.
    const status = statusOf({ ...state, requests: state.requests.filter(({ isAside }) => routing || !isAside) });
    if (isSteer && status === 'working') return undefined;
    return (
      WAITS_FOR[status] ??
      (pending ? 'Waiting for the agent to restart with your change' : this.deps.turnBlockedReason())
    );
  }

  private message({ id, isSteer = false, attempt = 0, routing }: OutboxEntry): Message | undefined {
    const row = this.deps.transcript.findMessage(id);
    if (!row) return undefined;
    return { id, text: asPrompt(row, routing), attachments: row.attachments ?? [], isSteer, attempt };
  }

  private async deliver(driver: Driver, entry: OutboxEntry): Promise<void> {
    const { store, queue, briefing } = this.deps;
    const message = this.message(entry);
    if (!message) return;
    const { id } = entry;
    let isHeldBack = false;
    this.isDelivering = true;
    // While the files are saved or the driver gets ready, the message may be moved, edited or paused.
    const requireStillDue = (): void => {
      const [oldest] = this.entries;
      const isSame = oldest?.id === id && this.message(oldest)?.text === message.text;
      isHeldBack = !isSame || this.blockedReason(oldest) !== undefined || this.deps.driver() !== driver;
      if (isHeldBack) throw new MusterError('not-running', 'The message was held back.');
    };
    try {
      if (!store.record.state.turn) await this.saveFiles();
      const attachments = message.attachments.length > 0 ? await this.showAttachments(message) : [];
      requireStillDue();
      // A command would take a note for its argument.
      const note = driver.holdsTurns || /^\s*[/!]/.test(message.text) ? undefined : briefing.next();
      this.refusal = await driver.deliver(
        { ...message, attachments, text: note ? `${message.text}\n\n${note.text}` : message.text },
        () => {
          requireStillDue();
          this.refusal = undefined;
          store.commit(() => {
            queue.changeEntry(id, { attachedPostIds: note?.markDelivered('sent') });
            queue.setReceipt({ id, state: 'sent' });
          });
        },
      );
    } catch (error) {
      // A message that was sent is settled by its confirmation, or by the lack of one.
      this.refusal = !isHeldBack && this.waiting[0]?.id === id ? errorData(error).message : undefined;
    }
    this.isDelivering = false;
    this.deps.onChange();
    if (!this.isRetryDue && !isHeldBack) return;
    this.isRetryDue = false;
    this.process();
  }

  /** The row gets the paths that the agent is given, by which its driver finds the message again. */
  private async showAttachments({ id, attachments }: Message): Promise<string[]> {
    const { store, transcript } = this.deps;
    const isWaiting = (): boolean => this.waiting.some((entry) => entry.id === id);
    const shown = await this.deps.showAttachments(attachments)?.catch((error: unknown) => {
      if (isWaiting()) this.setReceipt({ id, state: 'failed', reason: errorData(error).message });
      throw error;
    });
    if (shown && isWaiting()) {
      const { text, from, via } = this.read(id);
      store.commit(() => transcript.writeMessage({ text, from, via, attachments: shown }, { id, state: 'queued' }));
    }
    return shown ?? attachments;
  }

  private async saveFiles(): Promise<void> {
    const slow = setTimeout(() => {
      this.isSavingSlowly = true;
      this.deps.onChange();
    }, SLOW_SAVE_MS);
    await this.deps.beforeTurn();
    clearTimeout(slow);
    this.isSavingSlowly = false;
  }

  private awaitConfirmation(id: string | undefined): void {
    if (this.confirming?.id === id) return;
    this.confirming?.cancel();
    const expire = async (): Promise<void> => {
      await this.deps
        .driver()
        ?.findSentMessage?.()
        .catch(() => {});
      if (this.sent?.id === id) this.markUncertain('The agent did not confirm it, and its history does not show it.');
    };
    this.confirming = id === undefined ? undefined : { id, cancel: setDeadline(this.deps.workers, CONFIRM_MS, expire) };
  }
}
