import type { Failure } from '../../../../shared/contract/agents/turns';
import type { AgentEvent } from '../../provider';

/** A program that is told the terminal understands this OSC reports its state in it. */
export const STATUS_OSC = 7501;

export interface StatusReport {
  state: string;
  /** For `blocked`: permission, question or auth. */
  kind?: string;
  /** Present where the report is about a subtask. */
  id?: string;
  message?: string;
}

export function parseStatusReport(data: string): StatusReport | undefined {
  const fields = new Map(data.split(':').map((field) => [field.split('=', 1)[0], field.slice(field.indexOf('=') + 1)]));
  const state = fields.get('state');
  const message = fields.get('msg');
  if (state === undefined) return undefined;
  return {
    state,
    kind: fields.get('kind'),
    id: fields.get('id'),
    message: message && Buffer.from(message, 'base64').toString(),
  };
}

/** The events for a program of which its reports are all that is known. `afterClear` holds once it stops reporting. */
export function reportEvents(
  { state, message }: StatusReport,
  key: string,
  afterClear: 'idle' | 'unknown',
): AgentEvent[] {
  if (state === 'blocked') return [{ type: 'dialog', text: message || 'Look at the terminal', shouldNotify: true }];
  if (state === 'working') return [{ type: 'dialog' }, { type: 'turn-started' }, { type: 'activity', text: message }];
  const failure: Failure | undefined =
    state === 'error' ? { kind: 'other', message: message || 'It reported an error.' } : undefined;
  const outcome = failure ? 'failed' : state === 'done' ? 'completed' : 'interrupted';
  const presence = state === 'clear' ? afterClear : 'idle';
  return [
    { type: 'dialog' },
    { type: 'turn-ended', key, outcome, failure, summary: message },
    { type: 'presence', presence },
  ];
}
