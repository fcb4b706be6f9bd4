import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { imageType } from '../../../shared/util/files';
import type { MirrorRecord } from '../../agents/record';
import type { Supervisor } from '../../agents/supervisor';
import { linesFrom, watchFile } from '../../platform/file-tail';
import { findProcess } from '../../platform/processes';
import type {
  ReaderContext,
  SessionEvent,
  SessionFacts,
  SessionFiles,
  SessionOwner,
} from '../../providers/session-files';
import { MAX_LINE_BYTES } from '../../providers/session-files';
import type { KeptFiles } from '../../store/kept-files';
import { PAST_ROWS, writePast } from './past';
import { readBackwards } from './session-reader';

/** A provider says that it is idle a moment before its file has the turn's last rows. */
const FILE_LAG_MS = 450;
/** Most calls end sooner than this, and should not make the status flicker. */
const OPEN_CALL_MS = 1000;
/** More than this at once would hold the host up, so only its end is read. */
const CATCH_UP_BYTES = 16_000_000;

/** Follows one session that another process has, from its file and from what that process says of itself. */
export class Mirror {
  private readonly agent: Supervisor;
  private readonly files: SessionFiles;
  private readonly reading: ReaderContext;
  private readonly readLine: (line: string) => SessionEvent[];
  private watching: { path: string; stop(): void } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private doubtTimer: NodeJS.Timeout | undefined;
  private neverAsks = false;

  constructor(agent: Supervisor, files: SessionFiles, kept: KeptFiles) {
    const { id, cwd } = agent.record;
    this.agent = agent;
    this.files = files;
    this.reading = {
      cwd,
      file: this.record.file,
      findRow: (key) => agent.ledger.findRow(key),
      keepImage: (mediaType, base64) =>
        imageType(mediaType.replace('image/', '.')) && kept.keepImage(id, mediaType, base64),
    };
    this.readLine = files.reader(this.reading);
  }

  private get record(): MirrorRecord {
    return this.agent.record.mirror as MirrorRecord;
  }

  /** Takes the present evidence: the process that has the session, if any, and all that is new in the file. */
  follow(owner: SessionOwner | undefined): void {
    const { agent, record } = this;
    const { ledger } = agent;
    const process = owner && findProcess(owner.pid);
    const before = record.owner;
    const isOther = process?.startTime !== before?.startTime || process?.pid !== before?.pid;
    agent.isRecovering = false;
    ledger.commit(() => {
      if (isOther && before) {
        this.read();
        this.end();
      }
      if (!owner || !process) return;
      record.owner = { pid: process.pid, startTime: process.startTime, state: owner.state };
      if (isOther) this.begin(owner);
      else this.read();
      if (owner.state) this.setWaiting(owner.state === 'blocked');
    });
    this.settle();
  }

  dispose(): void {
    clearTimeout(this.doubtTimer);
    this.unwatch();
  }

  private unwatch(): void {
    clearTimeout(this.timer);
    this.watching?.stop();
    this.watching = undefined;
  }

  /** What the file has when a process takes the session is the past. */
  private begin({ state }: SessionOwner): void {
    const { ledger } = this.agent;
    const isFirst = this.record.offset === 0;
    ledger.apply({ type: 'launching' }, { type: 'presence', presence: 'idle' });
    const last = this.guarded(() => (isFirst ? this.skipToEnd() : this.readNew()));
    const isMidTurn = state ? state !== 'idle' && !this.record.isAnswered : last !== undefined && last.kind !== 'turn';
    if (isFirst && isMidTurn) ledger.apply({ type: 'turn-started' });
  }

  private setWaiting(isWaiting: boolean): void {
    const { dialog, turn } = this.agent.record.state;
    const text = isWaiting ? 'Waits for you in its own terminal' : undefined;
    if (isWaiting !== (dialog !== undefined))
      this.agent.ledger.apply({ type: 'dialog', text, shouldNotify: turn !== undefined });
  }

