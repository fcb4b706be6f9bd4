import { z } from 'zod';
import { scopeSchema, type Task, taskSchema } from '../../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../../agents/handle';
import { replyTargetSchema } from '../../../agents/outbox-entry';
import { StagedMap } from '../../../store/staged';
import type { Store } from '../../../store/store';
import { reachSchema } from '../confinement';

/** A stored format. The id is the row's. */
const taskRecordSchema = taskSchema.omit({ id: true, workspace: true, reason: true, stoppedAgent: true }).extend({
  ...scopeSchema.shape,
  holderId: z.string().optional(),
  /** The last agent whose attempt ended without a result. */
  lastHolderId: z.string().optional(),
  /** The id under which it is offered on the mesh. */
  offer: z.string().optional(),
  /** The hosts that can read that offer, if it is encrypted. */
  offerReaders: z.array(z.string()).optional(),
  /** The host that holds it, after claiming that offer. */
  peer: z.string().optional(),
  /** Set if it is another host's task, which an agent here has claimed. */
  remote: z.object({ owner: z.string(), offer: z.string(), hops: z.number() }).optional(),
  /** The agent that added it. Only its family may take the task, unless its policy or the user allows more. */
  asker: z
    .object({
      id: z.string(),
      family: z.string(),
      isApproved: z.boolean(),
      /** It is sandboxed, and only an agent within this may take the task. */
      reach: reachSchema.optional(),
      pendingReplies: z.array(replyTargetSchema),
      hops: z.number(),
    })
    .optional(),
});
type TaskRecord = z.infer<typeof taskRecordSchema>;
export type StoredTask = TaskRecord & { id: number };

export const isLive = ({ state }: Task): boolean => state === 'open' || state === 'held';

/** The tasks of every role. Those that are open or held are also kept in memory. Each task that it returns is a snapshot. */
export class TaskStore {
  /** Called after the commit that put a task back in its queue. */
  onReopened: () => void = () => {};
  private readonly store: Store;
  private readonly onChanged: () => void;
  private readonly liveById: StagedMap<number, StoredTask>;

  constructor(store: Store, onChanged: () => void) {
    this.store = store;
    this.onChanged = onChanged;
    const live = this.read('SELECT * FROM tasks INDEXED BY live_tasks WHERE is_live ORDER BY id');
    // `add` and `change` write the rows, because a task that leaves this map stays in the table.
    this.liveById = new StagedMap(
      store.db,
      live.map((task) => [task.id, task]),
      () => {},
    );
  }

  /** Oldest first. */
  live(): StoredTask[] {
    return this.liveById.values();
  }

  /** For a loop that changes tasks: gives each as it is when its turn comes, and skips one that has ended meanwhile. */
  *eachLive(): Generator<StoredTask> {
    for (const { id } of this.live()) {
      const task = this.getLive(id);
      if (task) yield task;
    }
  }

  getLive(id: number): StoredTask | undefined {
    return this.liveById.get(id);
  }

  get(id: number): StoredTask | undefined {
    return this.getLive(id) ?? this.read('SELECT * FROM tasks WHERE id = ?', id)[0];
  }

  findByKey(key: string | undefined): StoredTask | undefined {
    return this.read('SELECT * FROM tasks WHERE key = ?', key ?? null)[0];
  }

  heldBy({ record: { id } }: AgentHandle): StoredTask | undefined {
    return this.live().find(({ holderId }) => holderId === id);
  }

  lastEnded(limit: number): StoredTask[] {
    return this.read('SELECT * FROM tasks WHERE NOT is_live ORDER BY id DESC LIMIT ?', limit);
  }

  add(fields: Omit<TaskRecord, 'at' | 'state' | 'attempts'>, key?: string): StoredTask {
    const { db } = this.store;
    const record: TaskRecord = { ...fields, at: Date.now(), state: 'open', attempts: 0 };
    const sql = 'INSERT INTO tasks (key, is_live, record) VALUES (?, 1, ?) RETURNING id';
    return db.transaction(() => {
      const { id } = db.get(sql, key ?? null, JSON.stringify(record)) as { id: number };
      return this.remember({ ...record, id });
    });
  }

  /** Returns the task as it is afterwards. */
  change(task: StoredTask, fields: Partial<TaskRecord>): StoredTask {
    const { db } = this.store;
    const changed = { ...(this.get(task.id) ?? task), ...fields };
    const sql = 'UPDATE tasks SET is_live = ?, record = ? WHERE id = ?';
    return db.transaction(() => {
      db.run(sql, Number(isLive(changed)), JSON.stringify(changed), task.id);
      return this.remember(changed);
    });
  }

  reopen(task: StoredTask): void {
    this.change(task, { state: 'open', holder: undefined, holderId: undefined, lastHolderId: task.holderId });
    this.store.db.afterCommit(() => this.onReopened());
  }

  /** Commits a change of tasks together with the messages that it causes. */
  transaction(change: () => void): void {
    this.store.db.transaction(change);
  }

  private remember(task: StoredTask): StoredTask {
    if (isLive(task)) this.liveById.set(task.id, task);
    else this.liveById.delete(task.id);
    this.onChanged();
    return task;
  }

  private read(sql: string, ...values: (string | number | null)[]): StoredTask[] {
    const { db, records } = this.store;
    return db.all<{ id: number; record: string }>(sql, ...values).flatMap(({ id, record }) => {
      const task = records.parse({ subject: `task ${id}` }, taskRecordSchema, record);
      return task ? { ...task, id } : [];
    });
  }
}
