import { randomUUID } from 'node:crypto';
import { MusterError } from '../../shared/contract/errors';
import type { Job } from '../../shared/contract/jobs/schemas';
import { excerpt } from '../../shared/util/text';
import { Viewers } from '../agents/viewers';
import type { KeeperLink } from '../keeper/client/keeper-link';
import type { Keepers } from '../keeper/client/keepers';
import { describeExit, Runtime, type RuntimeRecord } from '../keeper/client/runtime';
import type { JournalRecord, LastScreen } from '../keeper/protocol';
import type { EnvironmentSource } from '../platform/folder-environment';
import { parseJson } from '../platform/lines';
import type { Log } from '../platform/log';
import type { MemoryScopes } from '../platform/memory-scopes';
import type { Environment } from '../platform/spawn';
import type { Command } from '../sandbox/policy';
import type { Store } from '../store/store';
import { failureIn, withRelativePaths } from './failure';
import type { JobTable } from './job-table';
import { readLog } from './log';
import { type JobRecord, type RunnerResult, runnerResultSchema, toJob } from './record';
import type { JobSandboxes } from './sandboxing';
import { commandOf, logPathOf, type SpawnDeps, spawnJob } from './spawn';

export const INTERRUPTED: RunnerResult = {
  state: 'stopped',
  cause: 'its process was lost, as in a restart of the machine',
};

export interface RunningJobDeps extends SpawnDeps {
  store: Store;
  keepers: Keepers;
  log: Log;
  memoryScopes: MemoryScopes;
  sandboxes(): JobSandboxes;
  env(source: EnvironmentSource): Promise<Environment>;
  onChange(job: Job): void;
  /** Called in the transaction that ends the job. */
  onEnded(job: Job, output: string): void;
}

interface Listener {
  /** Its result is stored, and its processes are about to be stopped. */
  onEnding(): void;
  /** Its outcome is committed. */
  onEnded(): void;
  /** Nothing more will happen, even if ending it has failed. */
  onGone(): void;
}

export const lastScreenOf = (id: string, table: JobTable, { terminalSize }: SpawnDeps): LastScreen =>
  table.screen(id) ?? { ...terminalSize(), snapshot: '', text: '', textWithScrollback: '' };

/** One job that has not ended: starts its process, follows it, and stores its outcome. */
export class RunningJob {
  readonly id: string;
  readonly viewers: Viewers;
  readonly ended = Promise.withResolvers<Job>();
  /** Absent while it waits in the queue. */
  runtime: Runtime | undefined;
  spawned: Promise<unknown> | undefined;
  private readonly deps: RunningJobDeps;
  private readonly table: JobTable;
  private readonly listener: Listener;
  private finishing: Promise<void> | undefined;
  private hasEnded = false;
  private isClosed = false;

  constructor(id: string, deps: RunningJobDeps, table: JobTable, listener: Listener) {
    this.id = id;
    this.deps = deps;
    this.table = table;
    this.listener = listener;
    this.viewers = new Viewers(() => lastScreenOf(id, table, deps));
    this.ended.promise.catch(() => {});
  }

  private get record(): JobRecord | undefined {
    return this.table.records.get(this.id);
  }

  private get job(): Job {
    if (!this.record) throw new MusterError('not-found', `There is no job ${this.id}.`);
    return toJob(this.record);
  }

  /** `afterwards` runs once its process has started, or has failed to. */
  start(record: JobRecord, afterwards: () => void): void {
    this.spawned = this.launch(record)
      .catch((error: Error) => this.end({ state: 'failed', cause: error.message }))
      .then(afterwards);
    // Only a fault of the database gets here, and the host halts on that.
    this.spawned.catch(() => {});
  }

  /** Its process goes on, for the next host. */
  close(reason: Error): void {
    this.isClosed = true;
    this.ended.reject(reason);
  }

  private update(fields: Partial<JobRecord>): void {
    if (this.record) this.table.records.set(this.id, { ...this.record, ...fields });
  }

