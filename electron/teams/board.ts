import type { CommandParams } from '../../shared/commands';
import { MusterError } from '../../shared/errors';
import type { Task } from '../../shared/team';
import { clipped, listed } from '../../shared/text';
import { FROM_PERSON } from '../agents/labels';
import type { Origin } from '../agents/member';
import type { Supervisor } from '../agents/supervisor';
import type { Happening } from '../agents/teamwork';
import { isLive, Tasks } from '../store/tasks';
import { areFamily, familyOf } from './families';
import { keyOf } from './mail';
import { forbidden } from './policies';
import { hopsFrom, leadsTo, originOf } from './replies';
import type { Actor, AgentActor, Teams } from './teams';

const MAX_LIVE = 1000;
/** A task that has outlasted this many holders is likely what ends them. */
const MAX_ATTEMPTS = 3;
const SHOWN_ENDED = 200;
const SHOWN_CHARS = 4000;

/** Its JSON is a stored format. */
interface KeptTask extends Task {
  holderId?: string;
  /** The agent that added it. Only its family may take it, unless its policy or the person says otherwise. */
  asker?: { id: string; family: string; isApproved: boolean; owed: Origin[]; hops: number };
}

const messageIdOf = ({ id, attempts }: Task): string => `task:${id}:${attempts}`;
const originsOf = ({ id, attempts }: Task): Origin[] => [{ to: { task: id, attempt: attempts }, next: [] }];

/** A queue for each role. A task changes hands in the same transaction as its holder's outbox, so one agent has it at a time. */
export class Board {
  private readonly teams: Teams;
  private readonly tasks: Tasks<KeptTask>;
  /** Oldest first. */
  private readonly live: Map<number, KeptTask>;

  constructor(teams: Teams) {
    this.teams = teams;
    this.tasks = new Tasks(teams.store.db);
    this.live = new Map(this.tasks.live().map((task) => [task.id, task]));
  }

  list({ self }: Actor): Task[] {
    const all = [...this.tasks.lastEnded(SHOWN_ENDED), ...this.live.values()].sort((a, b) => a.id - b.id);
    return all
      .filter((task) => !self || this.reaches(task, self))
      .map((task) => ({
        ...this.shown(task),
        text: clipped(task.text, SHOWN_CHARS),
        result: task.result && clipped(task.result, SHOWN_CHARS),
      }));
  }

  add(actor: Actor, { role, text, key: given }: CommandParams<'task.add'>): Task {
    const { self } = actor;
    const key = keyOf(actor, given);
    const known = this.tasks.find(key);
    if (known) return this.shown(known);
    if (this.live.size >= MAX_LIVE) throw new MusterError('invalid', `There are ${MAX_LIVE} unfinished tasks already.`);
    const asker = self && this.askerOf({ ...actor, self }, role, text);
    const task = this.tasks.add(
      { at: Date.now(), role, text, from: self?.record.name ?? FROM_PERSON, state: 'open', attempts: 0, asker },
      key,
    );
    this.live.set(task.id, task);
    this.teams.changed('tasks');
    this.dispatch();
    return this.shown(task);
  }

  /** One that it holds already is given again, so that the call can be repeated. */
  claim({ self }: AgentActor): Task | null {
    if (!self.record.member.role) throw forbidden(self, 'it has no role');
    const task = this.heldBy(self) ?? (this.teams.pauses.holds(self) ? undefined : this.nextFor(self));
    if (!task) return null;
    self.ledger.commit(({ outbox }) => {
      if (task.state === 'open') this.hold(task, self);
      const id = messageIdOf(task);
      if (!self.ledger.findMessage(id)) self.ledger.writeMessage(this.messageOf(task), { id, state: 'delivered' });
      else if (outbox.some((entry) => entry.id === id && !entry.isSent))
        self.ledger.setReceipt({ id, state: 'delivered' });
      this.teams.replies.owe(self, originsOf(task), 0);
    });
    return this.shown(task);
  }

  finish({ self }: Actor, { id, result, hasFailed }: CommandParams<'task.finish'>): Task {
    const task = this.find(id);
    if (self && task.holderId !== self.record.id) throw forbidden(self, `it does not hold task ${id}`);
    if (isLive(task)) this.end(task, hasFailed ? 'failed' : 'done', result, self);
    else if (!self || task.state === 'cancelled')
      throw new MusterError('nothing-to-do', `Task ${id} is ${task.state} already.`);
    return this.shown(task);
  }

