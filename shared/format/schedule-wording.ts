import type { Schedule, ScheduledRun } from '../contract/schedules/schemas';
import { dayAndTime } from './wording';

export const describeNext = ({ nextAt, timezone }: Schedule): string =>
  nextAt === undefined ? 'paused' : dayAndTime(nextAt, timezone);

export function describeRun({ at, state, agent, reason }: ScheduledRun, timeZone: string): string {
  return `${dayAndTime(at, timeZone)}: ${state}${state === 'started' ? ` ${agent}` : ''}${reason ? `. ${reason}` : ''}`;
}