  /** For a provider whose process does not say when it waits. */
  private followCall({ openCall, neverAsks = this.neverAsks }: SessionFacts): void {
    this.neverAsks = neverAsks;
    if (openCall === undefined) return;
    clearTimeout(this.doubtTimer);
    this.setWaiting(openCall === 'question');
    if (openCall !== 'tool' || neverAsks) this.record.mayWait = undefined;
    else if (this.record.owner) {
      const doubt = (): void => this.agent.ledger.commit(() => Object.assign(this.record, { mayWait: true }));
      this.doubtTimer = setTimeout(doubt, OPEN_CALL_MS);
    }
  }

  private end(): void {
    const { ledger } = this.agent;
    this.followCall({ openCall: 'none' });
    this.closeTurn();
    for (const id of this.record.sent.splice(0))
      ledger.setReceipt({
        id,
        state: 'uncertain',
        reason: 'Its process ended before the session showed this message.',
      });
    ledger.apply({ type: 'stopped', canResume: false });
    this.record.owner = undefined;
  }

  private closeTurn(): void {
    const outcome = this.record.isAnswered ? 'completed' : 'interrupted';
    this.agent.ledger.apply({ type: 'turn-ended', key: `turn:${randomUUID()}`, outcome });
  }

  /** Watches while there is a writer, and ends a turn that the file leaves open while the process says that it is idle. */
  private settle(): void {
    const { record, agent } = this;
    const path = record.owner && record.file.path;
    if (path !== this.watching?.path) {
      this.unwatch();
      const onChange = (): void => {
        agent.ledger.commit(() => this.read());
        this.settle();
      };
      this.watching =
        path === undefined ? undefined : { path, stop: this.guarded(() => watchFile(path, onChange)) ?? (() => {}) };
    }
    clearTimeout(this.timer);
    if (record.owner?.state === 'idle' && agent.record.state.turn && !record.stale)
      this.timer = setTimeout(() => this.closeTurn(), FILE_LAG_MS);
  }

  private guarded<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (!syscall) throw error;
      this.record.stale =
        code === 'ENOENT' ? "the session's file is gone" : `the session's file cannot be read (${code})`;
      return undefined;
    }
  }

  private read(): void {
    this.guarded(() => this.readNew());
    // An archived session has moved.
    const moved = this.record.stale && this.files.find(this.record.root, this.record.file.id);
    if (!moved || moved.path === this.record.file.path) return;
    this.record.file = moved;
    this.guarded(() => this.readNew());
  }

  private readNew(): undefined {
    const { record } = this;
    const { size } = statSync(record.file.path);
    if (size < record.offset) {
      record.stale = "the session's file was cut short";
      return;
    }
    if (size - record.offset > CATCH_UP_BYTES) this.skipToEnd();
    for (const { text, end } of linesFrom(record.file.path, record.offset, MAX_LINE_BYTES)) {
      record.offset = end;
      for (const told of this.readLine(text ?? '')) this.take(told);
    }
    record.stale = undefined;
  }

  /** Returns the last row that says anything of the turn. */
  private skipToEnd(): { kind: string } | undefined {
    const { record, agent } = this;
    const past = readBackwards(
      { ...this.reading, files: this.files, file: record.file },
      statSync(record.file.path).size,
      PAST_ROWS,
    );
    writePast(agent.ledger, past, true);
    Object.assign(record, { offset: past.before, isAnswered: past.facts.isAnswered });
    agent.ledger.apply({ type: 'applied', model: past.facts.model });
    this.followCall(past.facts);
    return past.rows.findLast(({ row }) => row.kind !== 'note')?.row;
  }

  private take(told: SessionEvent): void {
    const { record, agent } = this;
    const { ledger } = agent;
    if (told.type === 'facts') {
      const { model, isAnswered = record.isAnswered } = told.facts;
      record.isAnswered = isAnswered;
      this.followCall(told.facts);
      if (model) ledger.apply({ type: 'applied', model });
      // A subagent's report starts a turn with no prompt.
      if (told.facts.isAnswered === false) ledger.apply({ type: 'turn-started', at: told.at });
      return;
    }
    if (told.type === 'turn-started') record.isAnswered = false;
    const text = told.type === 'row' && told.body.kind === 'message' ? told.body.text.trim() : undefined;
    const own = record.sent.find((id) => ledger.findMessage(id)?.text.trim() === text);
    record.sent = record.sent.filter((id) => id !== own);
    ledger.apply(own ? { type: 'delivered', messageId: own } : told);
  }
}
