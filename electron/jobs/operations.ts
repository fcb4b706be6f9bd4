import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { ErrorData } from '../../shared/contract/error-data';
import { errorData, MusterError } from '../../shared/contract/errors';
import type { Job, Operation, OperationKind } from '../../shared/contract/jobs/schemas';
import type { Log } from '../platform/log';
import { OperationTable } from '../store/operations';
import type { Store } from '../store/store';
import { JobError } from './jobs';
import { type Lease, type Leases, unlessAborted } from './leases';

/** Its JSON is a stored format. */
export interface OperationRecord {
  id: string;
  kind: OperationKind;
  agentId: string;
  /** The agent as the caller named it. */
  target: string;
  /** The keys of its lease. */
  keys: string[];
  /** What it is, to follow "Waiting for". */
  purpose: string;
  params: unknown;
  /** Stored just before the first write. From then on it is finished, and no longer cancelled. */
  plan?: unknown;
  outcome?: { result: unknown; text?: string } | { error: ErrorData; job?: Job };
  /** Its outcome is on show. */
  isShown?: boolean;
}

export interface OperationContext<Params, Plan> {
  agentId: string;
  params: Params;
  /** Present if an earlier host had begun to write. Every step from there must bear being repeated. */
  plan?: Plan;
  signal: AbortSignal;
  progress(text: string, job?: Job): void;
  /** Adds a checkout that it turns out to write to its lease. */
  extend(key: string): void;
  /** Stores the plan, and returns it. */
  commit(plan: Plan): Plan;
}

export interface OperationType<Params, Plan, Result> {
  /** What is shown until it reports progress. */
  doing: string;
  run(context: OperationContext<Params, Plan>): Promise<Result>;
  /** What was done, in a sentence. */
  describe(result: Result, params: Params): string;
  /** Its success is on show only if it came after a restart. The transcript has a note of it in any case. */
  isBrief?: boolean;
  /** What a cancel leaves, if not everything as it was. */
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

interface Running {
  record: OperationRecord;
  lease: Lease;
  controller: AbortController;
  done: PromiseWithResolvers<unknown>;
  progress?: { text: string; job?: Job };
}

interface OperationDeps {
  store: Store;
  leases: Leases;
  log: Log;
  /** Resolves once the checkpoints that are being taken in these checkouts are done. */
  settle(keys: string[]): Promise<unknown>;
  /** The id of an agent on the roster. */
  findAgent(nameOrId: string): string | undefined;
  stopJob(id: string): Promise<unknown>;
  onChange(agentId: string): void;
}

/** These answer the caller's question, and leave nothing to deal with. */
const UNREMARKABLE: ErrorData['code'][] = ['nothing-to-do', 'cancelled'];

/** Stores each change to a checkout before it starts, and sees it through under its lease, across restarts too. */
export class Operations {
  private readonly deps: OperationDeps;
  private readonly table: OperationTable<OperationRecord>;
  private readonly types = new Map<OperationKind, OperationType<unknown, unknown, unknown>>();
  private readonly running = new Map<string, Running>();
  private readonly preparing = new Map<string, Promise<unknown>>();
  /** By agent. */
  private readonly shown = new Map<string, OperationRecord>();
  private readonly interrupted: Running[] = [];
  private isClosed = false;

  constructor(deps: OperationDeps) {
    this.deps = deps;
    this.table = new OperationTable(deps.store.db);
  }

  define<Params, Plan, Result>(
    kind: OperationKind,
    type: OperationType<Params, Plan, Result>,
  ): StartOperation<Params, Result> {
    this.types.set(kind, type as OperationType<unknown, unknown, unknown>);
    const begin: StartOperation<Params, Result> = (id = randomUUID(), target, prepare) => {
      const again = (): Promise<Result> => begin(id, target, prepare);
      const known = this.outcomeOf(id, kind, target) ?? this.preparing.get(id)?.then(again, again);
      if (known) return known as Promise<Result>;
      const starting = Promise.try(prepare).then((request) => ({ done: this.start({ ...request, id, kind, target }) }));
      const prepared = starting.finally(() => this.preparing.delete(id));
      this.preparing.set(id, prepared);
      return prepared.then(({ done }) => done) as Promise<Result>;
    };
    return begin;
  }

  /** Takes the leases of what the last host left unfinished, before any message can move. Returns whether there is any. */
  reserve(): boolean {
    for (const record of this.table.unsettled())
      if (record.outcome) this.shown.set(record.agentId, record);
      else this.interrupted.push(this.enqueue(record));
    return this.interrupted.length > 0;
  }

  resume(): void {
    for (const running of this.interrupted.splice(0)) void this.perform(running, true);
  }

  get isIdle(): boolean {
    return this.running.size === 0;
  }

  runningFor(agentId: string): (OperationRecord & { isWaiting: boolean })[] {
    const own = [...this.running.values()].filter(({ record }) => record.agentId === agentId);
    return own.map(({ record, lease }) => ({ ...record, isWaiting: this.deps.leases.before(lease) !== undefined }));
  }

  /** Resolves when one that is under way has ended, however that is. */
  async ended(id: string): Promise<void> {
    await this.running.get(id)?.done.promise.catch(() => {});
  }

  find(id: string): OperationRecord {
    const record = this.table.get(id);
    if (!record) throw new MusterError('not-found', 'That operation is no longer known.');
    return record;
  }

