import { randomUUID } from 'node:crypto';
import type { Request } from '../../shared/contract/agents/turns';
import { clipped } from '../../shared/util/text';
import { noteEvent } from '../providers/notes';
import type { Session } from '../providers/provider';
import type { RequestDescription } from '../providers/requests';
import { accountKey } from '../store/limits';
import type { Store } from '../store/store';
import type { PendingNotification } from './agent-events';
import type { AgentStore } from './agent-store';
import { Approvals } from './approvals';
import type { Spending } from './cost/spending';
import type { RequestReview } from './hooks';
import type { OwnSlices } from './own-slices';
import type { Queue } from './queue';
import { type AgentState, reduce, type StatusEvent } from './status';
import type { AgentTranscript } from './transcript';

/** A request is part of the agent's record, which is written whole. */
const MAX_REQUEST_CHARS = 200_000;
const UNKNOWN_END = 'Its turn is over, but Muster could not read how it ended.';

interface RecorderDeps {
  store: AgentStore;
  transcript: AgentTranscript;
  queue: Queue;
  slices: Pick<OwnSlices, 'approvals' | 'offers'>;
  spending: Spending;
  tables: Pick<Store, 'limits'>;
  /** Whether the result of the present turn is for the user, and not only for a teammate. */
  isTurnForUser(): boolean;
  review(request: RequestDescription): RequestReview | undefined;
}

/** Turns what an agent's driver reports into its record, its rows and its notifications. */
export class Recorder {
  private readonly deps: RecorderDeps;
  private readonly approvals: Approvals;

  constructor(deps: RecorderDeps) {
    this.deps = deps;
    this.approvals = new Approvals(deps.store, deps.transcript, deps.slices.approvals);
  }

  /** Commits the events as one. */
  apply(...events: StatusEvent[]): void {
    this.deps.store.commit(() => {
      for (const event of events) this.applyOne(this.complete(event), ('at' in event && event.at) || Date.now());
    });
  }

  note(text: string): void {
    this.apply(noteEvent(text));
  }

  notify(notification: PendingNotification): void {
    this.deps.store.collect('notifications', notification);
  }

  /** Adds what only the database knows. */
  private complete(event: StatusEvent): StatusEvent {
    const { transcript, review } = this.deps;
    if (event.type === 'row' && event.parentKey !== undefined)
      return { ...event, body: { ...event.body, parent: transcript.seqOf(event.parentKey) } };
    if (event.type !== 'request') return event;
    const { summary, detail, command, isGranted } = event.request;
    const request: Omit<Request, 'at'> = {
      ...event.request,
      summary: clipped(summary, MAX_REQUEST_CHARS),
      detail: detail ? clipped(detail, MAX_REQUEST_CHARS) : undefined,
      command: command && command.length <= MAX_REQUEST_CHARS ? command : undefined,
    };
    const reviewed = isGranted === undefined ? review(request) : undefined;
    return { ...event, request: { ...request, ...reviewed, isGranted: reviewed?.allowedBy ? true : isGranted } };
  }

  private applyOne(event: StatusEvent, at: number): void {
    const { store } = this.deps;
    if (event.type !== 'row') this.storeFacts(event, at);
    // A row that is read again says nothing new.
    else if (!this.writeRow(event, at)) return;

    const { record } = store;
    const before = record.state;
    store.set({ state: reduce(before, event, at) });
    if (event.type === 'launching' || event.type === 'stopped') store.emit(event);
    if (event.type === 'usage') this.deps.spending.add(event, at);
    this.approvals.follow(event, before.requests);
    if (!before.turn && record.state.turn) {
      this.approvals.onTurnStarted();
      store.collect('turns', { type: 'started', at });
      store.emit({ type: 'turn-started' });
    }
    if (before.turn && !record.state.turn)
      this.closeTurn(event.type === 'turn-ended' ? event.key : `turn:${randomUUID()}`, before.turn, before, at);
    if (event.type === 'stopped') this.markCallsUnsettled(at);
    this.notifyOfRequests(event, before);
  }

  /** Returns whether the row is new or has changed. */
  private writeRow(event: Extract<StatusEvent, { type: 'row' }>, at: number): boolean {
    const { store, transcript } = this.deps;
    const { key, body, detail } = event;
    if (body.kind !== 'tool' || body.state !== 'active') store.driverState.dropLive(key);
    const row = transcript.writeRow(key, this.approvals.addTo(key, body), at, detail);
    if (row) store.emit({ ...event, isNew: row.rev === 1 });
    return row !== undefined;
  }

