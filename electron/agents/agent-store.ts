import { randomUUID } from 'node:crypto';
import { FROM_USER } from '../../shared/contract/address';
import type { Notice } from '../../shared/contract/agents/schemas';
import type { Row, RowBody, TurnFacts } from '../../shared/contract/agents/transcript';
import type { Receipt, Request } from '../../shared/contract/agents/turns';
import { clipped, excerpt } from '../../shared/util/text';
import { noteEvent } from '../providers/notes';
import type { Session } from '../providers/provider';
import { accountKey, type Store } from '../store/store';
import { followRequests, withApproval } from './approvals';
import { answersUser } from './member';
import type { AgentRecord, OutboxEntry } from './record';
import { requeue } from './returns';
import { type AgentState, fold, type Signal } from './status';
import type { AgentChange } from './teamwork';

export type MessageRow = Extract<RowBody, { kind: 'message' }>;
export type Written = Pick<MessageRow, 'text' | 'from' | 'via' | 'attachments'>;

/** A reason to tell the user, and for a request or a dialog, how to see that it still waits. */
export type Cause = Pick<Notice, 'kind' | 'text' | 'failure'> & { stillWaits?: (state: AgentState) => boolean };

export interface Committed {
  rows: Row[];
  causes: Cause[];
  /** In order. An end has the key of its row. */
  turns: ({ type: 'started'; at: number } | { type: 'ended'; at: number; key: string })[];
}

/** A request is part of the agent's record, which is written and published whole. */
const MAX_REQUEST_CHARS = 200_000;

const MAX_RETURNABLE = 20;
const UNKNOWN_END = 'Its turn is over, but Muster could not read how it ended.';

const messageKey = (id: string): string => `message:${id}`;

function withTurn(spent: AgentRecord['spent'], { tokens, costUsd }: TurnFacts = {}): AgentRecord['spent'] {
  if (!tokens && !costUsd) return spent;
  return {
    tokens: (spent?.tokens ?? 0) + (tokens ? tokens.input + tokens.output : 0),
    costUsd: (spent?.costUsd ?? 0) + (costUsd ?? 0) || undefined,
  };
}

function moveEntry(record: AgentRecord, entry: OutboxEntry, { state }: Receipt): void {
  if (state === 'queued') return;
  const sent = { ...entry, isSent: true, sentAt: Date.now(), returnedAs: undefined };
  record.outbox = record.outbox.flatMap((other) => (other !== entry ? other : state === 'sent' ? sent : []));
  if (state === 'sent' && !record.state.turn) record.delivered = undefined;
  if (state === 'delivered') record.delivered = [...(record.delivered ?? []).slice(-MAX_RETURNABLE), entry];
}

/** Writes one agent's record and rows. Each change is one transaction, and is told to others only once it has committed. */
export class AgentStore {
  readonly record: AgentRecord;
  private readonly store: Store;
  private readonly onCommitted: (committed: Committed) => void;
  private readonly observe: (happening: AgentChange) => void;
  private open: Committed | undefined;
  private isClosed = false;

  constructor(
    record: AgentRecord,
    store: Store,
    onCommitted: (committed: Committed) => void,
    observe: (happening: AgentChange) => void,
  ) {
    this.observe = observe;
    this.record = record;
    this.store = store;
    this.onCommitted = onCommitted;
  }

  commit(change: (record: AgentRecord) => void, afterwards?: () => void): void {
    // Work that was under way when the host closed is the next host's to finish.
    if (this.isClosed) return;
    const { db } = this.store;
    db.transaction(() => {
      if (afterwards) db.afterCommit(afterwards);
      if (this.open) return change(this.record);
      const committed: Committed = { rows: [], causes: [], turns: [] };
      this.open = committed;
      try {
        change(this.record);
      } finally {
        this.open = undefined;
      }
      this.store.saveAgent(this.record);
      db.afterCommit(() => this.onCommitted(committed));
    });
  }

  apply(...signals: Signal[]): void {
    this.commit(() => {
      for (const signal of signals) this.applyOne(this.completed(signal), ('at' in signal && signal.at) || Date.now());
    });
  }

  note(text: string): void {
    this.apply(noteEvent(text));
  }

  notify(cause: Cause): void {
    this.commit(() => this.open?.causes.push(cause));
  }

  findRow(key: string): RowBody | undefined {
    return this.isClosed ? undefined : this.store.transcripts.find(this.record.id, key);
  }

  findMessage(id: string): MessageRow | undefined {
    return this.findRow(messageKey(id)) as MessageRow | undefined;
  }

