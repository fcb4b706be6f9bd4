import type { AgentHandle } from '../../agents/handle';
import type { RowRange } from './session-reader';

/** How many of an outside session's earlier rows are copied into a transcript. */
export const IMPORTED_ROWS = 100;

/**
 * Copies rows of an outside session into an agent's transcript, without turns or notifications. Unless the session
 * `isLive`, a tool call that is still open will never finish.
 */
export function importRows(agent: AgentHandle, { rows, from }: RowRange, { isLive }: { isLive: boolean }): void {
  if (from > 0) agent.note('Earlier messages are in History.');
  for (const { key, row, detail } of rows) {
    const { seq: _seq, rev: _rev, at, ...body } = row;
    const isLeftOpen = body.kind === 'tool' && body.state === 'active' && !isLive;
    agent.report({ type: 'row', key, at, detail, body: isLeftOpen ? { ...body, state: 'unsettled' } : body });
  }
}
