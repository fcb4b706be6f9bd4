import type { Size } from '../../../../shared/contract/agents/terminal';
import type { Failure } from '../../../../shared/contract/agents/turns';
import type { JournalRecord, TerminalSpec } from '../../../keeper/protocol';
import type { AgentEvent } from '../../provider';
import { dialogClosed } from './dialogs';

/** A program reports its state in this OSC, once the terminal has answered its query for it. */
export const STATUS_OSC = 7501;

export interface StatusReport {
  state: string;
  /** For `blocked`: permission, question or auth. */
  kind?: string;
  /** Present where the report is about a subtask. */
  id?: string;
  message?: string;
}

/** A terminal that asks its program for status reports, and journals them. */
export const withStatusReports = (size: Size): TerminalSpec => ({ ...size, osc: [STATUS_OSC], announce: [STATUS_OSC] });

export const statusReportIn = (record: JournalRecord): StatusReport | undefined =>
  record.type === 'osc' && record.code === STATUS_OSC ? parseStatusReport(record.data) : undefined;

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

/** The events for a program whose reports are the only evidence. `afterClear` is its presence once it stops reporting. */
export function reportEvents(
  { state, message }: StatusReport,
  key: string,
  afterClear: 'idle' | 'unknown',
): AgentEvent[] {
  if (state === 'blocked') return [{ type: 'dialog', text: message || 'Look at the terminal', shouldNotify: true }];
  if (state === 'working') return [dialogClosed(), { type: 'turn-started' }, { type: 'activity', text: message }];
  const failure: Failure | undefined =
    state === 'error' ? { kind: 'other', message: message || 'It reported an error.' } : undefined;
  const outcome = failure ? 'failed' : state === 'done' ? 'completed' : 'interrupted';
  const presence = state === 'clear' ? afterClear : 'idle';
  return [
    dialogClosed(),
    { type: 'turn-ended', key, outcome, failure, summary: message },
    { type: 'presence', presence },
  ];
}