  seqOf(key: string): number | undefined {
    return this.isClosed ? undefined : this.store.transcripts.seqOf(this.record.id, key);
  }

  get hasActiveCall(): boolean {
    return !this.isClosed && this.store.transcripts.activeKeys(this.record.id).length > 0;
  }

  /** Stores a queued message, or its new text. */
  writeQueued(entry: OutboxEntry, message: Written): void {
    this.commit(() => {
      entry.excerpt = excerpt(message.text, 120);
      entry.from = message.from === FROM_USER ? undefined : message.from;
      this.writeMessage(message, { id: entry.id, state: 'queued' });
    });
  }

  writeMessage(message: Written, receipt: Receipt): void {
    this.commit(() => this.writeRow(messageKey(receipt.id), { kind: 'message', ...message, receipt }, Date.now()));
  }

  setReceipt(receipt: Receipt): void {
    this.commit((record) => {
      const message = this.findMessage(receipt.id);
      if (!message) return;
      const entry = record.outbox.find(({ id }) => id === receipt.id);
      if (entry) moveEntry(record, entry, receipt);
      const last = this.store.transcripts.lastSeq(record.id);
      const hasWaited = message.receipt.state === 'queued' && this.seqOf(messageKey(receipt.id)) !== last;
      this.writeRow(messageKey(receipt.id), { ...message, receipt, ...(hasWaited && { after: last }) }, Date.now());
      for (const id of entry?.riders ?? []) this.setReceipt({ ...receipt, id });
      if (entry) this.observe({ type: 'receipt', entry, receipt });
    });
  }

  close(): void {
    this.isClosed = true;
  }

  /** Adds what only the store knows. */
  private completed(signal: Signal): Signal {
    if (signal.type === 'row' && signal.parentKey !== undefined)
      return { ...signal, body: { ...signal.body, parent: this.seqOf(signal.parentKey) } };
    if (signal.type !== 'request') return signal;
    const { summary, detail, command, isGranted } = signal.request;
    const { workspaceId } = this.record;
    const request: Omit<Request, 'at'> = {
      ...signal.request,
      summary: clipped(summary, MAX_REQUEST_CHARS),
      detail: detail ? clipped(detail, MAX_REQUEST_CHARS) : undefined,
      command: command && command.length <= MAX_REQUEST_CHARS ? command : undefined,
      isGranted: isGranted ?? (command && this.store.grants.has({ workspaceId, command }) ? true : undefined),
    };
    return { ...signal, request };
  }

  private dropLive(key: string | undefined): void {
    const { live = [] } = this.record;
    const kept = live.filter((text) => key !== undefined && text.key !== key);
    if (kept.length < live.length) this.record.live = kept.length > 0 ? kept : undefined;
  }

  private applyOne(signal: Signal, at: number): void {
    const { record } = this;
    switch (signal.type) {
      case 'row': {
        if (signal.body.kind !== 'tool' || signal.body.state !== 'active') this.dropLive(signal.key);
        const row = this.writeRow(signal.key, withApproval(this, signal.key, signal.body), at, signal.detail);
        // A row that is read again says nothing new.
        if (!row) return;
        this.observe({ ...signal, isNew: row.rev === 1 });
        break;
      }
      case 'session':
        this.followSession(signal.session);
        break;
      case 'settings':
        record.settings = { ...record.settings, ...signal.settings };
        break;
      case 'applied':
        record.applied = { model: signal.model, effort: signal.effort };
        break;
      case 'live-dropped':
        this.dropLive(signal.key);
        break;
      case 'abilities':
        record.abilities = { ...record.abilities, ...signal.abilities };
        break;
      case 'offers':
        this.store.saveAgentData(record.id, 'offers', {
          ...this.store.agentData(record.id, 'offers'),
          ...signal.offers,
        });
        break;
      case 'limits':
        this.store.saveLimits(accountKey(record.provider, record.settings.account), signal.windows, at);
        break;
      case 'delivered':
        // A late word from a second source must not confirm a message that has been given back since.
        if (!record.outbox.some(({ id, returnedAs }) => id === signal.messageId && returnedAs))
          this.setReceipt({ id: signal.messageId, state: 'delivered' });
        break;
      case 'returned':
        requeue(this, signal);
        break;
      case 'undelivered':
        this.setReceipt({ id: signal.messageId, state: 'failed', reason: signal.reason });
        break;
      case 'attention':
        this.notify({ kind: 'done', text: signal.text });
        break;
    }
    const before = record.state;
    record.state = fold(before, signal, at);
    if (signal.type === 'launching' || signal.type === 'stopped' || signal.type === 'usage') this.observe(signal);
    followRequests(this, signal, before.requests);
    if (!before.turn && record.state.turn) {
      record.approvals = undefined;
      this.open?.turns.push({ type: 'started', at });
      this.observe({ type: 'turn-started' });
    }
    if (before.turn && !record.state.turn) {
      this.closeTurn(signal.type === 'turn-ended' ? signal.key : `turn:${randomUUID()}`, before.turn, before, at);
    }
    if (signal.type === 'stopped') this.unsettleCalls(at);
    this.noticeWaits(signal, before, record.state);
  }

