import { inOrder, placeOf } from '../../shared/contract/agents/rows';
import type { Row, RowPage } from '../../shared/contract/agents/transcript';

/** The loaded end of a transcript. */
export interface LoadedRows {
  /** In the order in which they happened. */
  rows: Row[];
  /** The `seq` of the first loaded row. Absent if there are no earlier rows. */
  from?: number;
}

/** The same row can come from a page and from an event, in either order. The higher revision wins. */
export function mergeRows(known: Row[], incoming: Row[]): Row[] {
  const bySeq = new Map(known.map((row) => [row.seq, row]));
  for (const row of incoming) if (row.rev >= (bySeq.get(row.seq)?.rev ?? 0)) bySeq.set(row.seq, row);
  return inOrder([...bySeq.values()]);
}

export function withPage(known: Row[], { rows, late, hasEarlier }: RowPage): LoadedRows {
  return { rows: mergeRows(known, [...late, ...rows]), from: hasEarlier ? rows[0]?.seq : undefined };
}

/** Ignores updates to rows before the loaded ones. Those arrive with their page. */
export function withUpdates({ rows, from }: LoadedRows, updates: Row[]): LoadedRows {
  const loaded = updates.filter((row) => placeOf(row) >= (from ?? 0));
  return { rows: mergeRows(rows, loaded), from };
}

export function lastRows({ rows }: LoadedRows, count: number): LoadedRows {
  const kept = rows.slice(-count);
  return { rows: kept, from: kept[0] && Math.ceil(placeOf(kept[0])) };
}
