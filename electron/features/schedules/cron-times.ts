import { Cron } from 'croner';
import { MusterError } from '../../../shared/contract/errors';
import type { Schedule } from '../../../shared/contract/schedules/schemas';

type Timing = Pick<Schedule, 'cron' | 'timezone'>;

export const nextTimeAfter = ({ cron, timezone }: Timing, at: number): number | undefined =>
  new Cron(cron, { timezone }).nextRun(new Date(at))?.getTime();

/** Counts the times after `from` and before `until`, up to `max`. */
export function countTimes({ cron, timezone }: Timing, from: number, until: number, max: number): number {
  return new Cron(cron, { timezone }).nextRuns(max, new Date(from)).filter((time) => time.getTime() < until).length;
}

/** Throws if the time zone or the expression is wrong. */
export function firstTime(timing: Timing): number {
  const { cron, timezone } = timing;
  const refuse = (message: string): never => {
    throw new MusterError('invalid', message);
  };
  try {
    new Intl.DateTimeFormat('en', { timeZone: timezone });
  } catch {
    refuse(`There is no time zone ${timezone}; use a name such as Europe/Berlin or UTC.`);
  }
  let at: number | undefined;
  try {
    // The library would read a text with a colon as a single date.
    at = cron.includes(':') ? undefined : nextTimeAfter(timing, Date.now());
  } catch (error) {
    refuse(`"${cron}" is not a cron expression: ${(error as Error).message.replace(/^CronPattern: |\.$/g, '')}.`);
  }
  return at ?? refuse(`"${cron}" matches no future time; "0 9 * * 1-5" is nine o'clock on weekdays.`);
}

/** As in `0131-0900`, for an agent's name. */
export const timeStamp = ({ timezone }: Timing, at: number): string =>
  new Date(at).toLocaleString('sv', { timeZone: timezone }).slice(5, 16).replace(/[-:]/g, '').replace(' ', '-');
