import { randomUUID } from 'node:crypto';
import type { AgentEvent } from './provider';

/** A line of Muster's own in the transcript. Its key is new, so it is for what is heard only once. */
export const noteEvent = (text: string, at?: number): AgentEvent => ({
  type: 'row',
  key: `note:${randomUUID()}`,
  body: { kind: 'note', text },
  at,
});
