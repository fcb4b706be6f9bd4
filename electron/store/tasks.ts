import type { Task } from '../../shared/contract/teams/schemas';
import type { Database } from './database';

interface Stored {
  id: number;
  record: string;
}

export const isLive = ({ state }: Task): boolean => state === 'open' || state === 'held';

/** The tasks of every role's queue. Each is one JSON record, which is a stored format. */
export class Tasks<Kept extends Task> {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  add(task: Omit<Kept, 'id'>, key: string | undefined): Kept {
    const sql = 'INSERT INTO tasks (key, is_live, record) VALUES (?, 1, ?) RETURNING *';
    return this.read(sql, key ?? null, JSON.stringify(task))[0] as Kept;
  }

  save(task: Kept): void {
    const sql = 'UPDATE tasks SET is_live = ?, record = ? WHERE id = ?';
    this.db.run(sql, Number(isLive(task)), JSON.stringify(task), task.id);
  }

  get(id: number): Kept | undefined {
    return this.read('SELECT * FROM tasks WHERE id = ?', id)[0];
  }

  find(key: string | undefined): Kept | undefined {
    return this.read('SELECT * FROM tasks WHERE key = ?', key ?? null)[0];
  }

  live(): Kept[] {
    return this.read('SELECT * FROM tasks INDEXED BY live_tasks WHERE is_live ORDER BY id');
  }

  lastEnded(limit: number): Kept[] {
    return this.read('SELECT * FROM tasks WHERE NOT is_live ORDER BY id DESC LIMIT ?', limit);
  }

  private read(sql: string, ...values: (string | number | null)[]): Kept[] {
    return this.db.all<Stored>(sql, ...values).map(({ id, record }) => ({ ...(JSON.parse(record) as Kept), id }));
  }
}
