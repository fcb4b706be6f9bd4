import { randomUUID } from 'node:crypto';
import { join, relative } from 'node:path';
import { Cron } from 'croner';
import { sameName } from '../../../shared/contract/address';
import { start as startAgent } from '../../../shared/contract/agents/commands';
import type { CommandParams } from '../../../shared/contract/command';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import type { Schedule, ScheduledRun } from '../../../shared/contract/schedules/schemas';
import { describeRun } from '../../../shared/format/schedule-wording';
import { didYouMean } from '../../../shared/util/suggestion';
import { counted, excerpt } from '../../../shared/util/text';
import { withSuffix } from '../../agents/names';
import type { Supervisor } from '../../agents/supervisor';
import type { AgentChange } from '../../agents/teamwork';
import type { Lifetime } from '../../core/lifetime';
import { Alarm } from '../../platform/alarm';
import { isInside } from '../../platform/real-paths';
import { requireAgentProvider, startUnattended } from '../runs/start';
import type { Teams } from '../teams/teams';

/** A run that is later than this was missed, and is not made up for. */
const GRACE_MS = 120_000;
const KEPT_RUNS = 20;
const MOST_COUNTED = 1000;
const MAX_SCHEDULES = 100;
const REASON_CHARS = 1000;
const UNKNOWN_END = 'Its turn is over, but Muster could not read how it ended.';
const STANDING_ORDER = 'This is a scheduled run. Do what your standing instructions say.';

/** Its JSON is a stored format. */
interface StoredSchedule extends Schedule {
  /** What its agent file asked for when the user added it. */
  confirmed: string[];
  lastAgentId?: string;
  /** The agent of the last run, until that run's turn has completed or failed. */
  watchedId?: string;
  /** The last run that failed or was missed, until the user has seen it. */
  lapse?: string;
}

const lapseOf = ({ name, timezone }: Schedule, run: ScheduledRun): string => `${name}, ${describeRun(run, timezone)}`;

const nextAfter = ({ cron, timezone }: Pick<Schedule, 'cron' | 'timezone'>, at: number): number | undefined =>
  new Cron(cron, { timezone }).nextRun(new Date(at))?.getTime();

function firstTime(schedule: Pick<Schedule, 'cron' | 'timezone'>): number {
  const { cron, timezone } = schedule;
  const refuse = (message: string): never => {
    throw new MusterError('invalid', message);
  };
  try {
    new Intl.DateTimeFormat('en', { timeZone: timezone });
  } catch {
    refuse(`There is no time zone ${timezone}; one is written as Europe/Berlin or UTC.`);
  }
  let at: number | undefined;
  try {
    // With a colon, the library would take it for one date.
    at = cron.includes(':') ? undefined : nextAfter(schedule, Date.now());
  } catch (error) {
    refuse(`"${cron}" is no cron expression: ${(error as Error).message.replace(/^CronPattern: |\.$/g, '')}.`);
  }
  return at ?? refuse(`"${cron}" names no time to come; "0 9 * * 1-5" is nine o'clock on weekdays.`);
}

/** Starts an agent in a fresh worktree at each schedule's times, while a host runs. */
export class Schedules {
  private readonly teams: Teams;
  private readonly all: StoredSchedule[];
  private readonly starting = new Set<StoredSchedule>();
  private readonly alarm = new Alarm(() => this.look());

  constructor(teams: Teams, lifetime: Lifetime) {
    this.teams = teams;
    this.all = Object.values(teams.store.values('schedules')) as StoredSchedule[];
    teams.observers.push((agent, happening) => this.observe(agent, happening));
    lifetime.afterRecovery(() => this.look());
    lifetime.onClose(() => this.dispose());
  }

  get lapses(): string[] {
    return this.all.flatMap(({ lapse }) => lapse ?? []);
  }

  list(): Schedule[] {
    return this.all.map(({ confirmed: _, lastAgentId, watchedId, lapse, ...schedule }) => schedule);
  }

  get(name: string): Schedule {
    return this.list()[this.all.indexOf(this.find(name))] as Schedule;
  }