  private async launch(record: JobRecord): Promise<void> {
    const { id, kind, launch } = record;
    const { keepers, home, env } = this.deps;
    if (!launch) return;
    const login = await env({ ...launch.envSource, runsAgentCode: kind !== 'hook' });
    const link = await keepers.ensure();
    const plain = commandOf(record, launch.argv, { ...login, ...launch.variables, MUSTER_HOME: home });
    const { command, ...fields } = await this.inSandbox(record, plain);
    // A job that is stopped meanwhile may have ended before its sandbox was made.
    if (this.finishing && fields.isSandboxed) this.deps.sandboxes().discard(id);
    if (this.isClosed || this.finishing) return;
    const stored = { id: randomUUID(), keeperInstance: link.instance, processes: {} };
    this.update({ ...fields, launch: undefined, runtime: stored, startedAt: Date.now() });
    const runtime = this.attach(stored, link);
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

  attach(stored: RuntimeRecord, link: KeeperLink | undefined): Runtime {
    const { viewers } = this;
    // A runtime changes its record in place, so it gets a copy.
    const runtime: Runtime = new Runtime(structuredClone(stored), link, this.deps.home, {
      commit: (change, afterwards) => this.commitRuntime(runtime, change, afterwards),
      takeLive: () => false,
      onRecord: (role, entry) => this.onJournalRecord(role === 'terminal', entry),
      onSignal: () => {},
      onTerminal: () => viewers.switchTo(runtime),
      confine: (spec) => this.deps.memoryScopes.wrap(stored.id, spec),
    });
    this.runtime = runtime;
    return runtime;
  }

  private commitRuntime({ record }: Runtime, change: () => void, afterwards?: () => void): void {
    if (this.isClosed || this.record?.state !== 'running') return;
    const { db } = this.deps.store;
    const before = structuredClone(record);
    db.transaction(() => {
      db.onRollback(() => Object.assign(record, before));
      change();
      this.update({ runtime: structuredClone(record) });
      if (afterwards) db.afterCommit(afterwards);
    });
  }

  private onJournalRecord(hasTerminal: boolean, entry: JournalRecord): void {
    if (entry.type === 'line' && entry.stream === 'stdout')
      this.setEnding(runnerResultSchema.safeParse(parseJson(entry.text)).data);
    if (entry.type !== 'exit') return;
    const { code, signal } = entry;
    // Without a terminal the exit code is the runner's, and only the line that it prints says that the job passed.
    if (hasTerminal && !signal) this.end({ state: code === 0 ? 'passed' : 'failed', exitCode: code });
    else this.end({ state: 'failed', cause: `it ${describeExit(entry)}` });
  }

  /** The first result counts. */
  private setEnding(ending: RunnerResult | undefined): void {
    if (!this.record?.ending) this.update({ ending });
  }

  /** Stores the result, and then stops the job's processes in the background. */
  end(ending: RunnerResult): void {
    if (this.isClosed || this.hasEnded) return;
    this.setEnding(ending);
    this.deps.store.db.afterCommit(() => {
      this.listener.onEnding();
      this.finishing ??= this.finish()
        .catch((error: unknown) => {
          this.ended.reject(error);
          if (!this.isClosed && !(error instanceof MusterError))
            this.deps.log(`Could not end the job ${this.id}`, error);
        })
        .finally(() => this.listener.onGone());
    });
  }

  /** A job that was killed may have met the kernel's memory limit. */
  private async resultOf(): Promise<RunnerResult> {
    const { ending = INTERRUPTED, runtime, command = '' } = this.record ?? {};
    if (!runtime || ending.state !== 'failed' || ending.isOverLimit) return ending;
    const cause = await this.deps.memoryScopes.explainKill(runtime.id, `It was running \`${excerpt(command, 100)}\`.`);
    return cause ? { state: 'failed', cause, isOverLimit: true } : ending;
  }

  private async finish(): Promise<void> {
    const { id, viewers, ended } = this;
    const { hasTerminal, cwd } = this.job;
    const { runtime } = this;
    if (runtime) await this.spawned;
    await runtime?.stop({ includeDetached: true });
    await runtime?.exitReported(hasTerminal ? 'terminal' : 'server');
    const screen = await runtime?.lastScreen();
    const output = hasTerminal
      ? (screen?.textWithScrollback.trimEnd() ?? '')
      : await readLog(logPathOf(this.deps.home, id));
    const { state, exitCode, cause, isOverLimit } = await this.resultOf();
    const hasFailed = state === 'failed' || state === 'timed-out';
    const { sandbox, isSandboxed } = this.record ?? {};
    const sandboxes = this.deps.sandboxes();
    const refused = sandbox && isSandboxed && hasFailed ? await sandboxes.explain(this.job, sandbox, output) : {};
    if (this.isClosed) return;
    if (sandbox) sandboxes.discard(id);
    const { summary, failingLines } = hasFailed ? failureIn(withRelativePaths(output, cwd)) : {};
    const outcome = { state, exitCode, summary: cause ?? summary, failingLines, isOverLimit, endedAt: Date.now() };
    const job = { ...this.job, ...outcome, ...refused };
    this.deps.store.db.transaction(() => {
      this.update({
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
    this.hasEnded = true;
    this.listener.onEnded();
    viewers.switchTo(undefined);
    runtime?.release();
    this.deps.onChange(job);
    ended.resolve(job);
  }
}
