import { FROM_USER } from '../../../shared/contract/address';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { TASK_STATE_LABELS } from '../../../shared/contract/teams/constants';
import type { Scope, Task } from '../../../shared/contract/teams/schemas';
import { omitUndefined } from '../../../shared/util/objects';
import { clipped, excerpt, listed } from '../../../shared/util/text';
import type { Origin } from '../../agents/member';
import type { OutboxEntry } from '../../agents/record';
import type { Supervisor } from '../../agents/supervisor';
import type { AgentChange } from '../../agents/teamwork';
import { isLive, Tasks } from '../../store/tasks';
import type { AgentActor, TeamActor } from './actor';
import { areFamily, familyOf } from './families';
import { keyOf } from './mail';
import { forbidden } from './policies';
import type { OfferKey } from './remote-teams';
import { hopsFrom, leadsTo, originOf } from './replies';
import { ambiguous } from './scopes';
import { whyWaiting } from './task-reasons';
import { TasksAway } from './tasks-away';
import type { Teams } from './teams';

const MAX_LIVE = 1000;
/** A task that has outlasted this many holders is likely what ends them. */
const MAX_ATTEMPTS = 3;
const SHOWN_ENDED = 200;
const SHOWN_CHARS = 4000;
const RESULT_OPENINGS: Partial<Record<Task['state'], string>> = {
  failed: 'It failed: ',
  ended: 'It ended with no result: the agent did not call finish_task, so the work may not be done. Its last words: ',
};

/** Its JSON is a stored format. */
export interface StoredTask extends Task, Scope {
  holderId?: string;
  /** The agent whose attempt ended last without a result. */
  lastHolderId?: string;
  /** It is on the mesh under this id, and while it is held there, `peer` has it. */
  offer?: string;
  peer?: string;
  /** It is another host's, which an agent here has claimed. */
  far?: OfferKey & { hops: number };
  /** The agent that added it. Only its family may take it, unless its policy or the user says otherwise. */
  asker?: { id: string; family: string; isApproved: boolean; owed: Origin[]; hops: number };
}

const messageIdOf = ({ id, attempts }: Task): string => `task:${id}:${attempts}`;
const originsOf = ({ id, attempts }: Task): Origin[] => [{ to: { task: id, attempt: attempts }, next: [] }];

/** A queue for each role. A task changes hands in the same transaction as its holder's outbox, so one agent has it at a time. */
export class Board {
  readonly away: TasksAway;
  /** Oldest first. */
  readonly live: Map<number, StoredTask>;
  private readonly teams: Teams;
  private readonly tasks: Tasks<StoredTask>;
  /** Agents that wait in a call of their own for a claim on the mesh. */
  private readonly claiming = new Set<Supervisor>();

  constructor(teams: Teams) {
    this.teams = teams;
    this.away = new TasksAway(teams, this);
    this.tasks = new Tasks(teams.store.db);
    this.live = new Map(this.tasks.live().map((task) => [task.id, task]));
  }

  list({ self }: TeamActor): Task[] {
    const all = [...this.tasks.lastEnded(SHOWN_ENDED), ...this.live.values()].sort((a, b) => a.id - b.id);
    return all
      .filter((task) => !self || this.reaches(task, self))
      .map((task) => ({
        ...this.shown(task),
        text: clipped(task.text, SHOWN_CHARS),
        result: task.result && clipped(task.result, SHOWN_CHARS),
      }));
  }

