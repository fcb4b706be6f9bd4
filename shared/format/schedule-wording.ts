import type { Schedule, ScheduledRun } from '../contract/schedules/schemas';
import { dayAndTime } from './wording';

export const describeNext = ({ nextAt, timezone }: Schedule): string =>
  nextAt === undefined ? 'paused' : dayAndTime(nextAt, timezone);

export function describeRun({ at, state, agent, reason, isArchived }: ScheduledRun, timeZone: string): string {
  const what = state === 'started' ? `started ${agent}${isArchived ? ', archived' : ''}` : state;
  return `${dayAndTime(at, timeZone)}: ${what}${reason ? `. ${reason}` : ''}`;
}