  /** Stores what an event says apart from the status. */
  private storeFacts(event: StatusEvent, at: number): void {
    const { store, queue, slices, tables } = this.deps;
    const { record } = store;
    switch (event.type) {
      case 'session':
        return this.followSession(event.session);
      case 'settings': {
        // The sandbox is around the CLI, whatever mode that reports.
        const { mode, options } = record.settings;
        return store.set({
          settings: { ...record.settings, ...event.settings, ...(mode === 'sandbox' && { mode, options }) },
        });
      }
      case 'applied':
        return store.set({ applied: { model: event.model, effort: event.effort } });
      case 'title':
        return store.emit(event);
      case 'live-dropped':
        return store.driverState.dropLive(event.key);
      case 'abilities':
        return store.set({ abilities: { ...record.abilities, ...event.abilities } });
      case 'offers':
        return slices.offers.set(store, { ...slices.offers.get(store), ...event.offers });
      case 'limits':
        return tables.limits.add(accountKey(record.provider, record.settings.account), event.windows, at);
      case 'delivered':
        // A late report from a second source must not confirm a message that has been given back since.
        if (queue.stored.entries.some(({ id, returnedAs }) => id === event.messageId && returnedAs)) return;
        return queue.setReceipt({ id: event.messageId, state: 'delivered' });
      case 'returned':
        return queue.requeue(event);
      case 'undelivered':
        return queue.setReceipt({ id: event.messageId, state: 'failed', reason: event.reason });
      case 'attention':
        return this.notify({ kind: 'done', text: event.text });
    }
  }

  private followSession(session: Session): void {
    const { store, transcript } = this.deps;
    const { sessions, provider, settings, nextSession, state } = store.record;
    const known = sessions.find(({ id }) => id === session.id);
    const first = known ?? { provider, account: settings.account, afterSeq: transcript.lastSeq };
    const followed = { ...first, ...session, hasHistory: session.hasHistory || Boolean(known?.hasHistory) };
    const forkOf = session.hasHistory ? undefined : nextSession?.forkOf;
    store.set({
      nextSession: forkOf && { forkOf },
      state: session.id === sessions.at(-1)?.id ? state : { ...state, context: undefined },
      sessions: [...sessions.filter((other) => other !== known && other.hasHistory), followed],
    });
  }

  private closeTurn(key: string, turn: NonNullable<AgentState['turn']>, before: AgentState, at: number): void {
    const { store, transcript, spending } = this.deps;
    const { record } = store;
    const { state } = record;
    this.markCallsUnsettled(at);
    store.driverState.dropLive();
    if (!state.lastTurn) return;
    const { outcome, failure } = state.lastTurn;
    const facts = { ...turn.facts, ...spending.closeTurn(turn, key, at) };
    transcript.writeRow(
      key,
      { kind: 'turn', outcome, failure, durationMs: Math.max(0, at - turn.startedAt), ...facts },
      at,
    );
    store.collect('turns', { type: 'ended', at, key });
    const isForUser = this.deps.isTurnForUser();
    store.emit({ type: 'turn-ended' });
    // A result that went to a teammate leaves the user's unread mark as it was.
    if (outcome === 'completed' && !isForUser)
      store.set({ state: { ...record.state, unread: before.unread, snoozedUntil: before.snoozedUntil } });
    // A question, a plan or a guard has its own notification. A feature may have added to the summary.
    if (outcome === 'completed' && isForUser && state.requests.length === 0)
      this.notify({ kind: 'done', text: record.state.lastTurn?.summary ?? '', isTurnEnd: true });
    if (outcome === 'unknown') this.notify({ kind: 'failed', text: UNKNOWN_END });
    if (outcome === 'failed' && failure?.kind !== 'guard')
      this.notify({ kind: 'failed', text: failure?.message ?? '', failure });
  }

  /** Each call keeps the output that it has streamed, since no result will bring it. */
  private markCallsUnsettled(at: number): void {
    const { store, transcript } = this.deps;
    for (const key of transcript.activeKeys) {
      const body = transcript.findRow(key);
      if (body?.kind !== 'tool') continue;
      const output = body.hasDetail ? undefined : store.driverState.live.find((text) => text.key === key)?.text;
      transcript.writeRow(key, { ...body, state: 'unsettled' }, at, output);
    }
  }

  private notifyOfRequests(event: StatusEvent, before: AgentState): void {
    const { record } = this.deps.store;
    const { requests, dialog } = record.state;
    for (const { id, title, summary } of requests) {
      const waitsIn = (state: AgentState): boolean => state.requests.some((each) => each.id === id && !each.isGranted);
      if (!waitsIn(before))
        this.notify({ kind: 'request', text: `${title}: ${summary}`, isStillWaiting: () => waitsIn(record.state) });
    }
    if (event.type === 'dialog' && event.shouldNotify && dialog !== undefined && before.dialog === undefined)
      this.notify({ kind: 'request', text: dialog, isStillWaiting: () => record.state.dialog !== undefined });
  }
}
