import type { Row, RowBody } from '../../../shared/contract/agents/transcript';
import { linesFrom } from '../../platform/file-tail';
import type {
  ReaderContext,
  SessionEvent,
  SessionFacts,
  SessionFile,
  SessionFiles,
} from '../../providers/session-files';
import { MAX_LINE_BYTES } from '../../providers/session-files';

/** Any line that has a row is longer than this. */
const ROWS_PER_LINE = 32;
const FIRST_SPAN_BYTES = 256_000;
const LARGEST_SPAN_BYTES = 64_000_000;
/** A call's result is looked for this far behind it. */
export const RESULT_REACH_BYTES = 8_000_000;

/** Its `seq` is where its line starts in the file, so any part of a file can be read without the rest. */
export interface ReadRow {
  key: string;
  row: Row;
  detail?: string;
}

export interface Opened {
  files: SessionFiles;
  file: SessionFile;
  cwd: string;
  keepImage?: ReaderContext['keepImage'];
}

export interface Span {
  rows: ReadRow[];
  facts: SessionFacts;
  from: number;
  before: number;
}

export const isActive = ({ row }: ReadRow): boolean => row.kind === 'tool' && row.state === 'active';

function bodyOf(told: SessionEvent): RowBody | undefined {
  if (told.type === 'row') return told.body;
  if (told.type !== 'turn-ended') return undefined;
  const { outcome, failure, durationMs, forkPoint } = told;
  return { kind: 'turn', outcome, failure, durationMs, forkPoint };
}

/** Reads a session's file forwards from any offset. It remembers only the calls that have not finished. */
export class SessionReader {
  readonly facts: SessionFacts = {};
  readonly calls = new Map<string, ReadRow>();
  /** The end of the last whole line that was read. */
  offset: number;
  private readonly path: string;
  private readonly readLine: (line: string) => SessionEvent[];

  constructor({ files, file, cwd, keepImage = () => undefined }: Opened, offset: number) {
    this.offset = offset;
    this.path = file.path;
    this.readLine = files.reader({ file, cwd, keepImage, findRow: (key) => this.calls.get(key)?.row });
  }

  /** For each line, the rows that it made or changed. A line that starts before the offset is no JSON, and has none. */
  *lines(): Generator<ReadRow[]> {
    for (const { text, end } of linesFrom(this.path, this.offset, MAX_LINE_BYTES)) {
      const start = this.offset;
      this.offset = end;
      const rows: ReadRow[] = [];
      for (const told of this.readLine(text ?? '')) rows.push(...this.take(told, start + rows.length));
      yield rows;
    }
  }

  private take(told: SessionEvent, seq: number): ReadRow[] {
    if (told.type === 'turn-started') this.facts.isAnswered = false;
    if (told.type === 'facts')
      Object.assign(
        this.facts,
        Object.fromEntries(Object.entries(told.facts).filter(([, fact]) => fact !== undefined)),
      );
    const body = bodyOf(told);
    if (!body || !('key' in told)) return [];
    const { seq: place = seq, at = told.at ?? 0 } = this.calls.get(told.key)?.row ?? {};
    const detail = told.type === 'row' ? told.detail : undefined;
    const read = {
      key: told.key,
      row: { ...body, ...(detail && { hasDetail: true }), seq: place, at, rev: 1 },
      detail,
    };
    if (isActive(read)) this.calls.set(told.key, read);
    else this.calls.delete(told.key);
    return [read];
  }
}

/** A line's second row has the `seq` after its first, which is inside the line. */
export function lineStartNear(path: string, seq: number): number {
  const from = Math.max(0, seq - ROWS_PER_LINE);
  const [first] = linesFrom(path, from, 0);
  return first && first.end <= seq ? first.end : from === 0 ? 0 : seq;
}

/** The rows of the lines from `from` on, until `isEnough`, with the results of their calls. */
export function readForwards(opened: Opened, from: number, isEnough: (rows: number, offset: number) => boolean): Span {
  const reader = new SessionReader(opened, from);
  const rows = new Map<number, ReadRow>();
  let end: Pick<Span, 'before' | 'facts'> | undefined;
  for (const changed of reader.lines()) {
    for (const read of changed) if (!end || rows.has(read.row.seq)) rows.set(read.row.seq, read);
    if (!end && isEnough(rows.size, reader.offset)) end = { before: reader.offset, facts: { ...reader.facts } };
    const isWaiting = (): boolean => reader.calls.values().some(({ row }) => rows.has(row.seq));
    if (end && (!isWaiting() || reader.offset - end.before > RESULT_REACH_BYTES)) break;
  }
  return { rows: [...rows.values()], from, ...(end ?? { before: reader.offset, facts: reader.facts }) };
}

/** At least `least` rows that end at the offset, where they are within reach. */
export function readBackwards(opened: Opened, before: number, least: number): Span {
  for (let bytes = FIRST_SPAN_BYTES; ; bytes *= 2) {
    const from = Math.max(0, before - bytes);
    const span = readForwards(opened, from, (_, offset) => offset >= before);
    const rows = span.rows.filter(({ row }) => row.seq < before);
    if (rows.length < least && from > 0 && bytes < LARGEST_SPAN_BYTES) continue;
    return { ...span, rows, from: from > 0 ? (rows[0]?.row.seq ?? from) : 0 };
  }
}

const HEAD_BYTES = 4_000_000;

/** What the start of a file says: where the session began, and with which words. */
export function readHead(opened: Omit<Opened, 'cwd'>): SessionFacts & { cwd: string; opening?: string } {
  const reader = new SessionReader({ ...opened, cwd: '/' }, 0);
  let [cwd, opening] = [undefined as string | undefined, undefined as string | undefined];
  for (const changed of reader.lines()) {
    cwd ??= reader.facts.cwd;
    for (const { row } of changed)
      if (row.kind === 'message' && row.text !== '/clear' && (opening === undefined || opening.startsWith('/')))
        opening = row.text;
    if ((opening && !opening.startsWith('/')) || reader.offset > HEAD_BYTES) break;
  }
  return { ...reader.facts, cwd: cwd ?? '', opening };
}
