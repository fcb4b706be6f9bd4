// A schedule's list of runs. Each function returns a changed copy of the schedule.
import type { ScheduledRun } from '../../../shared/contract/schedules/schemas';
import { describeRun } from '../../../shared/format/schedule-wording';
import { counted, excerpt } from '../../../shared/util/text';
import { countTimes } from './cron-times';
import type { StoredSchedule } from './schedule-store';

const KEPT_RUNS = 20;
const MAX_COUNTED_MISSES = 1000;
const MAX_REASON_CHARS = 1000;

const lapseOf = ({ name, timezone }: StoredSchedule, run: ScheduledRun): string =>
  `${name}, ${describeRun(run, timezone)}`;

export function withRun(schedule: StoredSchedule, run: ScheduledRun): StoredSchedule {
  // The run that is under way is kept, however many times are skipped because of it.
  const isKept = ({ agentId }: ScheduledRun, index: number): boolean =>
    index < KEPT_RUNS || (agentId !== undefined && agentId === schedule.watchedId);
  return { ...schedule, runs: [run, ...schedule.runs].filter(isKept) };
}

/** One entry stands for all the times from `first` until `until`. */
export function withMissedRuns(schedule: StoredSchedule, first: number, until: number): StoredSchedule {
  const more = countTimes(schedule, first, until, MAX_COUNTED_MISSES);
  const others =
    more > 0 ? ` That also affected ${more === MAX_COUNTED_MISSES ? 'over ' : ''}${counted(more, 'later run')}.` : '';
  const reason = `Muster was not running, or the machine slept.${others}`;
  const run: ScheduledRun = { at: first, state: 'missed', reason };
  return { ...withRun(schedule, run), lapse: lapseOf(schedule, run) };
}

/** Stops watching the last run, which has completed unless there is a `failure`. */
export function withRunEnded(schedule: StoredSchedule, failure: string | undefined): StoredSchedule {
  const { watchedId, runs } = schedule;
  const run = runs.find(({ agentId }) => agentId === watchedId);
  if (!run || failure === undefined) return { ...schedule, watchedId: undefined };
  const failed: ScheduledRun = { ...run, state: 'failed', reason: excerpt(failure, MAX_REASON_CHARS) };
  return {
    ...schedule,
    watchedId: undefined,
    runs: runs.with(runs.indexOf(run), failed),
    lapse: lapseOf(schedule, failed),
  };
}
