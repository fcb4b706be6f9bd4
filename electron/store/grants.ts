import type { Grant } from '../../shared/contract/agents/schemas';
import type { Database } from './database';

/** The exact commands that the user has allowed for good, by workspace. */
export class Grants {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  list(): Grant[] {
    return this.db.all<Grant>('SELECT workspace_id AS workspaceId, command FROM grants ORDER BY rowid');
  }

  has({ workspaceId, command }: Grant): boolean {
    const sql = 'SELECT 1 FROM grants WHERE workspace_id = ? AND command = ?';
    return this.db.get(sql, workspaceId, command) !== undefined;
  }

  add({ workspaceId, command }: Grant): void {
    this.db.run('INSERT OR IGNORE INTO grants VALUES (?, ?)', workspaceId, command);
  }

  revoke({ workspaceId, command }: Grant): void {
    this.db.run('DELETE FROM grants WHERE workspace_id = ? AND command = ?', workspaceId, command);
  }
}