  async add({
    confirmed,
    timezone = new Intl.DateTimeFormat().resolvedOptions().timeZone,
    ...wanted
  }: CommandParams<'schedule.add'>): Promise<void> {
    const { library, roster, around } = this.teams;
    const { name, cron, prompt, file: fileName = false, ...settings } = wanted;
    const nextAt = firstTime({ cron, timezone });
    const start = parse(startAgent.input, { ...settings, file: fileName });
    const file = await library.agentFor(start);
    const provider = wanted.provider ?? file?.provider;
    if (!provider) throw new MusterError('usage', 'A schedule needs a provider, or an agent file that names one.');
    if (!prompt && !file?.instructions)
      throw new MusterError('usage', 'A schedule needs a prompt, or an agent file with instructions.');
    requireAgentProvider(this.teams, provider);
    await roster.prepare({ provider, cwd: start.cwd, settings: { ...start, mode: start.mode ?? 'ask' } });
    await around.work.places.plan(start.cwd, {});
    const wants = file ? library.wantsOf(file, start) : [];
    if (file) library.confirm(file.path, wants, confirmed);
    if (this.all.some((other) => sameName(other.name, name)))
      throw new MusterError('name-taken', `There is a schedule named ${name} already.`);
    if (this.all.length >= MAX_SCHEDULES)
      throw new MusterError('too-large', `There are ${MAX_SCHEDULES} schedules already.`);
    const schedule = { ...wanted, timezone, nextAt, runs: [], confirmed: wants };
    this.all.push(schedule);
    this.save(schedule);
  }

  remove(name: string): void {
    const schedule = this.find(name);
    this.all.splice(this.all.indexOf(schedule), 1);
    this.teams.store.removeValue('schedules', schedule.name);
    this.changed();
  }

  pause(name: string, isPaused: boolean): void {
    const schedule = this.find(name);
    schedule.nextAt = isPaused ? undefined : (schedule.nextAt ?? firstTime(schedule));
    this.save(schedule);
  }

  /** For a workspace whose folder has moved. */
  followMove(from: string, to: string): void {
    for (const schedule of this.all)
      if (isInside(from, schedule.cwd))
        this.save(Object.assign(schedule, { cwd: join(to, relative(from, schedule.cwd)) }));
  }

  runNow(name: string): Promise<void> {
    return this.start(this.find(name), Date.now());
  }

  dismiss(): void {
    for (const schedule of this.all) if (schedule.lapse) this.save(Object.assign(schedule, { lapse: undefined }));
  }

  /** Starts what is due, and reports what was missed. */
  look(): void {
    const now = Date.now();
    for (const schedule of this.all) {
      const { nextAt } = schedule;
      if (nextAt === undefined || nextAt > now) continue;
      const due = nextAfter(schedule, Math.max(nextAt - 1, now - GRACE_MS));
      schedule.nextAt = nextAfter(schedule, now);
      if (nextAt < now - GRACE_MS) this.noteMissed(schedule, nextAt, now - GRACE_MS);
      if (due !== undefined && due <= now) this.teams.inBackground(this.start(schedule, due));
      else this.save(schedule);
    }
    this.alarm.set(this.all.flatMap(({ nextAt }) => nextAt ?? []));
  }

  dispose(): void {
    this.alarm.close();
  }

  private find(name: string): StoredSchedule {
    const schedule = this.all.find((candidate) => sameName(candidate.name, name));
    if (schedule) return schedule;
    const names = this.all.map((other) => other.name);
    throw new MusterError('not-found', `There is no schedule named ${name}${didYouMean(name, names)}`);
  }

  private noteMissed(schedule: StoredSchedule, first: number, until: number): void {
    const later = new Cron(schedule.cron, { timezone: schedule.timezone }).nextRuns(MOST_COUNTED, new Date(first));
    const more = later.filter((time) => time.getTime() < until).length;
    const others = more > 0 ? ` So were ${more === MOST_COUNTED ? 'over ' : ''}${counted(more, 'later run')}.` : '';
    this.note(schedule, {
      at: first,
      state: 'missed',
      reason: `Muster was not running, or the machine slept.${others}`,
    });
  }

