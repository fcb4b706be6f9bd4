import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import type { TerminalOutput, TerminalView } from '../../shared/contract/agents/terminal';
import { MusterError } from '../../shared/contract/errors';
import type { Job } from '../../shared/contract/jobs/schemas';
import { describeJob } from '../../shared/format/work-wording';
import { Viewers } from '../agents/viewers';
import type { KeeperLink } from '../keeper/client/keeper-link';
import { processTreeOf } from '../keeper/client/runtime';
import { CapacityQueue } from '../platform/capacity-queue';
import type { EnvironmentSource } from '../platform/folder-environment';
import { belongsTo, type ProcessEntry, type ProcessTree } from '../platform/processes';
import type { Environment } from '../platform/spawn';
import { JobTable } from './job-table';
import { coversFolder } from './leases';
import { readLog } from './log';
import { type JobRecord, toJob } from './record';
import { INTERRUPTED, lastScreenOf, RunningJob, type RunningJobDeps } from './running-job';
import { logPathOf } from './spawn';
import type { JobWatcher } from './watcher';

const DEFAULT_LIMIT_MS = 30 * 60_000;
const KEPT_PER_AGENT = 30;

interface JobDeps extends RunningJobDeps {
  /** How many jobs may run at once. */
  capacity(): number;
  /** Throws if no job of this kind may start for the agent. */
  checkAgent(agentId: string, kind: Job['kind']): void;
}

export interface JobSpec
  extends Pick<JobRecord, 'kind' | 'agentId' | 'command' | 'cwd' | 'tree' | 'checkKey' | 'limitMs' | 'sandbox'> {
  /** By default the command is a line of bash. */
  argv?: string[];
  envSource: EnvironmentSource;
  variables: Environment;
}

/** A failure that the output of a job explains. */
export class JobError extends MusterError {
  readonly job: Job;

  constructor(code: MusterError['code'], job: Job, prefix = '') {
    super(code, `${prefix}${describeJob(job)}`);
    this.job = job;
  }
}

const hostQuit = (): MusterError => new MusterError('no-host', 'The host has quit.');

/**
 * Queues, runs and stores set-up commands and git hooks. The keeper holds their processes, so they outlast the host.
 * A job that has a place waits for nothing else, so the holder of a lease can safely wait for a place.
 */
export class Jobs {
  private readonly deps: JobDeps;
  private readonly table: JobTable;
  private readonly runningById = new Map<string, RunningJob>();
  private readonly queue: CapacityQueue<string>;
  private readonly urgentFolders = new Set<string[]>();
  private readonly startListeners: (() => void)[] = [];
  private isClosed = false;

  constructor(deps: JobDeps) {
    this.deps = deps;
    this.table = new JobTable(deps.store);
    this.queue = new CapacityQueue({
      capacity: deps.capacity,
      isUrgent: (id) => coversFolder([...this.urgentFolders].flat(), this.table.records.get(id)?.cwd ?? ''),
      onMoved: (id) => this.announce(id),
    });
  }

  /** Newest first. */
  all(isWanted: (record: JobRecord) => boolean = () => true): Job[] {
    return this.table.records
      .values()
      .filter(isWanted)
      .map((record) => this.describe(record))
      .reverse();
  }

  /** The agent's latest job of each kind, without its failing lines. */
  latestOf(agentId: string): Job[] {
    const own = this.table.records.values().filter((record) => record.agentId === agentId);
    const latest = new Map(own.map((record) => [record.kind, record]));
    return [...latest.values()].map((record) => ({ ...this.describe(record), failingLines: undefined }));
  }

  get(id: string | undefined): Job | undefined {
    const record = this.table.records.get(id ?? '');
    return record && this.describe(record);
  }

  find(idPrefix: string): Job {
    const [job, another] = this.all(({ id }) => id.startsWith(idPrefix));
    if (!job) throw new MusterError('not-found', `There is no job ${idPrefix}.`);
    if (another) throw new MusterError('invalid', `Several jobs start with ${idPrefix}; give more of the id.`);
    return job;
  }

