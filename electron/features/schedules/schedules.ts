import { join, relative } from 'node:path';
import { start as startAgent } from '../../../shared/contract/agents/commands';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import type { Schedule, ScheduledRun } from '../../../shared/contract/schedules/schemas';
import type { ArchivedAgents } from '../../agents/archived';
import { isInside } from '../../platform/real-paths';
import type { Unattended } from '../runs/unattended';
import { type Library, requestedAccess } from '../teams/files/library';
import type { WorktreePlanner } from '../worktrees/planner';
import { firstTime } from './cron-times';
import type { ScheduleStore, StoredSchedule } from './schedule-store';

const MAX_SCHEDULES = 100;
const MAX_ANSWER_CHARS = 4000;

interface SchedulesDeps {
  stored: ScheduleStore;
  unattended: Unattended;
  library: Library;
  planner: WorktreePlanner;
  archived: ArchivedAgents;
  answerOf(agentId: string): string | undefined;
}

/** Adds, shows and changes schedules. */
export class Schedules {
  private readonly deps: SchedulesDeps;

  constructor(deps: SchedulesDeps) {
    this.deps = deps;
  }

  list(): Schedule[] {
    return this.deps.stored.all().map((schedule) => this.describe(schedule));
  }

  get(name: string): Schedule {
    return this.describe(this.deps.stored.find(name));
  }

  /** Checks now all that a run will need, since nobody may be there when it starts. */
  async add({
    confirmed,
    timezone = new Intl.DateTimeFormat().resolvedOptions().timeZone,
    ...wanted
  }: CommandParams<'schedule.add'>): Promise<void> {
    const { stored, unattended, library, planner } = this.deps;
    const { name, cron, prompt, file: fileName = false, ...settings } = wanted;
    const nextAt = firstTime({ cron, timezone });
    const start = parse(startAgent.input, { ...settings, file: fileName });
    const file = await library.agentFor(start);
    const provider = wanted.provider ?? file?.provider;
    if (!provider) throw new MusterError('usage', 'A schedule needs a provider, or an agent file that names one.');
    if (!prompt && !file?.instructions)
      throw new MusterError('usage', 'A schedule needs a prompt, or an agent file with instructions.');
    await unattended.check(start, provider);
    await planner.plan(start.cwd, {});
    const access = file ? requestedAccess(file, start) : [];
    if (file) library.confirm(file.path, access, confirmed);
    if (stored.named(name)) throw new MusterError('name-taken', `There is a schedule named ${name} already.`);
    if (stored.all().length >= MAX_SCHEDULES)
      throw new MusterError('too-large', `There are ${MAX_SCHEDULES} schedules already.`);
    stored.save({ ...wanted, timezone, nextAt, runs: [], confirmed: access });
  }

  remove(name: string): void {
    const { stored } = this.deps;
    stored.remove(stored.find(name));
  }

  setPaused(name: string, isPaused: boolean): void {
    const { stored } = this.deps;
    const schedule = stored.find(name);
    stored.save({ ...schedule, nextAt: isPaused ? undefined : (schedule.nextAt ?? firstTime(schedule)) });
  }

  /** For a workspace whose folder has moved. */
  followMove(from: string, to: string): void {
    const { stored } = this.deps;
    for (const schedule of stored.all())
      if (isInside(from, schedule.cwd)) stored.save({ ...schedule, cwd: join(to, relative(from, schedule.cwd)) });
  }

  /** The user has seen the runs that failed or were missed. */
  dismissLapses(): void {
    const { stored } = this.deps;
    for (const schedule of stored.all()) if (schedule.lapse) stored.save({ ...schedule, lapse: undefined });
  }

  private describe({ confirmed, lastAgentId, watchedId, lapse, runs, ...schedule }: StoredSchedule): Schedule {
    return { ...schedule, runs: runs.map((run) => this.describeRun(run)) };
  }

  /** The answer is read from the archive, so that it goes when the user deletes that. */
  private describeRun(run: ScheduledRun): ScheduledRun {
    const { archived, answerOf } = this.deps;
    if (!run.agentId || !archived.has(run.agentId)) return run;
    const whole = answerOf(run.agentId);
    const answer =
      whole && whole.length > MAX_ANSWER_CHARS ? `${whole.slice(0, MAX_ANSWER_CHARS).toWellFormed()}…` : whole;
    return { ...run, isArchived: true, answer };
  }
}
