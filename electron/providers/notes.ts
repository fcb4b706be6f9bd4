import { randomUUID } from 'node:crypto';
import type { AgentEvent } from './provider';

/** A note from Muster in the transcript. Each gets a new key, so do not use it for a record that may be read twice. */
export const noteEvent = (text: string, at?: number): AgentEvent => ({
  type: 'row',
  key: `note:${randomUUID()}`,
  body: { kind: 'note', text },
  at,
});
