import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Size, TerminalOutput, TerminalView } from '../../shared/contract/agents/terminal';
import { MusterError } from '../../shared/contract/errors';
import type { Job } from '../../shared/contract/jobs/schemas';
import { describeJob } from '../../shared/format/work-wording';
import { Viewers } from '../agents/viewers';
import type { KeeperLink } from '../keeper/client/keeper-link';
import type { Keepers } from '../keeper/client/keepers';
import { describeExit, processTreeOf, Runtime } from '../keeper/client/runtime';
import type { JournalRecord, LastScreen } from '../keeper/protocol';
import type { EnvironmentSource } from '../platform/folder-environment';
import { parseJson } from '../platform/lines';
import type { Log } from '../platform/log';
import { withTerminal } from '../platform/login-environment';
import { privateFolder } from '../platform/paths';
import { belongsTo, type ProcessEntry, type ProcessTree } from '../platform/processes';
import type { Environment } from '../platform/spawn';
import { JobTable } from '../store/jobs';
import type { Store } from '../store/store';
import { failureIn, withRelativePaths } from './failure';
import { readLog } from './log';
import { type JobRecord, type RunnerResult, type RunnerSpec, toJob } from './record';

export const DEFAULT_LIMIT_MS = 30 * 60_000;
const KEPT_PER_AGENT = 30;

interface JobDeps {
  home: string;
  entriesDir: string;
  store: Store;
  keepers: Keepers;
  log: Log;
  env(place: EnvironmentSource): Promise<Environment>;
  terminalSize(): Size;
  onChange(job: Job): void;
  /** Called in the transaction that ends the job. */
  onEnded(job: Job, output: string): void;
}

export interface JobSpec
  extends Pick<JobRecord, 'kind' | 'agentId' | 'command' | 'cwd' | 'tree' | 'checkKey' | 'limitMs'> {
  /** By default the command is a line of bash. */
  argv?: string[];
  place: EnvironmentSource;
  variables: Environment;
}

interface Live {
  runtime: Runtime;
  viewers: Viewers;
  ended: PromiseWithResolvers<Job>;
  spawned?: Promise<unknown>;
  finishing?: Promise<void>;
}

/** A failure that a job's output tells more of. */
export class JobError extends MusterError {
  readonly job: Job;

  constructor(code: MusterError['code'], job: Job, before = '') {
    super(code, `${before}${describeJob(job)}`);
    this.job = job;
  }
}

/** Runs and stores set-up commands and git hooks. The keeper holds their processes, so they outlast the host. */
export class Jobs {
  private readonly deps: JobDeps;
  private readonly table: JobTable<JobRecord>;
  private readonly records: Map<string, JobRecord>;
  private readonly live = new Map<string, Live>();
  private isClosed = false;

  constructor(deps: JobDeps) {
    this.deps = deps;
    this.table = new JobTable(deps.store.db);
    this.records = new Map(this.table.all().map((record) => [record.id, record]));
  }

  /** Newest first. */
  all(isWanted: (record: JobRecord) => boolean = () => true): Job[] {
    return [...this.records.values().filter(isWanted).map(toJob)].reverse();
  }

  /** The latest of each kind, in brief. */
  latestOf(agentId: string): Job[] {
    const own = this.records.values().filter((record) => record.agentId === agentId);
    return [...new Map(own.map((record) => [record.kind, record])).values()].map((record) => ({
      ...toJob(record),
      failingLines: undefined,
    }));
  }

  get(id: string | undefined): Job | undefined {
    const record = this.records.get(id ?? '');
    return record && toJob(record);
  }

  find(idOrStart: string): Job {
    const [job, another] = this.all(({ id }) => id.startsWith(idOrStart));
    if (!job) throw new MusterError('not-found', `There is no job ${idOrStart}.`);
    if (another) throw new MusterError('invalid', `Several jobs start with ${idOrStart}; give more of the id.`);
    return job;
  }

  processIds(): string[] {
    const processes = [...this.records.values()].flatMap(({ runtime }) => Object.values(runtime?.processes ?? {}));
    return processes.map(({ processId }) => processId);
  }

  running(): { job: Job; tree: ProcessTree }[] {
    return [...this.live].flatMap(([id, { runtime }]) => ({ job: this.find(id), tree: runtime.tree }));
  }

  /** The job that a process is part of, also before the host has picked its jobs up. */
  ownerOf(entry: ProcessEntry): Job | undefined {
    return this.all(({ runtime }) => runtime !== undefined && belongsTo(entry, processTreeOf(runtime)))[0];
  }

