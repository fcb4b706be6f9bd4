import { FROM_USER } from '../../../../shared/contract/address';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import type { Task } from '../../../../shared/contract/teams/schemas';
import { omitUndefined } from '../../../../shared/util/objects';
import { clipped } from '../../../../shared/util/text';
import { forbidden, keyOf, type TeamActor } from '../actor';
import type { Scopes } from '../scopes';
import type { Eligibility } from './eligibility';
import type { TaskOutcomes } from './outcomes';
import type { TaskDispatcher } from './task-dispatcher';
import { isLive, type StoredTask, type TaskStore } from './task-store';

const MAX_LIVE = 1000;
const SHOWN_ENDED = 200;
const SHOWN_CHARS = 4000;

const endedAlready = ({ id, state }: Task): MusterError =>
  new MusterError('nothing-to-do', `Task ${id} is ${state} already.`);

interface BoardDeps {
  tasks: TaskStore;
  eligibility: Eligibility;
  taskDispatcher: TaskDispatcher;
  outcomes: TaskOutcomes;
  scopes: Scopes;
}

/** Shows tasks to the user and to agents, and lets them add, finish or cancel one. */
export class Board {
  private readonly deps: BoardDeps;

  constructor(deps: BoardDeps) {
    this.deps = deps;
  }

  list({ self }: TeamActor): Task[] {
    const { tasks, eligibility } = this.deps;
    return [...tasks.lastEnded(SHOWN_ENDED), ...tasks.live()]
      .sort((a, b) => a.id - b.id)
      .filter((task) => !self || eligibility.maySee(self, task))
      .map((task) => ({
        ...this.describe(task),
        text: clipped(task.text, SHOWN_CHARS),
        result: task.result && clipped(task.result, SHOWN_CHARS),
      }));
  }

  get(id: number): Task {
    return this.describe(this.find(id));
  }

  async add(actor: TeamActor, { role, text, key: givenKey, ...wanted }: CommandParams<'task.add'>): Promise<Task> {
    const { tasks, eligibility, taskDispatcher, scopes } = this.deps;
    const { self } = actor;
    const workspaceId = await scopes.workspaceOf(actor, wanted);
    const key = keyOf(actor, givenKey);
    const known = tasks.findByKey(key);
    if (known) return this.get(known.id);
    if (tasks.live().length >= MAX_LIVE)
      throw new MusterError('invalid', `There are ${MAX_LIVE} unfinished tasks already.`);
    const scope = eligibility.scopeFor(role, workspaceId);
    const asker = self && eligibility.checkAsker({ ...actor, self }, role, text, scope);
    const { id } = tasks.add({ role, text, from: self?.record.name ?? FROM_USER, asker, ...scope }, key);
    taskDispatcher.dispatch();
    return this.get(id);
  }

  /** A holder may repeat its call, but is told if the task was cancelled. */
  finish({ self }: TeamActor, { id, result, hasFailed }: CommandParams<'task.finish'>): Task {
    const task = this.find(id);
    if (self && task.holderId !== self.record.id) throw forbidden(self, `it does not hold task ${id}`);
    if (isLive(task)) this.deps.outcomes.end(task, { state: hasFailed ? 'failed' : 'done', text: result, by: self });
    else if (!self || task.state === 'cancelled') throw endedAlready(task);
    return this.get(id);
  }

  cancel({ self }: TeamActor, id: number): Task {
    const task = this.find(id);
    if (self && task.asker?.id !== self.record.id) throw forbidden(self, `it did not add task ${id}`);
    if (!isLive(task)) throw endedAlready(task);
    this.deps.outcomes.cancel(task);
    return this.get(id);
  }

  private find(id: number): StoredTask {
    const task = this.deps.tasks.get(id);
    if (!task) throw new MusterError('not-found', `There is no task ${id}.`);
    return task;
  }

  private describe(stored: StoredTask): Task {
    const { id, at, role, workspaceId, text, from, state, holder, attempts, result } = stored;
    const workspace = this.deps.scopes.nameOf(workspaceId);
    const task = { id, at, role, workspaceId, workspace, text, from, state, holder, attempts, result };
    return omitUndefined({ ...task, ...this.deps.eligibility.waitingReason(stored) });
  }
}