  checkKeyOf(id: string): string | undefined {
    return this.table.records.get(id)?.checkKey;
  }

  processIds(): string[] {
    const processes = this.table.records.values().flatMap(({ runtime }) => Object.values(runtime?.processes ?? {}));
    return processes.map(({ processId }) => processId);
  }

  /** Those that wait in the queue too, which have no processes. */
  running(): { job: Job; tree: ProcessTree }[] {
    return [...this.runningById.values()].flatMap(({ id, runtime }) => {
      const job = this.get(id);
      return job ? { job, tree: runtime?.tree ?? { roots: [] } } : [];
    });
  }

  /** The job that a process belongs to. This works before recovery too. */
  ownerOf(entry: ProcessEntry): Job | undefined {
    return this.all(({ runtime }) => runtime !== undefined && belongsTo(entry, processTreeOf(runtime)))[0];
  }

  /**
   * Resolves when the job has started, or is waiting in the queue. `alongside` runs in the transaction that stores the
   * job, before any process starts.
   */
  async start({ argv, envSource, variables, ...spec }: JobSpec, alongside?: (job: Job) => void): Promise<Job> {
    if (this.isClosed) throw hostQuit();
    if (spec.agentId) this.deps.checkAgent(spec.agentId, spec.kind);
    const hasTerminal = spec.kind === 'run';
    const record: JobRecord = {
      ...spec,
      id: randomUUID(),
      state: 'running',
      limitMs: hasTerminal ? undefined : (spec.limitMs ?? DEFAULT_LIMIT_MS),
      hasTerminal,
      startedAt: Date.now(),
      launch: { argv: argv ?? ['bash', '-c', spec.command], envSource, variables },
    };
    this.deps.store.db.transaction(() => {
      this.table.records.set(record.id, record);
      alongside?.(toJob(record));
    });
    const running = this.track(record.id);
    this.deleteEnded(record.agentId, KEPT_PER_AGENT);
    this.enqueue(running, record);
    await running.spawned;
    return this.get(record.id) ?? toJob(record);
  }

  /** Starts a job, and resolves when it has ended. */
  run(spec: JobSpec, { signal, onJob, isUrgent }: JobWatcher): Promise<Job> {
    return this.urgently(isUrgent ? [spec.cwd] : [], async () => {
      const job = await this.start(spec);
      onJob?.(job);
      return this.ended(job.id, signal);
    });
  }

  /** Resolves when the job has ended. If `signal` aborts first, the job is stopped and this throws the signal's reason. */
  async ended(id: string, signal?: AbortSignal): Promise<Job> {
    const stop = (): void => void this.stop(id).catch(() => {});
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    const ending = this.runningById.get(id)?.ended.promise ?? Promise.resolve(this.find(id));
    const job = await ending.finally(() => signal?.removeEventListener('abort', stop));
    signal?.throwIfAborted();
    return job;
  }

  /** Until `work` settles, jobs in these folders go first, because the user is waiting for them. */
  async urgently<Result>(folders: string[], work: () => Promise<Result>): Promise<Result> {
    const entry = [...folders];
    this.urgentFolders.add(entry);
    this.queue.advance();
    try {
      return await work();
    } finally {
      this.urgentFolders.delete(entry);
      this.queue.advance();
    }
  }

  /** The listener is called when a job gets processes. */
  onStart(listener: () => void): void {
    this.startListeners.push(listener);
  }

  capacityChanged(): void {
    this.queue.advance();
  }

  async stop(id: string): Promise<Job> {
    this.runningById.get(id)?.end({ state: 'stopped' });
    return this.ended(id);
  }

  /** For a job that holds more memory than it may. */
  async stopForLimit(id: string, message: string): Promise<Job> {
    this.runningById.get(id)?.end({ state: 'failed', cause: message, isOverLimit: true });
    return this.ended(id);
  }

  async stopAll(isWanted: (job: Job) => boolean = () => true): Promise<void> {
    await Promise.all(this.running().map(({ job }) => isWanted(job) && this.stop(job.id)));
  }

