import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { ErrorData } from '../../shared/contract/error-data';
import { errorData, MusterError } from '../../shared/contract/errors';
import type { Job, Operation, OperationKind } from '../../shared/contract/jobs/schemas';
import { describeJob } from '../../shared/format/work-wording';
import type { Agents } from '../agents/agents';
import type { Log } from '../platform/log';
import { Staged } from '../store/staged';
import type { Store } from '../store/store';
import type { Jobs } from './jobs';
import { JobError } from './jobs';
import { coversFolder, type Lease, type Leases, unlessAborted } from './leases';
import { type OperationRecord, type OperationSchemas, OperationTable } from './operation-table';
import type { OperationProgress } from './watcher';

export interface OperationContext<Params, Plan> extends OperationProgress {
  agentId: string;
  params: Params;
  /** Present if an earlier host had begun to write. Every step after the plan must be safe to repeat. */
  plan?: Plan;
  /** Adds a checkout to the lease, for an operation that finds out late that it writes there. */
  extendLease(key: string): void;
  /** Stores the plan, and returns it. */
  commit(plan: Plan): Plan;
}

export type OperationScope = 'checkout' | 'all';
type FinishListener = (agentId: string, scope: OperationScope) => Promise<void>;

export interface OperationType<Params, Plan, Result> {
  schemas: OperationSchemas<Params, Plan, Result>;
  /** Shown until it reports progress. */
  label: string;
  run(context: OperationContext<Params, Plan>): Promise<Result>;
  /** What was done, in a sentence. */
  describe(result: Result, params: Params): string;
  /** The branch that the user chose instead of the agent's base. */
  ontoOf?(params: Params): string | undefined;
  /** Whose git status is up to date when its caller gets the result: the agents in its checkout, or all agents. */
  affects?: OperationScope;
  /** Its success is shown only if it came after a restart. The transcript has a note of it either way. */
  isQuiet?: boolean;
  /** Whether this result is shown in spite of `isQuiet`. */
  hasWarning?(result: Result): boolean;
  /** Tells the user what a cancel leaves, if that is not "Nothing was changed." */
  afterCancel?: string;
}

export interface OperationRequest<Params> extends Pick<OperationRecord, 'agentId' | 'keys' | 'purpose'> {
  params: Params;
}

/** Starts an operation and resolves with its result. `prepare` is not called for a known id. */
export type StartOperation<Params, Result> = (
  id: string | undefined,
  target: string,
  prepare: () => OperationRequest<Params> | Promise<OperationRequest<Params>>,
) => Promise<Result>;

type AnyType = OperationType<unknown, unknown, unknown>;
type Outcome = NonNullable<OperationRecord['outcome']>;

interface Running {
  record: Staged<OperationRecord>;
  lease: Lease;
  controller: AbortController;
  done: PromiseWithResolvers<unknown>;
  progress?: { text: string; job?: Job };
}

interface OperationDeps {
  store: Store;
  leases: Leases;
  log: Log;
  agents: Agents;
  jobs: Jobs;
}

/** The caller gets these errors, and the user has nothing to do about them, so they are not shown. */
const QUIET_ERRORS: ErrorData['code'][] = ['nothing-to-do', 'cancelled'];

const resultOf = (outcome: Outcome): Promise<unknown> =>
  'result' in outcome
    ? Promise.resolve(outcome.result)
    : Promise.reject(new MusterError(outcome.error.code, outcome.error.message));

/** Stores each change to a checkout before it starts, and runs it under a lease. The next host finishes it if need be. */
export class Operations {
  private readonly deps: OperationDeps;
  private readonly table: OperationTable;
  private readonly types = new Map<OperationKind, AnyType>();
  private readonly running = new Map<string, Running>();
  private readonly preparing = new Map<string, Promise<unknown>>();
  /** By agent, the operation whose outcome the user sees. */
  private readonly shown = new Map<string, OperationRecord>();
  private readonly interrupted: Running[] = [];
  private readonly listeners: FinishListener[] = [];
  private isClosed = false;

  constructor(deps: OperationDeps) {
    this.deps = deps;
    this.table = new OperationTable(deps.store);
  }

  /** Every kind must be defined before `reserve`. */
  define<Params, Plan, Result>(
    kind: OperationKind,
    type: OperationType<Params, Plan, Result>,
  ): StartOperation<Params, Result> {
    this.types.set(kind, type as AnyType);
    this.table.defineKind(kind, type.schemas);
    const begin: StartOperation<Params, Result> = (id = randomUUID(), target, prepare) => {
      const again = (): Promise<Result> => begin(id, target, prepare);
      const known = this.resultOfKnown(id, kind, target) ?? this.preparing.get(id)?.then(again, again);
      if (known) return known as Promise<Result>;
      const starting = Promise.try(prepare).then((request) => ({ done: this.start({ ...request, id, kind, target }) }));
      const prepared = starting.finally(() => this.preparing.delete(id));
      this.preparing.set(id, prepared);
      return prepared.then(({ done }) => done) as Promise<Result>;
    };
    return begin;
  }

