import type { Failure, Outcome } from '../../../shared/contract/agents/turns';
import { markSessionHasHistory, saveLiveText } from '../kit/events';
import { failureOf } from '../kit/failures';
import { noteEvent } from '../notes';
import type { Message } from '../provider';
import { emitAsyncRequest, onUserMessage } from './async-requests';
import type { Connection } from './connection';
import { classifyFailure, rowOf } from './items';
import type { Context } from './memory';
import { clientIdOf, commandIn, messageIdOf } from './messages';
import { type Item, type Turn, turnsPageSchema } from './protocol';
import { addRefusedCalls } from './refused-calls';
import { isStored } from './session-tail';
import { ThreadUsage } from './usage';

const PAGE_TURNS = 20;
/** The most turns that are imported from a thread's history. */
const MAX_PAST_TURNS = 200;

/** Turns a thread's turns and items into events, in the same way whether they arrive live or are read back. */
export class Turns {
  private readonly context: Context;
  /** The subagents' threads that are working. The agent's turn does not end until they stop. */
  readonly busyChildren = new Set<string>();
  /** By a subagent's thread, the key of the call that started it. */
  private readonly parents = new Map<string, string>();
  private readonly usage: ThreadUsage;
  private lastCall: string | undefined;
  private waitingForChildren: { threadId: string; turn: Turn } | undefined;

  constructor(context: Context) {
    this.context = context;
    this.usage = new ThreadUsage(context);
  }

  /** The turns after the last finished one, oldest first. */
  async readNewTurns(connection: Connection, threadId: string): Promise<Turn[]> {
    const finished = this.context.memory.finishedTurns[threadId];
    const newestFirst: Turn[] = [];
    let cursor: string | undefined;
    do {
      const params = { threadId, cursor, limit: cursor ? PAGE_TURNS : 2, itemsView: 'full' };
      const page = turnsPageSchema.parse(await connection.call('thread/turns/list', params));
      const known = page.data.findIndex(({ id }) => id === finished);
      newestFirst.push(...(known < 0 ? page.data : page.data.slice(0, known)));
      cursor = known < 0 ? page.nextCursor : undefined;
    } while (cursor && newestFirst.length < MAX_PAST_TURNS);
    if (cursor) this.note('Earlier history of this session is not shown here.');
    return newestFirst.reverse();
  }

  /** Replays a stored turn. One that `isPast` ran before this agent had the thread, so it only adds rows. */
  replay(threadId: string, turn: Turn, isPast: boolean): void {
    const isOver = turn.status !== 'inProgress';
    if (!isPast || !isOver) this.started(turn);
    for (const item of turn.items) {
      // A call that never finished was marked when its turn closed, and stays so.
      const isClosed = isOver && item.status === 'inProgress' && this.context.findRow(item.id) !== undefined;
      if (!isClosed) this.item(item, item.status !== 'inProgress');
    }
    if (isOver) this.ended(threadId, turn, isPast);
  }

  started({ id, startedAt }: Turn): void {
    const { sent } = this.context;
    if (this.isClosed(id)) return;
    this.closeWaiting();
    this.context.memory.openTurn = id;
    // The server reports whole seconds, which would add up to a second to a turn that has only just begun.
    const isFresh = startedAt === undefined || Date.now() - startedAt * 1000 < 2000;
    this.context.emit({ type: 'turn-started', at: isFresh ? undefined : startedAt * 1000 });
    if (sent && commandIn(sent)) {
      // A command has no item that names it.
      this.context.memory.commandTurn = id;
      this.context.emit({ type: 'delivered', messageId: sent.id });
    }
    markSessionHasHistory(this.context);
  }

  item(item: Item, isComplete: boolean): void {
    const { context } = this;
    const messageId = messageIdOf(item.clientId);
    // The turn has continued with another message.
    if (item.type === 'userMessage' || item.type === 'agentMessage') context.memory.refusal = undefined;
    if (messageId !== undefined && context.hasMessage(messageId)) return context.emit({ type: 'delivered', messageId });
    const { openTurn, commandTurn } = context.memory;
    // A review repeats its instructions as a message.
    if (item.type === 'userMessage' && openTurn !== undefined && openTurn === commandTurn) return;
    const isNew = context.isTurnOpen && context.findRow(item.id) === undefined;
    this.write(item, isComplete);
    if (isNew && isComplete) emitAsyncRequest(context, item);
    if (isNew && item.type === 'userMessage') onUserMessage(context, item);
  }

  childItem(threadId: string, item: Item, isComplete: boolean): void {
    // A subagent's first items can come before its call has said which thread it started.
    const parentKey = this.parents.get(threadId) ?? this.lastCall;
    if (parentKey !== undefined && item.type !== 'userMessage') this.write(item, isComplete, parentKey);
  }

  /** The turn that Codex has yet to end. */
  get running(): string | undefined {
    return this.waitingForChildren ? undefined : this.context.memory.openTurn;
  }

  /** The server has taken the message for this turn, which may have ended while the reply was on its way. */
  messageAccepted(messageId: string, turnId: string): void {
    this.context.memory.sentTo = { messageId, turnId };
    const row = this.context.findRow(`turn:${turnId}`);
    if (row?.kind === 'turn') this.settleSent(turnId, row.outcome, row.failure);
  }

