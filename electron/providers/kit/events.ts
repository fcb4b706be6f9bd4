// Events that several drivers emit in the same way.
import type { DriverContext } from '../provider';

/** Turns the streaming text and thinking into rows, for a provider that never sends them whole. */
export function saveLiveText(context: DriverContext, at?: number): void {
  for (const { key, kind, text } of context.live) {
    if (kind === 'output') continue;
    context.emit(text.trim() ? { type: 'row', key, body: { kind, text }, at } : { type: 'live-dropped', key });
  }
}

export function markSessionHasHistory(context: DriverContext): void {
  const { session } = context;
  if (session && !session.hasHistory) context.emit({ type: 'session', session: { ...session, hasHistory: true } });
}
