import { FROM_USER } from '../address';
import type { Row, RowBody } from './transcript';

/** A message that the user typed into the provider directly, so that Muster had nothing to deliver. */
export const typedMessage = (id: string, text: string): RowBody => ({
  kind: 'message',
  text,
  from: FROM_USER,
  receipt: { id, state: 'delivered' },
});

/** A row's position in the transcript. A message that waited in the queue is shown where it was delivered. */
export const placeOf = (row: Row): number =>
  row.kind === 'message' && row.after !== undefined ? row.after + 0.5 : row.seq;

export const inOrder = (rows: Row[]): Row[] => rows.toSorted((a, b) => placeOf(a) - placeOf(b) || a.seq - b.seq);
