import type { AgentRecord } from './record';

/** A limit whose time has passed and which still holds is tried again after this long. */
const RETRY_MS = 60_000;
/** Work that was left for longer is not taken up unasked. */
const STALE_MS = 86_400_000;

/** When an agent that a limit has stopped goes on by itself, if it does. */
export function continuesAt(record: AgentRecord, isUsual: boolean): number | undefined {
  const { state, outbox, mirror, continuedFor, continuesAtReset = isUsual } = record;
  const { at = 0, failure } = state.lastTurn ?? {};
  const isWaiting = !state.turn && outbox.length === 0 && state.phase !== 'exited' && continuedFor !== at;
  if (!continuesAtReset || mirror || !isWaiting || failure?.retryAt === undefined) return undefined;
  const due = failure.retryAt > at ? failure.retryAt : at + RETRY_MS;
  return Date.now() - due < STALE_MS ? due : undefined;
}