  cancel({ self }: Actor, id: number): Task {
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

  /** A turn that worked on the task is complete. That ends the task, unless its holder still waits for somebody. True if it was the person's. */
  conclude(agent: Supervisor, id: number, lastWords: string, hops: number): boolean {
    const task = this.live.get(id);
    if (task?.holderId === agent.record.id && !this.isAwaited(task)) this.end(task, 'done', lastWords, agent, hops);
    return !(task ?? this.tasks.get(id))?.asker;
  }

  fail(agent: Supervisor, why: string): void {
    const task = this.heldBy(agent);
    if (task) this.end(task, 'failed', why, undefined);
  }

  observe(agent: Supervisor, happening: Happening): void {
    const task = this.heldBy(agent);
    if (!task) return;
    const { member } = agent.record;
    const isUndelivered =
      happening.type === 'receipt' &&
      happening.entry.id === messageIdOf(task) &&
      !['sent', 'delivered'].includes(happening.receipt.state);
    if (isUndelivered) member.isSidelined = true;
    if (isUndelivered || (member.isSidelined && (happening.type === 'stopped' || happening.type === 'turn-ended')))
      this.giveBack(task, agent);
  }

  pump(agent: Supervisor): void {
    const task = this.isFree(agent) && this.nextFor(agent);
    if (!task) return;
    agent.ledger.commit(() => {
      this.hold(task, agent);
      const exchange = { origins: originsOf(task), hops: task.asker?.hops ?? 0 };
      this.teams.mail.deliver(agent, { id: messageIdOf(task), ...this.messageOf(task), exchange });
    });
  }

  /** Those that are awake come first, and among them the one that has rested longest. */
  dispatch(): void {
    const isAsleep = ({ status }: Supervisor): number => Number(status === 'asleep');
    const free = this.teams.all().filter((agent) => this.isFree(agent));
    for (const agent of free.sort((a, b) => isAsleep(a) - isAsleep(b) || a.record.state.since - b.record.state.since))
      this.pump(agent);
  }

  private giveBack(task: KeptTask, holder: Supervisor): void {
    if (task.attempts >= MAX_ATTEMPTS)
      return this.end(task, 'failed', `${MAX_ATTEMPTS} attempts ended without a result.`, undefined);
    this.change(task, { state: 'open', holder: undefined, holderId: undefined });
    this.withdraw(task, holder);
    this.teams.store.db.afterCommit(() => this.dispatch());
  }

  private heldBy({ record }: Supervisor): KeptTask | undefined {
    return this.live.values().find(({ holderId }) => holderId === record.id);
  }

  private askerOf(actor: AgentActor, role: string, text: string): KeptTask['asker'] {
    const { self } = actor;
    const { policies } = this.teams;
    const holders = this.teams.all().filter((agent) => agent !== self && agent.record.member.role === role);
    const isForOutsiders = holders.length > 0 && !holders.some((holder) => areFamily(self, holder));
    if (isForOutsiders) {
      const detail = `It would go outside its family, to ${listed(holders.map(({ record }) => record.name))}`;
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

  private find(id: number): KeptTask {
    const task = this.live.get(id) ?? this.tasks.get(id);
    if (!task) throw new MusterError('not-found', `There is no task ${id}.`);
    return task;
  }

  private messageOf({ id, text, from }: Task): { text: string; from: string; via: { kind: 'task'; task: number } } {
    return { text, from, via: { kind: 'task', task: id } };
  }

  private isFree(agent: Supervisor): boolean {
    const { member, outbox, pending, state } = agent.record;
    if (!member.role || member.isSidelined || member.cut || member.turn.owed.length > 0 || this.live.size === 0)
      return false;
    const isAtRest =
      (agent.status === 'idle' || agent.status === 'asleep') && !state.turn && !pending && outbox.length === 0;
    return isAtRest && member.asks.length === 0 && !this.teams.pauses.holds(agent) && !this.heldBy(agent);
  }

  private reaches({ asker }: KeptTask, agent: Supervisor): boolean {
    const { roster, policies } = this.teams;
    if (!asker || asker.family === familyOf(agent)) return true;
    const from = roster.get(asker.id);
    const level = from && !policies.isClosed(agent) ? policies.of(from).messaging : 'closed';
    return level === 'open' || (level !== 'closed' && asker.isApproved);
  }

  private shown(kept: KeptTask): Task {
    const { holderId: _, asker: __, ...task } = kept;
    if (task.state !== 'open') return task;
    const holders = this.teams.all().filter(({ record }) => record.member.role === task.role);
    const reasons: [boolean, string][] = [
      [this.teams.pauses.isPaused, 'Everything is paused'],
      [holders.length === 0, 'No agent has this role'],
      [
        !holders.some((holder) => this.reaches(kept, holder)),
        `The policy keeps it in the family of ${task.from}, where no agent has this role`,
      ],
    ];
    return { ...task, reason: reasons.find(([holds]) => holds)?.[1] ?? 'No agent of this role is free' };
  }

  private callOff(task: KeptTask): void {
    const holder = this.teams.roster.get(task.holderId);
    const isAtIt = holder && leadsTo(holder.record.member.turn.owed, task);
    this.end(task, 'cancelled', 'It was cancelled.', undefined);
    if (!isAtIt) return;
    this.teams.mail.note(holder, `Task ${task.id} was cancelled. Do no more on it.`, { origins: [], hops: 0 }, 'first');
    this.teams.inBackground(holder.endTurn());
  }

  /** An agent that waits for a task does not get that task. */
  private nextFor(agent: Supervisor): KeptTask | undefined {
    const { id, member } = agent.record;
    return this.live
      .values()
      .find(
        (task) =>
          task.state === 'open' && task.role === member.role && task.asker?.id !== id && this.reaches(task, agent),
      );
  }

  /** Whether a message, a request or another task that is under way will bring the holder back to this one. */
  private isAwaited(task: Task): boolean {
    const underWay = this.teams
      .all()
      .flatMap(({ record: { member, outbox } }) => [
        ...member.turn.owed,
        ...(member.cut?.origins ?? []),
        ...member.asks.flatMap(({ origins, deed }) => (deed.type === 'guard' ? [] : origins)),
        ...outbox.flatMap(({ exchange, isSent }) => (isSent || member.isSidelined ? [] : (exchange?.origins ?? []))),
      ]);
    return leadsTo(underWay, task) || this.live.values().some(({ asker }) => asker && leadsTo(asker.owed, task));
  }

  private hold(task: KeptTask, { record }: Supervisor): void {
    this.change(task, { state: 'held', holder: record.name, holderId: record.id, attempts: task.attempts + 1 });
  }

  private change(task: KeptTask, change: Partial<KeptTask>): void {
    this.tasks.save(Object.assign(task, change));
    if (!isLive(task)) this.live.delete(task.id);
    this.teams.changed('tasks');
  }

  /** Takes the task out of the queue of an agent that has not started on it, or was to carry on with it. */
  private withdraw(task: Task, holder: Supervisor | undefined): void {
    for (const { id, isSent, exchange } of holder?.record.outbox ?? [])
      if (!isSent && !exchange?.answerOf && leadsTo(exchange?.origins ?? [], task)) holder?.outbox.drop(id);
    const cut = holder?.record.member.cut;
    if (holder && leadsTo(cut?.origins ?? [], task)) this.teams.replies.abandon(holder, 'no longer has its task');
  }

  /** Without an agent that says so, the result is Muster's word. */
  private end(
    task: KeptTask,
    state: Task['state'],
    result: string,
    by: Supervisor | undefined,
    hops = by ? hopsFrom(by) : 1,
  ): void {
    const { roster, mail, store } = this.teams;
    const [holder, asker] = [roster.get(task.holderId), roster.get(task.asker?.id)];
    store.db.transaction(() => {
      this.change(task, { state, result });
      this.withdraw(task, holder);
      if (holder) store.db.afterCommit(() => holder.moveOn());
      if (!asker || !task.asker) return;
      const exchange = { origins: task.asker.owed, hops, answerOf: task.holderId ?? '' };
      if (!by) return mail.note(asker, `Task ${task.id} is ${state}: ${result}`, exchange);
      const text = state === 'failed' ? `It failed: ${result}` : result;
      mail.answer(by, asker, { text, via: { kind: 'result', task: task.id }, exchange });
    });
  }
}
