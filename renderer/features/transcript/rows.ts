import type { LiveText, Row } from '../../../shared/contract/agents/transcript';
import { capitalised, counted } from '../../../shared/util/text';

export type ToolRow = Extract<Row, { kind: 'tool' }> & {
  /** The entries of the subagent that this call started. */
  nested?: Entry[];
};

/** One line of the list: a row, a run of finished reads and searches, or text that is still arriving. */
export type Entry =
  | Exclude<Row, { kind: 'tool' }>
  | ToolRow
  | { kind: 'lookups'; seq: number; rows: ToolRow[] }
  | { kind: 'live'; seq: string; live: LiveText };

/** A queued message is shown in the composer, and not here, until it is sent. */
export const isShown = (row: Row): boolean => row.kind !== 'message' || row.receipt.state !== 'queued';

/** Puts each subagent's rows under the call that started it. Those whose call is not loaded stand alone. */
export function toEntries(rows: Row[]): Entry[] {
  const calls = new Set(rows.flatMap(({ kind, seq }) => (kind === 'tool' ? seq : [])));
  const byParent = Map.groupBy(rows.filter(isShown), ({ parent = 0, seq }) =>
    calls.has(parent) && parent !== seq ? parent : 0,
  );
  const under = (parent: number): Entry[] =>
    groupLookups(
      (byParent.get(parent) ?? []).map((row) => (byParent.has(row.seq) ? { ...row, nested: under(row.seq) } : row)),
    );
  return under(0);
}

const isLookup = (entry: Entry | undefined): entry is ToolRow & { state: 'ok' } =>
  entry?.kind === 'tool' && entry.state === 'ok' && !entry.files && (entry.tool === 'read' || entry.tool === 'search');

export function groupLookups(rows: Row[]): Entry[] {
  const entries: Entry[] = [];
  for (const row of rows) {
    const last = entries.at(-1);
    if (isLookup(row) && last?.kind === 'lookups') last.rows.push(row);
    else if (isLookup(row) && isLookup(last))
      entries[entries.length - 1] = { kind: 'lookups', seq: last.seq, rows: [last, row] };
    else entries.push(row);
  }
  return entries;
}

export function describeLookups(rows: ToolRow[]): string {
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