  async add(actor: TeamActor, { role, text, key: given, ...wanted }: CommandParams<'task.add'>): Promise<Task> {
    const { self } = actor;
    const { scopes, afar } = this.teams;
    const workspaceId = await scopes.given(actor, wanted);
    const key = keyOf(actor, given);
    const known = this.tasks.find(key);
    if (known) return this.shown(known);
    if (this.live.size >= MAX_LIVE) throw new MusterError('invalid', `There are ${MAX_LIVE} unfinished tasks already.`);
    const scope = scopes.choose(workspaceId, this.withRole(role));
    const away = scope.workspaceId || workspaceId === null ? [] : (afar?.queues.repositoriesOf(role) ?? []);
    if (away.length > 1) throw ambiguous(away);
    const asker = self && this.askerOf({ ...actor, self }, role, text, scope);
    const task = this.keep(
      {
        at: Date.now(),
        role,
        text,
        from: self?.record.name ?? FROM_USER,
        state: 'open',
        attempts: 0,
        asker,
        ...scope,
      },
      key,
    );
    this.dispatch();
    return this.shown(task);
  }

  keep(fresh: Omit<StoredTask, 'id'>, key: string | undefined): StoredTask {
    const task = this.tasks.add(fresh, key);
    this.live.set(task.id, task);
    this.teams.changed('tasks');
    return task;
  }

  /** One that it holds already is given again, so that the call can be repeated. */
  async claim({ self, timeoutSignal }: AgentActor): Promise<Task | null> {
    if (!self.record.member.role) throw forbidden(self, 'it has no role');
    const find = (): StoredTask | undefined =>
      this.heldBy(self) ?? (this.teams.pauses.holds(self) ? undefined : this.nextFor(self));
    const givenUp = new Promise((resolve) => timeoutSignal?.addEventListener('abort', resolve));
    while (!find() && !this.teams.pauses.holds(self) && !timeoutSignal?.aborted) {
      const decided = this.claimAway(self);
      if (!decided) break;
      this.claiming.add(self);
      await Promise.race([decided, givenUp]).finally(() => this.claiming.delete(self));
    }
    const task = find();
    if (task) this.takeUp(self, task);
    return task ? this.shown(task) : null;
  }

  /** Gives it this task if it is still free, or has asked for one. */
  offerTo(agent: Supervisor, task: StoredTask): void {
    if (task.state !== 'open' || agent.isDisposed || !this.suits(task, agent)) return;
    if (this.claiming.has(agent) && !this.heldBy(agent)) this.takeUp(agent, task);
    else if (this.isFree(agent)) this.give(agent, task);
  }

  private takeUp(self: Supervisor, task: StoredTask): void {
    self.ledger.commit(({ outbox }) => {
      if (task.state === 'open') this.hold(task, self);
      const id = messageIdOf(task);
      if (!self.ledger.findMessage(id)) self.ledger.writeMessage(this.messageOf(task), { id, state: 'delivered' });
      else if (outbox.some((entry) => entry.id === id && !entry.isSent))
        self.ledger.setReceipt({ id, state: 'delivered' });
      this.teams.replies.owe(self, originsOf(task), 0);
    });
  }

  finish({ self }: TeamActor, { id, result, hasFailed }: CommandParams<'task.finish'>): Task {
    const task = this.find(id);
    if (self && task.holderId !== self.record.id) throw forbidden(self, `it does not hold task ${id}`);
    if (isLive(task)) this.end(task, hasFailed ? 'failed' : 'done', result, self);
    else if (!self || task.state === 'cancelled')
      throw new MusterError('nothing-to-do', `Task ${id} is ${task.state} already.`);
    return this.shown(task);
  }

  cancel({ self }: TeamActor, id: number): Task {
    const task = this.find(id);
    if (self && task.asker?.id !== self.record.id) throw forbidden(self, `it did not add task ${id}`);
    if (!isLive(task)) throw new MusterError('nothing-to-do', `Task ${id} is ${task.state} already.`);
    this.callOff(task);
    return this.shown(task);
  }

  /** For an agent that is being removed. */
  cancelAllOf({ record }: Supervisor): void {
    for (const task of this.live.values()) if (task.asker?.id === record.id) this.callOff(task);
  }

