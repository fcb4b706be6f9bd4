import type { AgentStore } from '../../agents/agent-store';
import type { Span } from './session-reader';

/** How much of an outside session comes into a transcript. */
export const PAST_ROWS = 100;

/** Writes what happened before Muster was there. It is no news, and a call that is still open `isLive` or never finishes. */
export function writePast(ledger: AgentStore, { rows, from }: Span, isLive: boolean): void {
  if (from > 0) ledger.note('What came before this is in History.');
  for (const { key, row, detail } of rows) {
    const { seq: _seq, rev: _rev, at, ...body } = row;
    const isLeftOpen = body.kind === 'tool' && body.state === 'active' && !isLive;
    ledger.apply({ type: 'row', key, at, detail, body: isLeftOpen ? { ...body, state: 'unsettled' } : body });
  }
}