  describe(agentId: string): Operation | undefined {
    const running = this.running.values().find(({ record }) => record.agentId === agentId);
    if (running) {
      const { record, lease, progress } = running;
      const { id, kind } = record;
      const earlier = this.deps.leases.before(lease);
      const text = earlier ? `Waiting for ${earlier.purpose}` : (progress?.text ?? this.types.get(kind)?.doing ?? '');
      return {
        id,
        kind,
        state: 'running',
        text,
        canCancel: record.plan === undefined || progress?.job !== undefined,
        job: progress?.job,
      };
    }
    const { id = '', kind, outcome, params } = this.shown.get(agentId) ?? {};
    if (!kind || !outcome) return undefined;
    const ended = { id, kind, canCancel: false, onto: (params as { onto?: string }).onto };
    if ('result' in outcome) return { ...ended, state: 'done', text: outcome.text ?? '' };
    return { ...ended, state: 'failed', text: outcome.error.message, code: outcome.error.code, job: outcome.job };
  }

  cancel(agentId: string, id?: string): void {
    const own = [...this.running.values()].filter(
      ({ record }) => record.agentId === agentId && record.id === (id ?? record.id),
    );
    if (own.length === 0) throw new MusterError('nothing-to-do', 'There is nothing to cancel.');
    const open = own.filter(({ record }) => record.plan === undefined);
    const waiting = own.flatMap(({ record, progress }) => (record.plan !== undefined && progress?.job) || []);
    if (open.length + waiting.length === 0)
      throw new MusterError('in-use', 'It is being written, and can no longer be cancelled.');
    for (const job of waiting) this.deps.stopJob(job.id).catch(() => {});
    for (const { controller, record } of open) {
      const left = this.types.get(record.kind)?.afterCancel ?? 'Nothing was changed.';
      controller.abort(new MusterError('cancelled', `You cancelled ${record.purpose}. ${left}`));
    }
  }

  /** All that have written nothing yet. */
  cancelAll(): void {
    for (const { record } of this.running.values())
      if (record.plan === undefined) this.cancel(record.agentId, record.id);
  }

  /** Takes an agent's last outcome off show, if `isWanted`. */
  dismiss(agentId: string, isWanted: (record: OperationRecord) => boolean = () => true): void {
    const record = this.shown.get(agentId);
    if (!record || !isWanted(record)) return;
    this.table.update({ ...record, isShown: undefined });
    this.shown.delete(agentId);
    this.deps.onChange(agentId);
  }

  dispose(): void {
    this.isClosed = true;
    for (const { done } of this.running.values()) done.reject(new MusterError('no-host', 'The host has quit.'));
  }

  private outcomeOf(id: string, kind: OperationKind, target: string): Promise<unknown> | undefined {
    const record = this.table.get(id);
    if (!record) return undefined;
    const agentId = this.deps.findAgent(target);
    if (record.kind !== kind || (agentId ? agentId !== record.agentId : target !== record.target))
      return Promise.reject(new MusterError('invalid', `The key ${id} was used for ${record.purpose}.`));
    const { outcome } = record;
    if (!outcome) return this.running.get(id)?.done.promise;
    return 'result' in outcome
      ? Promise.resolve(outcome.result)
      : Promise.reject(new MusterError(outcome.error.code, outcome.error.message));
  }

  private start(wanted: OperationRecord): Promise<unknown> {
    // Stored JSON has no undefined fields, and the two are compared.
    const record = JSON.parse(JSON.stringify(wanted)) as OperationRecord;
    const { agentId, kind, params } = record;
    const twin = this.running
      .values()
      .find(
        ({ record: other }) =>
          other.agentId === agentId && other.kind === kind && isDeepStrictEqual(other.params, params),
      );
    if (twin) return twin.done.promise;
    this.table.add(record);
    const running = this.enqueue(record);
    this.dismiss(agentId);
    void this.perform(running, false);
    return running.done.promise;
  }

  private enqueue(record: OperationRecord): Running {
    const lease = this.deps.leases.request(record.keys, record.purpose);
    const running = { record, lease, controller: new AbortController(), done: Promise.withResolvers<unknown>() };
    running.done.promise.catch(() => {});
    this.running.set(record.id, running);
    return running;
  }

  private async perform(running: Running, isResumed: boolean): Promise<void> {
    const { record, lease, controller, done } = running;
    const { agentId, params, keys, plan } = record;
    const { signal } = controller;
    const type = this.types.get(record.kind) as OperationType<unknown, unknown, unknown>;
    const progress = (text: string, job?: Job): void => {
      running.progress = { text, job };
      this.deps.onChange(agentId);
    };
    const commit = (next: unknown): unknown => {
      signal.throwIfAborted();
      this.table.update({ ...record, plan: next });
      record.plan = next;
      this.deps.store.db.afterCommit(() => progress(type.doing));
      return next;
    };
    try {
      this.deps.onChange(agentId);
      await unlessAborted(lease.granted, signal);
      progress(type.doing);
      await unlessAborted(this.deps.settle(keys), signal);
      const result = await type.run({ agentId, params, plan, signal, progress, extend: lease.extend, commit });
      record.outcome = { result, text: type.describe(result, params) };
    } catch (error) {
      record.outcome = { error: errorData(error), job: error instanceof JobError ? error.job : undefined };
      if (!this.isClosed && !(error instanceof MusterError))
        this.deps.log(`An operation failed: ${record.kind}`, error);
    }
    if (this.isClosed) return;
    const { outcome } = record;
    const isRemarkable = 'result' in outcome ? !type.isBrief : !UNREMARKABLE.includes(outcome.error.code);
    record.isShown = isResumed || isRemarkable;
    try {
      this.dismiss(agentId, () => record.isShown === true);
      this.table.update({ ...record, plan: undefined });
    } catch {
      // The host halts on a fault of its database, and the next one finishes this.
      return;
    }
    this.running.delete(record.id);
    if (record.isShown) this.shown.set(agentId, record);
    lease.release();
    this.deps.onChange(agentId);
    if ('result' in outcome) done.resolve(outcome.result);
    else done.reject(new MusterError(outcome.error.code, outcome.error.message));
  }
}
