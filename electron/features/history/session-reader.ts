import type { Row, RowBody } from '../../../shared/contract/agents/transcript';
import { omitUndefined } from '../../../shared/util/objects';
import { linesFrom } from '../../platform/file-tail';
import type {
  ReaderContext,
  SessionEvent,
  SessionFacts,
  SessionFile,
  SessionFiles,
} from '../../providers/session-files';
import { MAX_LINE_BYTES } from '../../providers/session-files';

/** A line has at most this many rows, and any line that has one is longer than this in bytes. */
const ROWS_PER_LINE = 32;
const FIRST_READ_BYTES = 256_000;
const MAX_READ_BYTES = 64_000_000;
/** How far after a tool call its result is searched for. */
export const MAX_RESULT_DISTANCE_BYTES = 8_000_000;

/** The row's `seq` is the offset of its line in the file, so any part of a file can be read without the rest. */
export interface SessionRow {
  key: string;
  row: Row;
  detail?: string;
}

export interface OpenedSession {
  files: SessionFiles;
  file: SessionFile;
  cwd: string;
  keepImage?: ReaderContext['keepImage'];
}

/** The rows between two offsets of a file. */
export interface RowRange {
  rows: SessionRow[];
  facts: SessionFacts;
  from: number;
  before: number;
}

export const isActive = ({ row }: SessionRow): boolean => row.kind === 'tool' && row.state === 'active';

function bodyOf(event: SessionEvent): RowBody | undefined {
  if (event.type === 'row') return event.body;
  if (event.type !== 'turn-ended') return undefined;
  const { outcome, failure, durationMs, forkPoint } = event;
  return { kind: 'turn', outcome, failure, durationMs, forkPoint };
}

/** Reads a session's file forwards from any offset. It remembers only the calls that have not finished. */
export class SessionReader {
  readonly facts: SessionFacts = {};
  readonly calls = new Map<string, SessionRow>();
  /** The end of the last whole line that was read. */
  offset: number;
  private readonly path: string;
  private readonly readLine: (line: string) => SessionEvent[];

  constructor({ files, file, cwd, keepImage = () => undefined }: OpenedSession, offset: number) {
    this.offset = offset;
    this.path = file.path;
    this.readLine = files.reader({ file, cwd, keepImage, findRow: (key) => this.calls.get(key)?.row });
  }

  /** For each line, the rows that it made or changed. A line that the offset cuts is not valid JSON, and has none. */
  *lines(): Generator<SessionRow[]> {
    for (const { text, end } of linesFrom(this.path, this.offset, MAX_LINE_BYTES)) {
      const start = this.offset;
      this.offset = end;
      const rows: SessionRow[] = [];
      for (const event of this.readLine(text ?? '')) rows.push(...this.rowsOf(event, start + rows.length));
      yield rows;
    }
  }

  private rowsOf(event: SessionEvent, seq: number): SessionRow[] {
    if (event.type === 'turn-started') this.facts.isAnswered = false;
    if (event.type === 'facts') Object.assign(this.facts, omitUndefined(event.facts));
    const body = bodyOf(event);
    if (!body || !('key' in event)) return [];
    const { seq: firstSeq = seq, at = event.at ?? 0 } = this.calls.get(event.key)?.row ?? {};
    const detail = event.type === 'row' ? event.detail : undefined;
    const read = {
      key: event.key,
      row: { ...body, ...(detail && { hasDetail: true }), seq: firstSeq, at, rev: 1 },
      detail,
    };
    if (isActive(read)) this.calls.set(event.key, read);
    else this.calls.delete(event.key);
    return [read];
  }
}

/** The offset of the line that has this row. A line's later rows count up from its offset, so they point inside it. */
export function lineStartNear(path: string, seq: number): number {
  const from = Math.max(0, seq - ROWS_PER_LINE);
  const [first] = linesFrom(path, from, 0);
  return first && first.end <= seq ? first.end : from === 0 ? 0 : seq;
}

/** The rows of the lines from `from` on, until `isEnough`, with the results of their calls. */
export function readForwards(
  opened: OpenedSession,
  from: number,
  isEnough: (rows: number, offset: number) => boolean,
): RowRange {
  const reader = new SessionReader(opened, from);
  const rows = new Map<number, SessionRow>();
  let end: Pick<RowRange, 'before' | 'facts'> | undefined;
  for (const changed of reader.lines()) {
    for (const read of changed) if (!end || rows.has(read.row.seq)) rows.set(read.row.seq, read);
    if (!end && isEnough(rows.size, reader.offset)) end = { before: reader.offset, facts: { ...reader.facts } };
    const isWaiting = (): boolean => reader.calls.values().some(({ row }) => rows.has(row.seq));
    if (end && (!isWaiting() || reader.offset - end.before > MAX_RESULT_DISTANCE_BYTES)) break;
  }
  return { rows: [...rows.values()], from, ...(end ?? { before: reader.offset, facts: reader.facts }) };
}

/** The rows that end at the offset: at least `minRows`, if `MAX_READ_BYTES` hold that many. */
export function readBackwards(opened: OpenedSession, before: number, minRows: number): RowRange {
  for (let bytes = FIRST_READ_BYTES; ; bytes *= 2) {
    const from = Math.max(0, before - bytes);
    const range = readForwards(opened, from, (_, offset) => offset >= before);
    const rows = range.rows.filter(({ row }) => row.seq < before);
    if (rows.length < minRows && from > 0 && bytes < MAX_READ_BYTES) continue;
    return { ...range, rows, from: from > 0 ? (rows[0]?.row.seq ?? from) : 0 };
  }
}

const HEAD_BYTES = 4_000_000;

/** What the start of a file says: the session's folder and its first prompt. */
export function readHead(opened: Omit<OpenedSession, 'cwd'>): SessionFacts & { cwd: string; firstPrompt?: string } {
  const reader = new SessionReader({ ...opened, cwd: '/' }, 0);
  let [cwd, firstPrompt] = [undefined as string | undefined, undefined as string | undefined];
  for (const changed of reader.lines()) {
    cwd ??= reader.facts.cwd;
    for (const { row } of changed)
      if (row.kind === 'message' && row.text !== '/clear' && (firstPrompt === undefined || firstPrompt.startsWith('/')))
        firstPrompt = row.text;
    if ((firstPrompt && !firstPrompt.startsWith('/')) || reader.offset > HEAD_BYTES) break;
  }
  return { ...reader.facts, cwd: cwd ?? '', firstPrompt };
}