  /** A turn that worked on the task is complete. That ends the task, unless its holder still waits for somebody. */
  conclude(agent: Supervisor, id: number, lastWords: string, hops: number): void {
    const task = this.live.get(id);
    const { record } = agent;
    if (task?.holderId === record.id && !this.isAwaited(task)) {
      this.end(task, 'ended', lastWords, agent, hops);
      const { lastTurn } = record.state;
      const summary = excerpt(`Task ${id} ${TASK_STATE_LABELS.ended}: ${lastWords}`);
      record.state = { ...record.state, lastTurn: lastTurn && { ...lastTurn, summary, isUnfinished: true } };
    }
  }

  fail(agent: Supervisor, why: string): void {
    const task = this.heldBy(agent);
    if (task) this.end(task, 'failed', why, undefined);
  }

  observe(agent: Supervisor, happening: AgentChange): void {
    const task = this.heldBy(agent);
    if (happening.type === 'receipt' && happening.receipt.state === 'queued')
      this.dropIfOver(agent, happening.entry, task);
    if (!task) return;
    const { member } = agent.record;
    const isUndelivered =
      happening.type === 'receipt' &&
      happening.entry.id === messageIdOf(task) &&
      !['queued', 'sent', 'delivered'].includes(happening.receipt.state);
    if (isUndelivered) member.isSidelined = true;
    const hasEnded = happening.type === 'stopped' || happening.type === 'turn-ended';
    if (isUndelivered || (hasEnded && member.isSidelined && !member.unfinished)) this.release(agent);
  }

  /** The task that it holds goes back to the queue. */
  release(holder: Supervisor): void {
    const task = this.heldBy(holder);
    if (!task) return;
    if (task.far) this.away.giveBack(task, 'returned');
    else this.reopen(task);
    this.withdraw(task, holder);
  }

  /** For a hand-over: the task that the agent has begun. One that it lost, and that nobody has taken since, is its own again. */
  keepWith(agent: Supervisor): Task | undefined {
    const { id, outbox } = agent.record;
    const isLost = (task: StoredTask): boolean =>
      task.lastHolderId === id && task.state === 'open' && !task.offer && this.suits(task, agent);
    const lost = this.heldBy(agent) ? undefined : this.live.values().find(isLost);
    if (lost) {
      this.hold(lost, agent);
      this.teams.unfinished.add(agent, originsOf(lost));
    }
    const task = this.heldBy(agent);
    return task && !outbox.some((entry) => entry.id === messageIdOf(task)) ? task : undefined;
  }

  withRole(role: string): Supervisor[] {
    return this.teams.all().filter(({ record }) => record.member.role === role);
  }

  pump(agent: Supervisor): void {
    if (!this.isFree(agent)) return;
    const task = this.nextFor(agent);
    if (task) this.give(agent, task);
    else void this.claimAway(agent);
  }

  /** Those that are awake come first, and among them the one that has rested longest. */
  dispatch(): void {
    const isAsleep = ({ status }: Supervisor): number => Number(status === 'asleep');
    const free = this.teams.all().filter((agent) => this.isFree(agent));
    for (const agent of free.sort((a, b) => isAsleep(a) - isAsleep(b) || a.record.state.since - b.record.state.since))
      this.pump(agent);
    this.away.offerOpen();
  }

  private give(agent: Supervisor, task: StoredTask): void {
    agent.ledger.commit(() => {
      this.hold(task, agent);
      const exchange = { origins: originsOf(task), hops: (task.asker ?? task.far)?.hops ?? 0 };
      this.teams.mail.deliver(agent, { id: messageIdOf(task), ...this.messageOf(task), exchange });
    });
  }

  private claimAway(agent: Supervisor): Promise<void> | undefined {
    const own = (): string[] =>
      [...this.live.values()].flatMap((task) => (task.state === 'open' && this.suits(task, agent) && task.offer) || []);
    return this.teams.afar?.queues.claim(agent, own());
  }

  reopen(task: StoredTask): void {
    if (task.attempts >= MAX_ATTEMPTS)
      return this.end(task, 'failed', `${MAX_ATTEMPTS} attempts ended without a result.`, undefined);
    this.change(task, { state: 'open', holder: undefined, holderId: undefined, lastHolderId: task.holderId });
    this.teams.store.db.afterCommit(() => this.dispatch());
  }