  /** The user's hook has kept a prompt from the model. Codex calls such a turn completed, and stores nothing of it. */
  promptRefused(reason: string): void {
    const { sent } = this.context;
    this.context.memory.refusal = reason;
    if (sent) this.context.emit({ type: 'undelivered', messageId: sent.id, reason });
  }

  /** Counts the requests so far. A subagent may go on after an interrupt, and then adds to the last turn. */
  countTokens(): void {
    const { openTurn, usage, finishedTurns } = this.context.memory;
    const turnId = openTurn ?? (usage && finishedTurns[this.context.session?.id ?? '']);
    if (turnId) this.usage.count(turnId);
  }

  /** The server is gone in the middle of a turn. */
  serverEnded(): void {
    const { context } = this;
    const { session } = context;
    const { openTurn } = context.memory;
    if (!session || !openTurn || !context.isTurnOpen) return;
    saveLiveText(context);
    this.usage.countEndedTurn(openTurn);
    const sent = this.unconfirmedIn(openTurn);
    if (!sent?.isSteer) return;
    const messageId = sent.id;
    context.emit(
      isStored(session, clientIdOf(sent)) ? { type: 'delivered', messageId } : { type: 'returned', messageId },
    );
  }

  ended(threadId: string, turn: Turn, isPast = false): void {
    if (turn.status === 'inProgress') return;
    if (turn.status === 'completed' && this.busyChildren.size > 0 && !isPast) {
      this.waitingForChildren = { threadId, turn };
      this.context.emit({ type: 'activity', text: 'Waiting for subagents' });
    } else {
      this.close(threadId, turn, isPast);
    }
  }

  childChanged(threadId: string, isBusy: boolean): void {
    const { openTurn } = this.context.memory;
    if (isBusy && openTurn) this.usage.addSubagent(threadId, openTurn);
    if (isBusy) this.busyChildren.add(threadId);
    else this.busyChildren.delete(threadId);
    if (this.busyChildren.size === 0) this.closeWaiting();
  }

  /** A turn that ended with the last runtime has its closing row already. */
  forgetOpenTurn(): void {
    const { memory } = this.context;
    const threadId = this.context.session?.id;
    if (threadId && memory.openTurn) memory.finishedTurns[threadId] = memory.openTurn;
    memory.openTurn = undefined;
    memory.refusal = undefined;
  }

  note(text: string): void {
    this.context.emit(noteEvent(text));
  }

  private write(item: Item, isComplete: boolean, parentKey?: string): void {
    const row = rowOf(item, isComplete, this.context);
    if (row?.body.kind === 'tool' && row.body.tool === 'agent') {
      this.lastCall = item.id;
      for (const child of item.agentThreadId ? [item.agentThreadId] : item.receiverThreadIds)
        this.parents.set(child, item.id);
    }
    // A start that arrived during a catch-up may be older than what the catch-up read.
    if (!row || (!isComplete && this.context.findRow(item.id) !== undefined)) return;
    this.context.emit({ type: 'row', key: item.id, ...row, parentKey, at: item.startedAtMs });
  }

  private unconfirmedIn(turnId: string): Message | undefined {
    const { sent } = this.context;
    const { sentTo } = this.context.memory;
    return sentTo?.turnId === turnId && sentTo.messageId === sent?.id ? sent : undefined;
  }

  /** A turn that is cut short drops the message that it had not read yet. */
  private settleSent(turnId: string, outcome: Outcome, failure: Failure | undefined): void {
    const messageId = this.unconfirmedIn(turnId)?.id;
    if (messageId === undefined) return;
    if (outcome === 'interrupted') this.context.emit({ type: 'returned', messageId });
    else if (failure) this.context.emit({ type: 'undelivered', messageId, reason: failure.message });
  }

  private isClosed(turnId: string): boolean {
    return this.context.findRow(`turn:${turnId}`) !== undefined;
  }

  private closeWaiting(): void {
    const waiting = this.waitingForChildren;
    this.waitingForChildren = undefined;
    if (waiting) this.close(waiting.threadId, waiting.turn, false);
  }

  private close(threadId: string, { id, status, error, startedAt, durationMs }: Turn, isPast: boolean): void {
    const { memory } = this.context;
    if (status === 'inProgress' || this.isClosed(id)) return;
    const endedAt = startedAt === undefined ? Date.now() : startedAt * 1000 + (durationMs ?? 0);
    // `startedAt` is rounded down to a second. An end that is dated too early could count as one that the user has seen.
    const at = Date.now() - endedAt < 2000 ? Date.now() : endedAt + 1000;
    const refusal = status === 'completed' && memory.refusal ? failureOf('other', memory.refusal, at) : undefined;
    const failure = status === 'failed' ? classifyFailure(error, at) : refusal;
    const outcome = failure ? 'failed' : status;
    const key = `turn:${id}`;
    memory.finishedTurns[threadId] = id;
    memory.openTurn = undefined;
    memory.refusal = undefined;
    this.lastCall = undefined;
    const forkPoint = { sessionId: threadId, id };
    saveLiveText(this.context);
    if (!isPast) addRefusedCalls(this.context);
    if (isPast) this.usage.skipPast();
    else this.usage.countEndedTurn(id);
    this.settleSent(id, outcome, failure);
    if (isPast)
      this.context.emit({ type: 'row', key, at, body: { kind: 'turn', outcome, failure, durationMs, forkPoint } });
    else this.context.emit({ type: 'usage', forkPoint }, { type: 'turn-ended', key, outcome, failure, at });
  }
}
