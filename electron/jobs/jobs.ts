import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import type { TerminalOutput, TerminalView } from '../../shared/contract/agents/terminal';
import { MusterError } from '../../shared/contract/errors';
import type { Job } from '../../shared/contract/jobs/schemas';
import { describeJob } from '../../shared/format/work-wording';
import { excerpt } from '../../shared/util/text';
import { Viewers } from '../agents/viewers';
import type { KeeperLink } from '../keeper/client/keeper-link';
import type { Keepers } from '../keeper/client/keepers';
import { describeExit, processTreeOf, Runtime, type RuntimeRecord } from '../keeper/client/runtime';
import type { JournalRecord, LastScreen } from '../keeper/protocol';
import { CapacityQueue } from '../platform/capacity-queue';
import type { EnvironmentSource } from '../platform/folder-environment';
import { parseJson } from '../platform/lines';
import type { Log } from '../platform/log';
import type { MemoryScopes } from '../platform/memory-scopes';
import { belongsTo, type ProcessEntry, type ProcessTree } from '../platform/processes';
import type { Environment } from '../platform/spawn';
import type { Command } from '../sandbox/policy';
import type { Store } from '../store/store';
import { failureIn, withRelativePaths } from './failure';
import { JobTable } from './job-table';
import { coversFolder } from './leases';
import { readLog } from './log';
import { type JobRecord, type RunnerResult, runnerResultSchema, toJob } from './record';
import type { JobSandboxes } from './sandboxing';
import { commandOf, logPathOf, type SpawnDeps, spawnJob } from './spawn';
import type { JobWatcher } from './watcher';

const DEFAULT_LIMIT_MS = 30 * 60_000;
const KEPT_PER_AGENT = 30;
const INTERRUPTED: RunnerResult = { state: 'stopped', cause: 'its process was lost, as in a restart of the machine' };

interface JobDeps extends SpawnDeps {
  store: Store;
  keepers: Keepers;
  log: Log;
  memoryScopes: MemoryScopes;
  sandboxes(): JobSandboxes;
  env(source: EnvironmentSource): Promise<Environment>;
  /** How many jobs may run at once. */
  capacity(): number;
  /** Throws if no job of this kind may start for the agent. */
  checkAgent(agentId: string, kind: Job['kind']): void;
  onChange(job: Job): void;
  /** Called in the transaction that ends the job. */
  onEnded(job: Job, output: string): void;
}

export interface JobSpec
  extends Pick<JobRecord, 'kind' | 'agentId' | 'command' | 'cwd' | 'tree' | 'checkKey' | 'limitMs' | 'sandbox'> {
  /** By default the command is a line of bash. */
  argv?: string[];
  envSource: EnvironmentSource;
  variables: Environment;
}

