import type { LiveText, Row } from '../../shared/contract/agents/transcript';
import { applyLiveDelta } from '../../shared/contract/sessions/live-delta';
import { bridge } from './bridge';

interface TranscriptListener {
  onRows(rows: Row[]): void;
  /** Gets all of the live text. */
  onLive(live: LiveText[]): void;
  /** A change was missed, so the listener must start again. */
  onGap(): void;
}

/** How many listeners each agent has. */
const listenerCounts = new Map<string, number>();

/** Has the host send the changes to an agent's transcript. Returns the function that stops following. */
export function followTranscript(agentId: string, { onRows, onLive, onGap }: TranscriptListener): () => void {
  let live: LiveText[] | undefined;
  let heldRows: Row[] = [];
  const releaseRows = (): void => {
    if (heldRows.length > 0) onRows(heldRows);
    heldRows = [];
  };
  const stopListening = bridge.onEvent((event) => {
    if (event.type === 'rows' && event.agentId === agentId) {
      heldRows = heldRows.concat(event.rows);
      if (!event.changesLive) releaseRows();
    }
    if (event.type !== 'live-delta' || event.agentId !== agentId) return;
    releaseRows();
    const next = applyLiveDelta(live ?? [], event.delta);
    // Until the whole text has come, a delta that does not fit was meant for an earlier listener.
    if (next) onLive(next);
    else if (live) onGap();
    live = next;
  });
  listenerCounts.set(agentId, (listenerCounts.get(agentId) ?? 0) + 1);
  bridge.session({ type: 'follow', agentId });

  return () => {
    stopListening();
    const remaining = (listenerCounts.get(agentId) ?? 1) - 1;
    if (remaining > 0) return void listenerCounts.set(agentId, remaining);
    listenerCounts.delete(agentId);
    bridge.session({ type: 'unfollow', agentId });
  };
}
