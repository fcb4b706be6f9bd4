import type { Database } from './database';

/** An id is known again for as long as it is among these. */
const KEPT_PER_AGENT = 50;

export class OperationTable<Operation extends { id: string; agentId: string }> {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  get(id: string): Operation | undefined {
    const stored = this.db.get<{ record: string }>('SELECT record FROM operations WHERE id = ?', id);
    return stored && (JSON.parse(stored.record) as Operation);
  }

  /** Those that are unfinished, or whose outcome is on show. Oldest first. */
  unsettled(): Operation[] {
    const sql = `SELECT record FROM operations WHERE record -> 'outcome' IS NULL OR record ->> 'isShown' ORDER BY rowid`;
    return this.db.all<{ record: string }>(sql).map(({ record }) => JSON.parse(record) as Operation);
  }

  add(operation: Operation): void {
    const { id, agentId } = operation;
    const old = `DELETE FROM operations WHERE agent_id = ?1 AND record -> 'outcome' IS NOT NULL
                 AND id NOT IN (SELECT id FROM operations WHERE agent_id = ?1 ORDER BY rowid DESC LIMIT ${KEPT_PER_AGENT})`;
    this.db.transaction(() => {
      this.db.run('INSERT INTO operations VALUES (?, ?, ?)', id, agentId, JSON.stringify(operation));
      this.db.run(old, agentId);
    });
  }

  /** Nothing happens to one that went with its agent. */
  update(operation: Operation): void {
    this.db.run('UPDATE operations SET record = ? WHERE id = ?', JSON.stringify(operation), operation.id);
  }
}