  /** The listener runs under the lease of an operation that `affects` files, unless it has failed. */
  onFinishing(listener: FinishListener): void {
    this.listeners.push(listener);
  }

  /** Takes the leases of the operations that the last host left unfinished. Returns whether there are any. */
  reserve(): boolean {
    for (const record of this.table.unfinishedOrShown())
      if (record.outcome) this.shown.set(record.agentId, record);
      // It keeps its plan until the agent has been repaired.
      else if (!this.deps.agents.isUnreadable(record.agentId)) this.interrupted.push(this.enqueue(record));
    return this.interrupted.length > 0;
  }

  /** Continues the operations that `reserve` found. */
  resume(): void {
    for (const running of this.interrupted.splice(0)) void this.perform(running, true);
  }

  get isIdle(): boolean {
    return this.running.size === 0;
  }

  runningFor(agentId: string): (OperationRecord & { isWaiting: boolean })[] {
    const { leases } = this.deps;
    return this.ownedBy(agentId).map(({ record, lease }) => ({
      ...record.value,
      isWaiting: !!leases.blockerOf(lease),
    }));
  }

  /** Resolves when a running operation has ended, even if it failed. */
  async ended(id: string): Promise<void> {
    await this.running.get(id)?.done.promise.catch(() => {});
  }

  find(id: string): OperationRecord {
    const record = this.table.get(id);
    if (!record) throw new MusterError('not-found', 'That operation is no longer known.');
    return record;
  }

  /** The agent's oldest running operation, or else the outcome that the user has not dismissed. */
  describe(agentId: string): Operation | undefined {
    const [running] = this.ownedBy(agentId);
    if (running) {
      const { record, lease, progress } = running;
      const { id, kind, plan } = record.value;
      const blocker = this.deps.leases.blockerOf(lease);
      const job = progress?.job && (this.deps.jobs.get(progress.job.id) ?? progress.job);
      const doing = job?.queuePlace ? describeJob(job) : (progress?.text ?? this.typeOf(kind).label);
      const text = blocker ? `Waiting for ${blocker.purpose}` : doing;
      return { id, kind, state: 'running', text, canCancel: plan === undefined || job !== undefined, job };
    }
    const { id = '', kind, outcome, params } = this.shown.get(agentId) ?? {};
    if (!kind || !outcome) return undefined;
    const ended = { id, kind, canCancel: false, onto: this.typeOf(kind).ontoOf?.(params) };
    if ('result' in outcome) return { ...ended, state: 'done', text: outcome.text ?? '' };
    return { ...ended, state: 'failed', text: outcome.error.message, code: outcome.error.code, job: outcome.job };
  }

  /** Once an operation has a plan, only the job that it waits for can be stopped. */
  cancel(agentId: string, id?: string): void {
    const own = this.ownedBy(agentId).filter(({ record }) => id === undefined || record.value.id === id);
    if (own.length === 0) throw new MusterError('nothing-to-do', 'There is nothing to cancel.');
    const unplanned = own.filter(({ record }) => record.value.plan === undefined);
    const jobs = own.flatMap(({ record, progress }) => (record.value.plan !== undefined && progress?.job) || []);
    if (unplanned.length + jobs.length === 0)
      throw new MusterError('in-use', 'It has started to change files, and can no longer be cancelled.');
    for (const job of jobs) this.deps.jobs.stop(job.id).catch(() => {});
    for (const { controller, record } of unplanned) {
      const { kind, purpose } = record.value;
      const { afterCancel = 'Nothing was changed.' } = this.typeOf(kind);
      controller.abort(new MusterError('cancelled', `You cancelled ${purpose}. ${afterCancel}`));
    }
  }

  /** Cancels every operation that has written nothing yet. */
  cancelAll(): void {
    for (const { record } of this.running.values()) {
      const { id, agentId, plan } = record.value;
      if (plan === undefined) this.cancel(agentId, id);
    }
  }

  /** Stops showing the agent's last outcome, if it `matches`. */
  dismiss(agentId: string, matches: (record: OperationRecord) => boolean = () => true): void {
    const record = this.shown.get(agentId);
    if (!record || !matches(record)) return;
    this.table.update({ ...record, isShown: undefined });
    this.deps.store.db.afterCommit(() => {
      this.shown.delete(agentId);
      this.announce(agentId);
    });
  }

  dispose(): void {
    this.isClosed = true;
    for (const { done } of this.running.values()) done.reject(new MusterError('no-host', 'The host has quit.'));
  }

