import type { AgentEvent } from '../../provider';

/** The event for a dialog that can be answered only in the terminal. One that the user opened needs no notification. */
export function dialogOpened(
  subject: string | undefined,
  options: { shouldNotify?: boolean; at?: number } = {},
): AgentEvent {
  return { type: 'dialog', text: subject ? `Look at the terminal: ${subject}` : 'Look at the terminal', ...options };
}

export const dialogClosed = (at?: number): AgentEvent => ({ type: 'dialog', at });