  /** `stored` runs in the transaction that stores it, before any process starts. */
  async start({ argv, place, variables, ...spec }: JobSpec, stored?: (job: Job) => void): Promise<Job> {
    const runsAgentCode = spec.kind !== 'hook';
    const [login, link] = await Promise.all([this.deps.env({ ...place, runsAgentCode }), this.deps.keepers.ensure()]);
    if (this.isClosed) throw hostQuit();
    const hasTerminal = spec.kind === 'run';
    const record: JobRecord = {
      ...spec,
      id: randomUUID(),
      state: 'running',
      limitMs: hasTerminal ? undefined : (spec.limitMs ?? DEFAULT_LIMIT_MS),
      hasTerminal,
      startedAt: Date.now(),
      runtime: { id: randomUUID(), keeperInstance: link.instance, processes: {} },
    };
    this.deps.store.db.transaction(() => {
      this.table.save(record);
      stored?.(toJob(record));
    });
    this.records.set(record.id, record);
    const live = this.makeLive(record, link);
    this.prune(record.agentId);
    const env = { ...login, ...variables, MUSTER_HOME: this.deps.home };
    live.spawned = this.spawn(record, live.runtime, argv ?? ['bash', '-c', spec.command], env).catch((error: Error) =>
      this.finishSoon(record, { state: 'failed', cause: error.message }),
    );
    await live.spawned;
    this.deps.onChange(toJob(record));
    return toJob(record);
  }

  /** Resolves when it has ended. If `signal` aborts first, it is stopped and this throws the signal's reason. */
  async ended(id: string, signal?: AbortSignal): Promise<Job> {
    const stop = (): void => void this.stop(id).catch(() => {});
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    const ending = this.live.get(id)?.ended.promise ?? Promise.resolve(this.find(id));
    const job = await ending.finally(() => signal?.removeEventListener('abort', stop));
    signal?.throwIfAborted();
    return job;
  }

  async stop(id: string): Promise<Job> {
    const record = this.records.get(id);
    if (record) this.finishSoon(record, { state: 'stopped' });
    return this.ended(id);
  }

  async stopAll(isWanted: (job: Job) => boolean = () => true): Promise<void> {
    await Promise.all(this.running().map(({ job }) => isWanted(job) && this.stop(job.id)));
  }

  async output(id: string): Promise<string> {
    const { hasTerminal } = this.find(id);
    if (!hasTerminal) return readLog(this.logPath(id));
    const { runtime } = this.live.get(id) ?? {};
    const stored = (): string => this.lastScreen(id).textWithScrollback;
    if (!runtime?.hasTerminal) return stored().trimEnd();
    return (await runtime.link.call('text', { ...runtime.terminal, scrollback: true }).catch(stored)).trimEnd();
  }

  openTerminal(id: string, onOutput: (output: TerminalOutput) => void, isPartial: boolean): TerminalView {
    return (this.live.get(id)?.viewers ?? new Viewers(() => this.lastScreen(id))).open(onOutput, isPartial);
  }

  /** Deletes the jobs that have ended of an agent, or with none those that belong to no agent. */
  forget(agentId: string | undefined): void {
    for (const { id } of this.all((record) => record.agentId === agentId && record.state !== 'running'))
      this.remove(id);
  }

  async recover(links: KeeperLink[]): Promise<void> {
    const recoverOne = async (record: JobRecord): Promise<void> => {
      const link = links.find(({ instance }) => instance === record.runtime?.keeperInstance);
      const { runtime } = this.makeLive(record, link);
      await runtime.reattach().catch(() => {});
      const role = record.hasTerminal ? 'terminal' : 'server';
      if (record.ending || !runtime.has(role) || runtime.record.processes[role]?.exit)
        this.finishSoon(record, INTERRUPTED);
    };
    await Promise.all([...this.records.values().filter(({ state }) => state === 'running')].map(recoverOne));
  }

  keeperDied(instance: string): void {
    for (const [id, { runtime }] of this.live) {
      const record = this.records.get(id);
      if (!record || runtime.record.keeperInstance !== instance) continue;
      runtime.keeperDied();
      this.finishSoon(record, INTERRUPTED);
    }
  }

  dispose(): void {
    this.isClosed = true;
    for (const { ended } of this.live.values()) ended.reject(hostQuit());
  }

  private logPath(id: string): string {
    return join(this.deps.home, 'jobs', `${id}.log`);
  }

  private lastScreen(id: string): LastScreen {
    const blank = { ...this.deps.terminalSize(), snapshot: '', text: '', textWithScrollback: '' };
    return this.table.screen<LastScreen>(id) ?? blank;
  }

