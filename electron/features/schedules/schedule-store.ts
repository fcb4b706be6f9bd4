import { z } from 'zod';
import { sameName } from '../../../shared/contract/address';
import { MusterError } from '../../../shared/contract/errors';
import { scheduleSchema } from '../../../shared/contract/schedules/schemas';
import { didYouMean } from '../../../shared/util/suggestion';
import type { Database } from '../../store/database';
import type { StagedMap } from '../../store/staged';
import type { Store } from '../../store/store';

/** A stored format. */
const storedScheduleSchema = scheduleSchema.extend({
  /** The access that its agent file asked for when the user added the schedule. */
  confirmed: z.array(z.string()),
  lastAgentId: z.string().optional(),
  /** The agent of the last run, until that run's turn has completed or failed. */
  watchedId: z.string().optional(),
  /** A sentence about the last run that failed or was missed, until the user has seen it. */
  lapse: z.string().optional(),
});
export type StoredSchedule = z.infer<typeof storedScheduleSchema>;

/** The schedules by name. Each one that it returns is a snapshot. */
export class ScheduleStore {
  /** Called after each commit that changed a schedule. */
  onChanged: (() => void) | undefined;
  private readonly db: Database;
  private readonly byName: StagedMap<string, StoredSchedule>;

  constructor(store: Store) {
    this.db = store.db;
    this.byName = store.table({ table: 'schedules', schema: storedScheduleSchema, subject: 'the schedule' }).load();
  }

  all(): StoredSchedule[] {
    return this.byName.values();
  }

  /** The runs that failed or were missed, and that the user has not seen. */
  lapses(): string[] {
    return this.all().flatMap(({ lapse }) => lapse ?? []);
  }

  named(name: string): StoredSchedule | undefined {
    return this.all().find((schedule) => sameName(schedule.name, name));
  }

  find(name: string): StoredSchedule {
    const schedule = this.named(name);
    if (schedule) return schedule;
    const names = this.all().map((other) => other.name);
    throw new MusterError('not-found', `There is no schedule named ${name}${didYouMean(name, names)}`);
  }

  save(schedule: StoredSchedule): void {
    this.byName.set(schedule.name, schedule);
    this.db.afterCommit(() => this.onChanged?.());
  }

  remove({ name }: StoredSchedule): void {
    this.byName.delete(name);
    this.db.afterCommit(() => this.onChanged?.());
  }
}