  private typeOf(kind: OperationKind): AnyType {
    const type = this.types.get(kind);
    if (!type) throw new Error(`The operation ${kind} is not defined.`);
    return type;
  }

  private announce(agentId: string): void {
    this.deps.agents.get(agentId)?.announce();
  }

  private async finish({ affects }: AnyType, agentId: string): Promise<void> {
    if (affects) for (const listener of this.listeners) await listener(agentId, affects);
  }

  private ownedBy(agentId: string): Running[] {
    return [...this.running.values().filter(({ record }) => record.value.agentId === agentId)];
  }

  private resultOfKnown(id: string, kind: OperationKind, target: string): Promise<unknown> | undefined {
    const record = this.table.get(id);
    if (!record) return undefined;
    const agentId = this.deps.agents.named(target)?.record.id;
    if (record.kind !== kind || (agentId ? agentId !== record.agentId : target !== record.target))
      return Promise.reject(new MusterError('invalid', `The key ${id} was used for ${record.purpose}.`));
    return record.outcome ? resultOf(record.outcome) : this.running.get(id)?.done.promise;
  }

  private start(request: OperationRecord): Promise<unknown> {
    // The params are compared with stored ones, which have no undefined fields.
    const params: unknown = JSON.parse(JSON.stringify(request.params));
    const record = { ...request, params };
    const duplicate = this.ownedBy(record.agentId).find(
      ({ record: { value: other } }) => other.kind === record.kind && isDeepStrictEqual(other.params, params),
    );
    if (duplicate) return duplicate.done.promise;
    const agent = this.deps.agents.get(record.agentId);
    if (agent && this.ownedBy(record.agentId).some(({ record: other }) => other.value.kind === 'remove'))
      throw new MusterError('in-use', `${agent.record.name} is being removed; wait for that, or cancel it.`);
    this.table.add(record);
    const running = this.enqueue(record);
    this.dismiss(record.agentId);
    void this.perform(running, false);
    return running.done.promise;
  }

  private enqueue(stored: OperationRecord): Running {
    const running = {
      record: new Staged(this.deps.store.db, stored, (changed) => this.table.update(changed)),
      lease: this.deps.leases.request(stored.keys, stored.purpose),
      controller: new AbortController(),
      done: Promise.withResolvers<unknown>(),
    };
    running.done.promise.catch(() => {});
    this.running.set(stored.id, running);
    return running;
  }

  private async perform(running: Running, isResumed: boolean): Promise<void> {
    const { record, lease, done } = running;
    const { id, kind, agentId } = record.value;
    const outcome = await this.deps.jobs.urgently(lease.keys, () => this.run(running));
    if (this.isClosed) return;
    const type = this.typeOf(kind);
    const isQuiet =
      'result' in outcome
        ? type.isQuiet && !type.hasWarning?.(outcome.result)
        : QUIET_ERRORS.includes(outcome.error.code);
    const ended = { ...record.value, plan: undefined, outcome, isShown: isResumed || !isQuiet };
    try {
      if (ended.isShown) this.dismiss(agentId);
      this.table.update(ended);
    } catch {
      // The host halts on a fault of its database, and the next host finishes the operation.
      return;
    }
    this.running.delete(id);
    if (ended.isShown) this.shown.set(agentId, ended);
    lease.release();
    this.announce(agentId);
    done.resolve(resultOf(outcome));
  }

  private async run(running: Running): Promise<Outcome> {
    const { store, agents, log } = this.deps;
    const { record, lease } = running;
    const { kind, agentId, params, keys, plan } = record.value;
    const { signal } = running.controller;
    const type = this.typeOf(kind);
    const progress = (text: string, job?: Job): void => {
      running.progress = { text, job };
      this.announce(agentId);
    };
    const commit = (next: unknown): unknown => {
      signal.throwIfAborted();
      record.set({ ...record.value, plan: next });
      store.db.afterCommit(() => progress(type.label));
      return next;
    };
    try {
      this.announce(agentId);
      await unlessAborted(lease.granted, signal);
      progress(type.label);
      const inCheckouts = agents.all().filter((agent) => coversFolder(keys, agent.record.cwd));
      await unlessAborted(Promise.all(inCheckouts.map((agent) => agent.turnSaved())), signal);
      const context = { agentId, params, plan, signal, progress, extendLease: lease.extend, commit };
      const result = await type.run(context).catch(async (error: unknown) => {
        if (errorData(error).code === 'nothing-to-do') await this.finish(type, agentId);
        throw error;
      });
      await this.finish(type, agentId);
      return { result, text: type.describe(result, params) };
    } catch (error) {
      if (!this.isClosed && !(error instanceof MusterError)) log(`An operation failed: ${kind}`, error);
      return { error: errorData(error), job: error instanceof JobError ? error.job : undefined };
    }
  }
}