  private heldBy({ record }: Supervisor): StoredTask | undefined {
    return this.live.values().find(({ holderId }) => holderId === record.id);
  }

  private askerOf(actor: AgentActor, role: string, text: string, scope: Scope): StoredTask['asker'] {
    const { self } = actor;
    const { policies, scopes } = this.teams;
    const holders = this.withRole(role).filter((agent) => agent !== self && scopes.includes(scope, agent));
    const names = [
      ...holders.map(({ record }) => record.name),
      ...(this.teams.afar?.queues.holdersOf(role, scope) ?? []),
    ];
    const isForOutsiders = names.length > 0 && !holders.some((holder) => areFamily(self, holder));
    if (isForOutsiders) {
      const detail = `It would go outside its family, to ${listed(names)}`;
      policies.require(actor, 'messaging', {
        subject: `task ${role}`,
        title: `Wants to add a task for the role ${role}`,
        summary: text,
        detail,
      });
    }
    const { id } = self.record;
    const isApproved = isForOutsiders && policies.of(self).messaging !== 'open';
    return { id, family: familyOf(self), isApproved, owed: originOf(actor, { agent: id }).next, hops: hopsFrom(self) };
  }

  private find(id: number): StoredTask {
    const task = this.live.get(id) ?? this.tasks.get(id);
    if (!task) throw new MusterError('not-found', `There is no task ${id}.`);
    return task;
  }

  private messageOf({ id, text, from }: Task): { text: string; from: string; via: { kind: 'task'; task: number } } {
    return { text, from, via: { kind: 'task', task: id } };
  }

  private isFree(agent: Supervisor): boolean {
    const { member, outbox, pending, state } = agent.record;
    const hasNone = this.live.size === 0 && !this.teams.afar;
    if (!member.role || member.isSidelined || member.cut || member.turn.owed.length > 0 || hasNone) return false;
    const isAtRest =
      (agent.status === 'idle' || agent.status === 'asleep') && !state.turn && !pending && outbox.length === 0;
    const hasAsked = member.asks.length > 0 || member.approved !== undefined;
    return isAtRest && !hasAsked && !this.teams.pauses.holds(agent) && !this.heldBy(agent);
  }

  reaches(task: StoredTask, agent: Supervisor): boolean {
    const { asker, far, from } = task;
    if (task.holderId !== agent.record.id && !this.teams.scopes.includes(task, agent)) return false;
    if (far) return this.teams.takesFrom(agent, far.owner, from);
    if (!asker || asker.family === familyOf(agent)) return true;
    return !this.teams.policies.isClosed(agent) && this.mayLeaveFamily(task);
  }

  mayLeaveFamily({ asker }: StoredTask): boolean {
    const from = this.teams.roster.get(asker?.id);
    const level = from ? this.teams.policies.of(from).messaging : 'closed';
    return !asker || level === 'open' || (level !== 'closed' && asker.isApproved);
  }

  private shown(kept: StoredTask): Task {
    const { id, at, role, workspaceId, text, from, state, holder, attempts, result } = kept;
    const workspace = this.teams.scopes.nameOf(workspaceId);
    const task = { id, at, role, workspaceId, workspace, text, from, state, holder, attempts, result };
    return omitUndefined({ ...task, ...whyWaiting(this.teams, kept) });
  }

  callOff(task: StoredTask): void {
    const holder = this.teams.roster.get(task.holderId);
    const isAtIt = holder && leadsTo(holder.record.member.turn.owed, task);
    const note = `Task ${task.id} was cancelled. Do no more on it.`;
    if (holder?.record.member.unfinished) holder.briefing.add(note);
    this.end(task, 'cancelled', 'It was cancelled.', undefined);
    if (!isAtIt) return;
    this.teams.mail.note(holder, note, { origins: [], hops: 0 }, 'first');
    this.teams.inBackground(holder.interrupts.endTurn());
  }