  /** Only inside a commit. */
  writeRow(key: string, body: RowBody, at: number, detail?: string): Row | undefined {
    const row = this.store.transcripts.upsert(this.record.id, key, { at, body, detail });
    if (row) this.open?.rows.push(row);
    return row;
  }

  private followSession(session: Session): void {
    const { id: agentId, sessions, provider, settings } = this.record;
    this.record.wantsFreshSession = undefined;
    this.record.mayUnarchive = undefined;
    if (session.hasHistory) this.record.forkOf = undefined;
    if (session.id !== sessions.at(-1)?.id) this.record.state = { ...this.record.state, context: undefined };
    const known = sessions.find(({ id }) => id === session.id);
    const first = known ?? { provider, account: settings.account, afterSeq: this.store.transcripts.lastSeq(agentId) };
    const followed = { ...first, ...session, hasHistory: session.hasHistory || Boolean(known?.hasHistory) };
    this.record.sessions = [...sessions.filter((other) => other !== known && other.hasHistory), followed];
  }

  private closeTurn(
    key: string,
    { startedAt, facts }: NonNullable<AgentState['turn']>,
    before: AgentState,
    at: number,
  ): void {
    const { state, name, workspaceId, applied, settings, provider } = this.record;
    this.dropLive(undefined);
    if (!state.lastTurn) return;
    const { outcome, failure } = state.lastTurn;
    this.unsettleCalls(at);
    this.writeRow(key, { kind: 'turn', outcome, failure, durationMs: Math.max(0, at - startedAt), ...facts }, at);
    // A turn that was cut short, or ended while no host ran, may have told nothing. Its cost is then unknown.
    if (facts?.tokens?.input || (this.record.sessions.length > 0 && !this.record.mirror))
      this.store.usage.add(
        { agent: name, workspaceId, model: applied.model ?? settings.model ?? provider },
        facts ?? {},
        at,
      );
    this.record.spent = withTurn(this.record.spent, facts);
    this.open?.turns.push({ type: 'ended', at, key });
    const isForUser = answersUser(this.record.member);
    this.observe({ type: 'turn-ended' });
    // A result that went to a teammate leaves the user's unread mark as it was.
    if (outcome === 'completed' && !isForUser)
      this.record.state = { ...this.record.state, unread: before.unread, snoozedUntil: before.snoozedUntil };
    // A question, a plan or a guard has its own notice. The board may have added to the summary.
    if (outcome === 'completed' && isForUser && state.requests.length === 0)
      this.notify({ kind: 'done', text: this.record.state.lastTurn?.summary ?? '' });
    if (outcome === 'unknown') this.notify({ kind: 'failed', text: UNKNOWN_END });
    if (outcome === 'failed' && failure?.kind !== 'guard')
      this.notify({ kind: 'failed', text: failure?.message ?? '', failure });
  }

  private unsettleCalls(at: number): void {
    for (const key of this.store.transcripts.activeKeys(this.record.id)) {
      const body = this.findRow(key);
      if (body?.kind === 'tool') this.writeRow(key, { ...body, state: 'unsettled' }, at);
    }
  }

  private noticeWaits(signal: Signal, before: AgentState, after: AgentState): void {
    for (const { id, title, summary } of after.requests) {
      const stillWaits = ({ requests }: AgentState): boolean =>
        requests.some((request) => request.id === id && !request.isGranted);
      if (!stillWaits(before)) this.notify({ kind: 'request', text: `${title}: ${summary}`, stillWaits });
    }
    if (signal.type === 'dialog' && signal.shouldNotify && after.dialog !== undefined && before.dialog === undefined) {
      this.notify({ kind: 'request', text: after.dialog, stillWaits: ({ dialog }) => dialog !== undefined });
    }
  }
}