/** A job that has not ended. */
interface RunningJob {
  id: string;
  /** Absent while it waits in the queue. */
  runtime?: Runtime;
  viewers: Viewers;
  ended: PromiseWithResolvers<Job>;
  spawned?: Promise<unknown>;
  finishing?: Promise<void>;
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
    this.end(id, { state: 'stopped' });
    return this.ended(id);
  }

  /** For a job that holds more memory than it may. */
  async stopForLimit(id: string, message: string): Promise<Job> {
    this.end(id, { state: 'failed', cause: message, isOverLimit: true });
    return this.ended(id);
  }

  async stopAll(isWanted: (job: Job) => boolean = () => true): Promise<void> {
    await Promise.all(this.running().map(({ job }) => isWanted(job) && this.stop(job.id)));
  }

  async output(id: string): Promise<string> {
    const { hasTerminal } = this.find(id);
    if (!hasTerminal) return readLog(logPathOf(this.deps.home, id));
    const { runtime } = this.runningById.get(id) ?? {};
    const stored = (): string => this.lastScreen(id).textWithScrollback;
    if (!runtime?.hasTerminal) return stored().trimEnd();
    return (await runtime.link.call('text', { ...runtime.terminal, scrollback: true }).catch(stored)).trimEnd();
  }

  openTerminal(id: string, onOutput: (output: TerminalOutput) => void, isPartial: boolean): TerminalView {
    return (this.runningById.get(id)?.viewers ?? new Viewers(() => this.lastScreen(id))).open(onOutput, isPartial);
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
      if (!stored) return this.end(id, INTERRUPTED);
      const runtime = this.attachRuntime(running, stored, link);
      if (!hasTerminal) this.queue.occupy(id);
      await runtime.reattach().catch(() => {});
      const role = hasTerminal ? 'terminal' : 'server';
      const isEnding = this.table.records.get(id)?.ending !== undefined;
      if (isEnding || !runtime.has(role) || runtime.record.processes[role]?.exit) this.end(id, INTERRUPTED);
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
    for (const { id, runtime } of this.runningById.values()) {
      if (runtime?.record.keeperInstance !== instance) continue;
      runtime.keeperDied();
      this.end(id, INTERRUPTED);
    }
  }

  dispose(): void {
    this.isClosed = true;
    this.queue.clear();
    for (const { ended } of this.runningById.values()) ended.reject(hostQuit());
  }

  private describe(record: JobRecord): Job {
    const queuePlace = this.queue.placeOf(record.id);
    return { ...toJob(record), ...(queuePlace && { queuePlace }) };
  }

  private announce(id: string): void {
    const job = this.get(id);
    if (job && !this.isClosed) this.deps.onChange(job);
  }

  private lastScreen(id: string): LastScreen {
    return this.table.screen(id) ?? { ...this.deps.terminalSize(), snapshot: '', text: '', textWithScrollback: '' };
  }

  private update(id: string, fields: Partial<JobRecord>): void {
    const record = this.table.records.get(id);
    if (record) this.table.records.set(id, { ...record, ...fields });
  }

  private track(id: string): RunningJob {
    const running = { id, viewers: new Viewers(() => this.lastScreen(id)), ended: Promise.withResolvers<Job>() };
    running.ended.promise.catch(() => {});
    this.runningById.set(id, running);
    return running;
  }

  /** A server runs for as long as the user likes, so it takes no place. */
  private enqueue(running: RunningJob, record: JobRecord): void {
    const start = (): void => {
      running.spawned = this.launch(running, record)
        .catch((error: Error) => this.end(record.id, { state: 'failed', cause: error.message }))
        .then(() => {
          this.announce(record.id);
          for (const listener of this.startListeners) listener();
        });
      // Only a fault of the database gets here, and the host halts on that.
      running.spawned.catch(() => {});
    };
    if (record.hasTerminal) start();
    else this.queue.enter(record.id, start);
  }

  private async launch(running: RunningJob, record: JobRecord): Promise<void> {
    const { id, kind, launch } = record;
    const { keepers, home, env } = this.deps;
    if (!launch) return;
    const login = await env({ ...launch.envSource, runsAgentCode: kind !== 'hook' });
    const link = await keepers.ensure();
    const plain = commandOf(record, launch.argv, { ...login, ...launch.variables, MUSTER_HOME: home });
    const { command, ...fields } = await this.inSandbox(record, plain);
    // A job that is stopped meanwhile may have ended before its sandbox was made.
    if (running.finishing && fields.isSandboxed) this.deps.sandboxes().discard(id);
    if (this.isClosed || running.finishing) return;
    const stored = { id: randomUUID(), keeperInstance: link.instance, processes: {} };
    this.update(id, { ...fields, launch: undefined, runtime: stored, startedAt: Date.now() });
    const runtime = this.attachRuntime(running, stored, link);
    await spawnJob(this.deps, record, runtime, command);
  }

  private async inSandbox(
    { id, sandbox, checkKey }: JobRecord,
    command: Command,
  ): Promise<{ command: Command } & Pick<JobRecord, 'isSandboxed' | 'checkKey'>> {
    if (!sandbox) return { command };
    const sandboxes = this.deps.sandboxes();
    const wrapped = await sandboxes.wrap(id, sandbox, command);
    // If the allowances changed while it waited, its result is not one for those that its key names.
    const isAsAsked = checkKey && sandbox.key === (await sandboxes.keyOf(sandbox.workspaceId));
    return { command: wrapped ?? command, isSandboxed: Boolean(wrapped), checkKey: isAsAsked ? checkKey : undefined };
  }

  private attachRuntime(running: RunningJob, stored: RuntimeRecord, link: KeeperLink | undefined): Runtime {
    const { id, viewers } = running;
    // A runtime changes its record in place, so it gets a copy.
    const runtime: Runtime = new Runtime(structuredClone(stored), link, this.deps.home, {
      commit: (change, afterwards) => this.commitRuntime(id, runtime, change, afterwards),
      takeLive: () => false,
      onRecord: (role, entry) => this.onJournalRecord(id, role === 'terminal', entry),
      onSignal: () => {},
      onTerminal: () => viewers.switchTo(runtime),
      confine: (spec) => this.deps.memoryScopes.wrap(stored.id, spec),
    });
    running.runtime = runtime;
    return runtime;
  }

  private commitRuntime(id: string, { record }: Runtime, change: () => void, afterwards?: () => void): void {
    if (this.isClosed || this.table.records.get(id)?.state !== 'running') return;
    const { db } = this.deps.store;
    const before = structuredClone(record);
    db.transaction(() => {
      db.onRollback(() => Object.assign(record, before));
      change();
      this.update(id, { runtime: structuredClone(record) });
      if (afterwards) db.afterCommit(afterwards);
    });
  }

  private onJournalRecord(id: string, hasTerminal: boolean, entry: JournalRecord): void {
    if (entry.type === 'line' && entry.stream === 'stdout')
      this.setEnding(id, runnerResultSchema.safeParse(parseJson(entry.text)).data);
    if (entry.type !== 'exit') return;
    const { code, signal } = entry;
    // Without a terminal the exit code is the runner's, and only the line that it prints says that the job passed.
    if (hasTerminal && !signal) this.end(id, { state: code === 0 ? 'passed' : 'failed', exitCode: code });
    else this.end(id, { state: 'failed', cause: `it ${describeExit(entry)}` });
  }

  /** The first result counts. */
  private setEnding(id: string, ending: RunnerResult | undefined): void {
    if (!this.table.records.get(id)?.ending) this.update(id, { ending });
  }

  /** Stores the result, and then stops the job's processes in the background. */
  private end(id: string, ending: RunnerResult): void {
    const running = this.runningById.get(id);
    if (!running || this.isClosed) return;
    this.setEnding(id, ending);
    this.deps.store.db.afterCommit(() => {
      if (this.queue.placeOf(id)) this.queue.leave(id);
      running.finishing ??= this.finish(running)
        .catch((error: unknown) => {
          running.ended.reject(error);
          if (!this.isClosed && !(error instanceof MusterError)) this.deps.log(`Could not end the job ${id}`, error);
        })
        .finally(() => this.queue.leave(id));
    });
  }

  /** A job that was killed may have met the kernel's memory limit. */
  private async resultOf(id: string): Promise<RunnerResult> {
    const { ending = INTERRUPTED, runtime, command = '' } = this.table.records.get(id) ?? {};
    if (!runtime || ending.state !== 'failed' || ending.isOverLimit) return ending;
    const cause = await this.deps.memoryScopes.explainKill(runtime.id, `It was running \`${excerpt(command, 100)}\`.`);
    return cause ? { state: 'failed', cause, isOverLimit: true } : ending;
  }

  private async finish(running: RunningJob): Promise<void> {
    const { id, viewers, ended } = running;
    const { hasTerminal, cwd } = this.find(id);
    const { runtime } = running;
    if (runtime) await running.spawned;
    await runtime?.stop({ includeDetached: true });
    await runtime?.exitReported(hasTerminal ? 'terminal' : 'server');
    const screen = await runtime?.lastScreen();
    const output = hasTerminal
      ? (screen?.textWithScrollback.trimEnd() ?? '')
      : await readLog(logPathOf(this.deps.home, id));
    const { state, exitCode, cause, isOverLimit } = await this.resultOf(id);
    const hasFailed = state === 'failed' || state === 'timed-out';
    const { sandbox, isSandboxed } = this.table.records.get(id) ?? {};
    const sandboxes = this.deps.sandboxes();
    const refused = sandbox && isSandboxed && hasFailed ? await sandboxes.explain(this.find(id), sandbox, output) : {};
    if (this.isClosed) return;
    if (sandbox) sandboxes.discard(id);
    const { summary, failingLines } = hasFailed ? failureIn(withRelativePaths(output, cwd)) : {};
    const outcome = { state, exitCode, summary: cause ?? summary, failingLines, isOverLimit, endedAt: Date.now() };
    const job = { ...this.find(id), ...outcome, ...refused };
    this.deps.store.db.transaction(() => {
      this.update(id, {
        ...outcome,
        ...refused,
        sandbox: undefined,
        launch: undefined,
        runtime: undefined,
        ending: undefined,
      });
      if (screen) this.table.saveScreen(id, screen);
      this.deps.onEnded(job, output);
    });
    this.runningById.delete(id);
    viewers.switchTo(undefined);
    runtime?.release();
    this.deps.onChange(job);
    ended.resolve(job);
  }
}