  /** An agent that waits for a task does not get that task. */
  private suits(task: StoredTask, agent: Supervisor): boolean {
    const { id, member } = agent.record;
    return task.role === member.role && task.asker?.id !== id && this.reaches(task, agent);
  }

  private nextFor(agent: Supervisor): StoredTask | undefined {
    return this.live.values().find((task) => task.state === 'open' && !task.offer && this.suits(task, agent));
  }

  /** Whether a message, a request or another task that is under way will bring the holder back to this one. */
  private isAwaited(task: Task): boolean {
    const underWay = this.teams
      .all()
      .flatMap(({ record: { member, outbox } }) => [
        ...member.turn.owed,
        ...(member.cut?.origins ?? []),
        ...(member.unfinished ?? []),
        ...[...member.asks, ...(member.approved ?? [])].flatMap(({ origins, deed }) =>
          deed.type === 'guard' ? [] : origins,
        ),
        ...outbox.flatMap(({ exchange, isSent }) => (isSent || member.isSidelined ? [] : (exchange?.origins ?? []))),
      ])
      .concat(this.teams.afar?.letters.awaited() ?? []);
    return leadsTo(underWay, task) || this.live.values().some(({ asker }) => asker && leadsTo(asker.owed, task));
  }

  private hold(task: StoredTask, { record }: Supervisor): void {
    this.change(task, { state: 'held', holder: record.name, holderId: record.id, attempts: task.attempts + 1 });
  }

  change(task: StoredTask, change: Partial<StoredTask>): void {
    this.tasks.save(Object.assign(task, change));
    if (!isLive(task)) this.live.delete(task.id);
    this.teams.changed('tasks');
  }

  /** A provider can give a task's message back after the task was cancelled. */
  private dropIfOver(agent: Supervisor, { id, exchange }: OutboxEntry, held: Task | undefined): void {
    const isOver = exchange?.origins.some(({ to }) => 'task' in to && to.task !== held?.id);
    if (isOver && !exchange?.answerOf) agent.outbox.drop(id);
  }

  /** Takes the task out of the queue of an agent that has not started on it, or was to carry on with it. */
  private withdraw(task: Task, holder: Supervisor | undefined): void {
    for (const { id, isSent, exchange } of holder?.record.outbox ?? [])
      if (!isSent && !exchange?.answerOf && leadsTo(exchange?.origins ?? [], task)) holder?.outbox.drop(id);
    if (holder?.record.member.unfinished)
      holder.ledger.commit(({ member }) => {
        member.unfinished = member.unfinished?.filter((origin) => !leadsTo([origin], task));
      });
    const cut = holder?.record.member.cut;
    if (holder && leadsTo(cut?.origins ?? [], task)) this.teams.replies.abandon(holder, 'no longer has its task');
  }

  /** Without an agent that says so, the result is Muster's word. Another host's agent is given by name. */
  end(
    task: StoredTask,
    state: Task['state'],
    result: string,
    by: Supervisor | string | undefined,
    hops = typeof by === 'object' ? hopsFrom(by) : 1,
  ): void {
    const { roster, mail, store } = this.teams;
    const [holder, asker] = [roster.get(task.holderId), roster.get(task.asker?.id)];
    store.db.transaction(() => {
      this.away.ending(task, state, result, hops);
      this.change(task, { state, result });
      this.withdraw(task, holder);
      if (holder) store.db.afterCommit(() => holder.moveOn());
      if (!asker || !task.asker) return;
      const exchange = { origins: task.asker.owed, hops, answerOf: task.holderId ?? task.holder ?? '' };
      if (!by) return mail.note(asker, `Task ${task.id} is ${state}: ${result}`, exchange);
      const text = (RESULT_OPENINGS[state] ?? '') + result;
      const message = { text, via: { kind: 'result', task: task.id }, exchange } as const;
      if (typeof by === 'string') mail.answerFromAfar(asker, { ...message, from: by });
      else mail.answer(by, asker, message);
    });
  }
}