  private spawn(record: JobRecord, runtime: Runtime, argv: string[], env: Environment): Promise<void> {
    const { id, kind, cwd, limitMs } = record;
    const { home, entriesDir, terminalSize } = this.deps;
    const [file = '', ...args] = argv;
    if (limitMs === undefined)
      return runtime.spawn('terminal', {
        label: kind,
        file,
        args,
        cwd,
        env: withTerminal(env),
        terminal: { ...terminalSize(), osc: [] },
      });
    privateFolder(join(home, 'jobs'));
    // With CI set, test runners do not watch. Hooks go without it, since some skip themselves there.
    const spec: RunnerSpec = {
      argv,
      cwd,
      env: { ...env, ...(kind !== 'hook' && { CI: 'true' }) },
      logPath: this.logPath(id),
      limitMs,
    };
    return runtime.spawn('server', {
      label: kind,
      file: process.execPath,
      args: [join(entriesDir, 'job.js'), runtime.writeFile('job.json', JSON.stringify(spec))],
      cwd: home,
      env: { PATH: env.PATH ?? '', HOME: env.HOME ?? '', ELECTRON_RUN_AS_NODE: '1' },
    });
  }

  private makeLive(record: JobRecord, link: KeeperLink | undefined): Live {
    const { db } = this.deps.store;
    const viewers = new Viewers(() => this.lastScreen(record.id));
    const runtime: Runtime = new Runtime(
      record.runtime ?? { id: record.id, keeperInstance: '', processes: {} },
      link,
      this.deps.home,
      {
        commit: (change, afterwards) => {
          if (this.isClosed || record.state !== 'running') return;
          db.transaction(() => {
            change();
            this.table.save(record);
            if (afterwards) db.afterCommit(afterwards);
          });
        },
        takeLive: () => false,
        onRecord: (_role, journalled) => this.onRecord(record, journalled),
        onSignal: () => {},
        onTerminal: () => viewers.switchTo(runtime),
      },
    );
    const live = { runtime, viewers, ended: Promise.withResolvers<Job>() };
    live.ended.promise.catch(() => {});
    this.live.set(record.id, live);
    return live;
  }

  private onRecord(record: JobRecord, journalled: JournalRecord): void {
    if (journalled.type === 'line' && journalled.stream === 'stdout')
      record.ending ??= parseJson(journalled.text) as RunnerResult | undefined;
    if (journalled.type !== 'exit') return;
    const { code, signal } = journalled;
    // Only the runner's own line says that a job without a terminal has passed.
    const isAnswer = record.hasTerminal && !signal;
    this.finishSoon(
      record,
      isAnswer
        ? { state: code === 0 ? 'passed' : 'failed', exitCode: code }
        : { state: 'failed', cause: `it ${describeExit(journalled)}` },
    );
  }

  /** The first ending given stands. */
  private finishSoon(record: JobRecord, ending: RunnerResult): void {
    const live = this.live.get(record.id);
    if (!live || this.isClosed) return;
    record.ending ??= ending;
    this.table.save(record);
    live.finishing ??= this.finish(record, live).catch((error: unknown) => {
      live.ended.reject(error);
      if (!this.isClosed && !(error instanceof MusterError)) this.deps.log(`Could not end a ${record.kind} job`, error);
    });
  }

  private async finish(record: JobRecord, live: Live): Promise<void> {
    const { runtime, viewers, ended } = live;
    // This also lets the transaction that reported the exit commit.
    await live.spawned;
    await runtime.stop({ includeDetached: true });
    await runtime.exitReported(record.hasTerminal ? 'terminal' : 'server');
    const screen = await runtime.lastScreen();
    const output = record.hasTerminal
      ? (screen?.textWithScrollback.trimEnd() ?? '')
      : await readLog(this.logPath(record.id));
    if (this.isClosed) return;
    const { state, exitCode, cause } = record.ending ?? INTERRUPTED;
    const { summary, failingLines } =
      state === 'failed' || state === 'timed-out' ? failureIn(withRelativePaths(output, record.cwd)) : {};
    const outcome = { state, exitCode, summary: cause ?? summary, failingLines, endedAt: Date.now() };
    this.deps.store.db.transaction(() => {
      Object.assign(record, outcome, { runtime: undefined, ending: undefined });
      this.table.save(record);
      if (screen) this.table.saveScreen(record.id, screen);
      this.deps.onEnded(toJob(record), output);
    });
    this.live.delete(record.id);
    viewers.switchTo(undefined);
    runtime.release();
    this.deps.onChange(toJob(record));
    ended.resolve(toJob(record));
  }

  private prune(agentId: string | undefined): void {
    const ended = this.all((record) => record.agentId === agentId && record.state !== 'running');
    for (const { id } of ended.slice(KEPT_PER_AGENT)) this.remove(id);
  }

  private remove(id: string): void {
    this.table.remove(id);
    this.records.delete(id);
    rmSync(this.logPath(id), { force: true });
  }
}

const INTERRUPTED: RunnerResult = { state: 'stopped', cause: 'its process was lost, as in a restart of the machine' };

const hostQuit = (): MusterError => new MusterError('no-host', 'The host has quit.');
