import { inOrder, placeOf } from '../../../shared/contract/agents/rows';
import type { LiveText, Row, RowPage } from '../../../shared/contract/agents/transcript';
import { capitalised, counted } from '../../../shared/util/text';

/** The loaded end of a transcript. */
export interface Loaded {
  /** In the order in which they happened. */
  rows: Row[];
  /** The `seq` at which they start, if there are earlier ones. */
  from?: number;
}

/** The same row can come from a page and from an event, in either order. The later revision stands. */
export function mergeRows(known: Row[], incoming: Row[]): Row[] {
  const bySeq = new Map(known.map((row) => [row.seq, row]));
  for (const row of incoming) if (row.rev >= (bySeq.get(row.seq)?.rev ?? 0)) bySeq.set(row.seq, row);
  return inOrder([...bySeq.values()]);
}

export function withPage(known: Row[], { rows, late, hasEarlier }: RowPage): Loaded {
  return { rows: mergeRows(known, [...late, ...rows]), from: hasEarlier ? rows[0]?.seq : undefined };
}

/** A change to a row that is further back than the loaded ones is left for when it is paged in. */
export function withNews({ rows, from }: Loaded, news: Row[]): Loaded {
  const inReach = news.filter((row) => placeOf(row) >= (from ?? 0));
  return { rows: mergeRows(rows, inReach), from };
}

export function lastOf({ rows }: Loaded, count: number): Loaded {
  const kept = rows.slice(-count);
  return { rows: kept, from: kept[0] && Math.ceil(placeOf(kept[0])) };
}

export type ToolRow = Extract<Row, { kind: 'tool' }> & {
  /** What the subagent that it started has done. */
  nested?: Entry[];
};

/** One line of the list: a row, a run of finished reads and searches, or text that is still arriving. */
export type Entry =
  | Exclude<Row, { kind: 'tool' }>
  | ToolRow
  | { kind: 'looks'; seq: number; rows: ToolRow[] }
  | { kind: 'live'; seq: string; live: LiveText };

/** A queued message is shown in the composer until it goes. */
export const isShown = (row: Row): boolean => row.kind !== 'message' || row.receipt.state !== 'queued';

/** Puts each subagent's rows under the call that started it. Those whose call is not loaded stand alone. */
export function toEntries(rows: Row[]): Entry[] {
  const calls = new Set(rows.flatMap(({ kind, seq }) => (kind === 'tool' ? seq : [])));
  const byParent = Map.groupBy(rows.filter(isShown), ({ parent = 0, seq }) =>
    calls.has(parent) && parent !== seq ? parent : 0,
  );
  const under = (parent: number): Entry[] =>
    foldLooks(
      (byParent.get(parent) ?? []).map((row) => (byParent.has(row.seq) ? { ...row, nested: under(row.seq) } : row)),
    );
  return under(0);
}

const isLook = (entry: Entry | undefined): entry is ToolRow & { state: 'ok' } =>
  entry?.kind === 'tool' && entry.state === 'ok' && !entry.files && (entry.tool === 'read' || entry.tool === 'search');

export function foldLooks(rows: Row[]): Entry[] {
  const entries: Entry[] = [];
  for (const row of rows) {
    const last = entries.at(-1);
    if (isLook(row) && last?.kind === 'looks') last.rows.push(row);
    else if (isLook(row) && isLook(last))
      entries[entries.length - 1] = { kind: 'looks', seq: last.seq, rows: [last, row] };
    else entries.push(row);
  }
  return entries;
}

export function describeLooks(rows: ToolRow[]): string {
  const reads = rows.filter(({ tool }) => tool === 'read').length;
  const searches = rows.length - reads;
  const parts = [
    reads > 0 && `read ${counted(reads, 'file')}`,
    searches > 0 && `searched ${searches === 1 ? 'once' : `${searches} times`}`,
  ];
  return capitalised(parts.filter(Boolean).join(', '));
}

export function hasText(row: Row, query: string): boolean {
  const text = row.kind === 'tool' ? row.title : row.kind === 'turn' ? row.failure?.message : row.text;
  return [text, row.approval?.text].some((part) => part?.toLowerCase().includes(query.toLowerCase()));
}
