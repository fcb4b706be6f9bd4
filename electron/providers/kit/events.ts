// Events that several drivers emit in the same way.
import { randomUUID } from 'node:crypto';
import type { DriverContext } from '../provider';

/** Turns the streaming text and thinking into rows, for a provider that never sends them whole. */
export function saveLiveText(context: DriverContext, at?: number): void {
  for (const { key, kind, text } of context.live) {
    if (kind === 'output') continue;
    context.emit(text.trim() ? { type: 'row', key, body: { kind, text }, at } : { type: 'live-dropped', key });
  }
}

/** Saves the text of an answer that never ended, for a provider that streams all its answers under the same keys. */
export function saveUnfinishedText(context: DriverContext, at: number): void {
  for (const { key, kind, text } of context.live) {
    if (kind === 'output' || !text.trim()) continue;
    context.emit({ type: 'live-dropped', key }, { type: 'row', key: `text:${randomUUID()}`, body: { kind, text }, at });
  }
}

export function markSessionHasHistory(context: DriverContext): void {
  const { session } = context;
  if (session && !session.hasHistory) context.emit({ type: 'session', session: { ...session, hasHistory: true } });
}
