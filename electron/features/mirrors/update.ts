import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import type { Row } from '../../../shared/contract/agents/transcript';
import type { AgentHandle } from '../../agents/handle';
import { linesFrom } from '../../platform/file-tail';
import type { ProcessIdentity } from '../../platform/process-identity';
import { MAX_LINE_BYTES, type SessionEvent, type SessionFacts, type SessionOwner } from '../../providers/session-files';
import { IMPORTED_ROWS, importRows } from '../history/import-rows';
import { type OpenedSession, readBackwards } from '../history/session-reader';
import type { MirrorState } from './state';

/** Reading more than this at once would block the host, so only the end of the file is read. */
const MAX_CATCH_UP_BYTES = 16_000_000;

export interface MirroredSession extends Omit<OpenedSession, 'file'> {
  agent: AgentHandle;
  readLine(line: string): SessionEvent[];
}

/**
 * One commit of a mirror: it reads what is new in the session's file, and reports that as the agent's events. It works
 * on its own copy of the slice, which the follower stores once, however many lines there were.
 */
export class MirrorUpdate {
  readonly state: MirrorState;
  /** The session's policy is never to ask for an approval. */
  neverAsks: boolean;
  /** Whether the last tool call that was read may be waiting for an approval. Unset if no call opened or closed. */
  mayCallWait: boolean | undefined;
  private readonly session: MirroredSession;
  private readonly agent: AgentHandle;

  constructor(session: MirroredSession, state: MirrorState, neverAsks: boolean) {
    this.session = session;
    this.agent = session.agent;
    this.state = { ...state };
    this.neverAsks = neverAsks;
  }

  /** `owner` is the process that has the session now, if any. */
  followOwner(owner: (ProcessIdentity & Pick<SessionOwner, 'state'>) | undefined): void {
    const before = this.state.owner;
    const isOtherProcess = owner?.startTime !== before?.startTime || owner?.pid !== before?.pid;
    if (isOtherProcess && before) {
      this.read();
      this.onProcessEnded();
    }
    if (!owner) return;
    this.state.owner = owner;
    if (isOtherProcess) this.onProcessStarted(owner.state);
    else this.read();
    if (owner.state) this.setWaiting(owner.state === 'blocked');
  }

  read(): void {
    const { state } = this;
    this.orMarkStale(() => this.readNewLines());
    // Archiving a session moves its file.
    const moved = state.stale && this.session.files.find(state.root, state.file.id);
    if (!moved || moved.path === state.file.path) return;
    state.file = moved;
    this.orMarkStale(() => this.readNewLines());
  }

  endTurn(): void {
    const outcome = this.state.isAnswered ? 'completed' : 'interrupted';
    this.agent.report({ type: 'turn-ended', key: `turn:${randomUUID()}`, outcome });
  }

  /** Throws any error that is not the file system's. */
  markStale(error: unknown): void {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    this.state.stale = code === 'ENOENT' ? "the session's file is gone" : `the session's file cannot be read (${code})`;
  }

  private orMarkStale<Result>(read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      this.markStale(error);
      return undefined;
    }
  }

  /** What the file has when its first process is seen is imported, and causes no notifications. */
  private onProcessStarted(processState: SessionOwner['state']): void {
    const isFirst = this.state.offset === 0;
    this.agent.report({ type: 'launching' }, { type: 'presence', presence: 'idle' });
    if (!isFirst) return this.orMarkStale(() => this.readNewLines());
    const last = this.orMarkStale(() => this.skipToEnd());
    const isMidTurn = processState
      ? processState !== 'idle' && !this.state.isAnswered
      : last !== undefined && last.kind !== 'turn';
    if (isMidTurn) this.agent.report({ type: 'turn-started' });
  }

  private onProcessEnded(): void {
    const { agent, state } = this;
    this.followCall({ openCall: 'none' });
    this.endTurn();
    const reason = 'Its process ended before the session showed this message.';
    for (const id of state.sent) agent.outbox.setReceipt({ id, state: 'uncertain', reason });
    agent.report({ type: 'stopped', canResume: false });
    state.sent = [];
    state.owner = undefined;
  }

  private setWaiting(isWaiting: boolean): void {
    const { dialog, turn } = this.agent.record.state;
    const text = isWaiting ? 'Waiting for you in its own terminal' : undefined;
    if (isWaiting !== (dialog !== undefined))
      this.agent.report({ type: 'dialog', text, shouldNotify: turn !== undefined });
  }

  /** For a provider whose process does not say when it waits. */
  private followCall({ openCall, neverAsks = this.neverAsks }: SessionFacts): void {
    this.neverAsks = neverAsks;
    if (openCall === undefined) return;
    this.setWaiting(openCall === 'question');
    this.mayCallWait = openCall === 'tool' && !neverAsks;
    if (!this.mayCallWait) this.state.mayWait = undefined;
  }

  private readNewLines(): void {
    const { state } = this;
    const { size } = statSync(state.file.path);
    if (size < state.offset) {
      state.stale = "the session's file was truncated";
      return;
    }
    if (size - state.offset > MAX_CATCH_UP_BYTES) this.skipToEnd();
    for (const { text, end } of linesFrom(state.file.path, state.offset, MAX_LINE_BYTES)) {
      state.offset = end;
      for (const event of this.session.readLine(text ?? '')) this.onEvent(event);
    }
    state.stale = undefined;
  }

  /** Imports the file's last rows. Returns the last one that is not a note. */
  private skipToEnd(): Row | undefined {
    const { agent, state } = this;
    const range = readBackwards({ ...this.session, file: state.file }, statSync(state.file.path).size, IMPORTED_ROWS);
    importRows(agent, range, { isLive: true });
    state.offset = range.before;
    state.isAnswered = range.facts.isAnswered;
    agent.report({ type: 'applied', model: range.facts.model });
    this.followCall(range.facts);
    return range.rows.findLast(({ row }) => row.kind !== 'note')?.row;
  }

  private onEvent(event: SessionEvent): void {
    const { agent, state } = this;
    if (event.type === 'facts') {
      const { model, isAnswered } = event.facts;
      state.isAnswered = isAnswered ?? state.isAnswered;
      this.followCall(event.facts);
      if (model && model !== agent.record.applied.model) agent.report({ type: 'applied', model });
      // A subagent's report starts a turn with no prompt.
      if (isAnswered === false) agent.report({ type: 'turn-started', at: event.at });
      return;
    }
    if (event.type === 'turn-started') state.isAnswered = false;
    const text = event.type === 'row' && event.body.kind === 'message' ? event.body.text.trim() : undefined;
    const sentId = state.sent.find((id) => agent.transcript.findMessage(id)?.text.trim() === text);
    if (!sentId) return agent.report(event);
    state.sent = state.sent.filter((id) => id !== sentId);
    agent.report({ type: 'delivered', messageId: sentId });
  }
}