  /** The run is stored before its agent starts, so a host that dies between the two never starts it twice. */
  private async start(schedule: StoredSchedule, at: number): Promise<void> {
    const { roster, pauses } = this.teams;
    const {
      name,
      cron,
      timezone,
      nextAt,
      runs,
      lastAgentId,
      watchedId,
      lapse,
      prompt = STANDING_ORDER,
      ...settings
    } = schedule;
    const last = roster.get(lastAgentId);
    const isBusy =
      last &&
      (last.isBusy || last.outbox.isMoving || last.continuesAt || ['starting', 'unknown'].includes(last.status));
    if (isBusy || this.starting.has(schedule))
      return this.note(schedule, {
        at,
        state: 'skipped',
        reason: `${last?.record.name ?? 'The last run'} had not finished.`,
      });
    if (pauses.isPaused) return this.note(schedule, { at, state: 'skipped', reason: 'Everything was paused.' });

    const stamp = new Date(at)
      .toLocaleString('sv', { timeZone: timezone })
      .slice(5, 16)
      .replace(/[-:]/g, '')
      .replace(' ', '-');
    const agent = withSuffix(
      `${name}-${stamp}`,
      roster.all().map(({ record }) => record.name),
    );
    const run: ScheduledRun = { at, state: 'started', agent, agentId: randomUUID() };
    schedule.lastAgentId = run.agentId;
    schedule.watchedId = run.agentId;
    this.note(schedule, run);
    this.starting.add(schedule);
    try {
      await startUnattended(this.teams, { ...settings, id: run.agentId, name: agent, prompt, worktree: {} });
    } catch (error) {
      this.settle(schedule, errorData(error).message);
    } finally {
      this.starting.delete(schedule);
    }
  }

  /** An interrupted turn settles nothing, since a pause interrupts one and then carries it on. */
  private observe({ record }: Supervisor, happening: AgentChange): void {
    const schedule = this.all.find(({ watchedId }) => watchedId === record.id);
    if (!schedule) return;
    const { outcome, failure } = record.state.lastTurn ?? {};
    if (happening.type === 'turn-ended' && outcome !== 'interrupted')
      this.settle(schedule, outcome === 'completed' ? undefined : (failure?.message ?? UNKNOWN_END));
    else if (happening.type === 'receipt' && !outcome && happening.receipt.state === 'failed')
      this.settle(schedule, `The agent did not take the prompt. ${happening.receipt.reason ?? ''}`);
  }

  /** Ends the watch on the last run. */
  private settle(schedule: StoredSchedule, failure: string | undefined): void {
    const { watchedId, runs } = schedule;
    schedule.watchedId = undefined;
    const run = watchedId && runs.find(({ agentId }) => agentId === watchedId);
    if (run && failure !== undefined) {
      Object.assign(run, { state: 'failed', reason: excerpt(failure, REASON_CHARS) });
      schedule.lapse = lapseOf(schedule, run);
    }
    this.save(schedule);
  }

  private note(schedule: StoredSchedule, run: ScheduledRun): void {
    // The run that is under way outlasts any number of times that are skipped for it.
    const isKept = ({ agentId }: ScheduledRun, index: number): boolean =>
      index < KEPT_RUNS || (agentId !== undefined && agentId === schedule.watchedId);
    schedule.runs = [run, ...schedule.runs].filter(isKept);
    if (run.state === 'missed') schedule.lapse = lapseOf(schedule, run);
    this.save(schedule);
  }

  private save(schedule: StoredSchedule): void {
    if (this.teams.isDisposed || !this.all.includes(schedule)) return;
    this.teams.store.saveValue('schedules', schedule.name, schedule);
    this.changed();
  }

  private changed(): void {
    this.teams.store.db.afterCommit(() => this.teams.around.publish({ type: 'schedules', lapses: this.lapses }));
    this.alarm.set(this.all.flatMap(({ nextAt }) => nextAt ?? []));
  }
}