  async output(id: string): Promise<string> {
    const { hasTerminal } = this.find(id);
    if (!hasTerminal) return readLog(logPathOf(this.deps.home, id));
    const { runtime } = this.runningById.get(id) ?? {};
    const stored = (): string => lastScreenOf(id, this.table, this.deps).textWithScrollback;
    if (!runtime?.hasTerminal) return stored().trimEnd();
    return (await runtime.link.call('text', { ...runtime.terminal, scrollback: true }).catch(stored)).trimEnd();
  }

  openTerminal(id: string, onOutput: (output: TerminalOutput) => void, isPartial: boolean): TerminalView {
    return (this.runningById.get(id)?.viewers ?? new Viewers(() => lastScreenOf(id, this.table, this.deps))).open(
      onOutput,
      isPartial,
    );
  }

  /** Deletes an agent's ended jobs, but for the newest `kept`. Without an agent, the jobs that belong to none. */
  deleteEnded(agentId: string | undefined, kept = 0): void {
    for (const { id } of this.all((record) => record.agentId === agentId && record.state !== 'running').slice(kept)) {
      this.table.records.delete(id);
      this.deps.store.db.afterCommit(() => rmSync(logPathOf(this.deps.home, id), { force: true }));
    }
  }

  async recover(links: KeeperLink[]): Promise<void> {
    const reattach = async ({ id, hasTerminal, runtime: stored }: JobRecord): Promise<void> => {
      const link = links.find(({ instance }) => instance === stored?.keeperInstance);
      const running = this.track(id);
      if (!stored) return running.end(INTERRUPTED);
      const runtime = running.attach(stored, link);
      if (!hasTerminal) this.queue.occupy(id);
      await runtime.reattach().catch(() => {});
      const role = hasTerminal ? 'terminal' : 'server';
      const isEnding = this.table.records.get(id)?.ending !== undefined;
      if (isEnding || !runtime.has(role) || runtime.record.processes[role]?.exit) running.end(INTERRUPTED);
    };
    const left = this.table.records
      .values()
      .filter(({ id, state }) => state === 'running' && !this.runningById.has(id));
    const isQueued = ({ launch, ending }: JobRecord): boolean => launch !== undefined && !ending;
    // Those that run take their places first.
    const reattached = left.filter((record) => !isQueued(record)).map(reattach);
    for (const record of left.filter(isQueued)) this.enqueue(this.track(record.id), record);
    await Promise.all(reattached);
  }

  keeperDied(instance: string): void {
    for (const running of this.runningById.values()) {
      if (running.runtime?.record.keeperInstance !== instance) continue;
      running.runtime.keeperDied();
      running.end(INTERRUPTED);
    }
  }

  dispose(): void {
    this.isClosed = true;
    this.queue.clear();
    for (const running of this.runningById.values()) running.close(hostQuit());
  }

  private describe(record: JobRecord): Job {
    const queuePlace = this.queue.placeOf(record.id);
    return { ...toJob(record), ...(queuePlace && { queuePlace }) };
  }

  private announce(id: string): void {
    const job = this.get(id);
    if (job && !this.isClosed) this.deps.onChange(job);
  }

  private track(id: string): RunningJob {
    const running = new RunningJob(id, this.deps, this.table, {
      onEnding: () => this.queue.placeOf(id) && this.queue.leave(id),
      onEnded: () => this.runningById.delete(id),
      onGone: () => this.queue.leave(id),
    });
    if (this.isClosed) running.close(hostQuit());
    this.runningById.set(id, running);
    return running;
  }

  /** A server runs for as long as the user likes, so it takes no place. */
  private enqueue(running: RunningJob, record: JobRecord): void {
    const start = (): void => {
      running.start(record, () => {
        this.announce(record.id);
        for (const listener of this.startListeners) listener();
      });
    };
    if (record.hasTerminal) start();
    else this.queue.enter(record.id, start);
  }
}
