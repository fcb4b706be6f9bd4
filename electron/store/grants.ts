import type { Grant } from '../../shared/contract/grants/commands';
import type { Database } from './database';

const IS_GRANT = 'workspace_id = ? AND command = ? AND is_pattern = ?';
const columnsOf = ({ workspaceId, command, isPattern }: Grant): [string, string, number] => [
  workspaceId,
  command,
  isPattern ? 1 : 0,
];

/** The exact commands and the patterns that the user has allowed for good, by workspace. */
export class Grants {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  list(): Grant[] {
    const sql = 'SELECT workspace_id AS workspaceId, command, is_pattern AS isPattern FROM grants ORDER BY rowid';
    return this.db
      .all<Omit<Grant, 'isPattern'> & { isPattern: number }>(sql)
      .map(({ isPattern, ...grant }) => (isPattern ? { ...grant, isPattern: true } : grant));
  }

  patternsOf(workspaceId: string): string[] {
    const sql = 'SELECT command FROM grants WHERE workspace_id = ? AND is_pattern ORDER BY rowid';
    return this.db.all<{ command: string }>(sql, workspaceId).map(({ command }) => command);
  }

  has(grant: Grant): boolean {
    return this.db.get(`SELECT 1 FROM grants WHERE ${IS_GRANT}`, ...columnsOf(grant)) !== undefined;
  }

  add(grant: Grant): void {
    this.db.run('INSERT OR IGNORE INTO grants VALUES (?, ?, ?)', ...columnsOf(grant));
  }

  revoke(grant: Grant): void {
    this.db.run(`DELETE FROM grants WHERE ${IS_GRANT}`, ...columnsOf(grant));
  }
}
