import { join } from 'node:path';
import { type Price, priceSchema } from '../../shared/contract/accounts/schemas';
import { Trash } from '../platform/trash';
import { AgentTables } from './agents';
import { Database } from './database';
import { Grants } from './grants';
import { KeptFiles } from './kept-files';
import { Limits } from './limits';
import { Records } from './records';
import { Transcripts } from './transcripts';
import { Usage } from './usage';
import { Values, type ValueTable } from './values';

export interface StoredWorkspace {
  id: string;
  path: string;
  trusted: boolean;
  isLocked: boolean;
  /** The digest of the set-up commands that the user has confirmed. */
  confirmed: string;
  /** As JSON. */
  policy: string;
}

export const databasePath = (home: string): string => join(home, 'muster.db');

/** The database of a home, with the tables that several layers use. A feature keeps its own tables in its folder. */
export class Store {
  readonly db: Database;
  readonly records: Records;
  readonly agents: AgentTables;
  readonly transcripts: Transcripts;
  readonly grants: Grants;
  readonly files: KeptFiles;
  readonly trash: Trash;
  readonly usage: Usage;
  /** The prices that the user has set, by model. */
  readonly prices: Values<Price>;
  readonly limits: Limits;

  constructor(home: string) {
    this.db = new Database(databasePath(home));
    this.records = new Records(this.db);
    this.agents = new AgentTables(this.db);
    this.transcripts = new Transcripts(this.db, this.records);
    this.grants = new Grants(this.db);
    this.files = new KeptFiles(home);
    this.trash = new Trash(home);
    this.usage = new Usage(this.db, this.records);
    this.prices = this.table({ table: 'model_prices', schema: priceSchema, subject: 'the price of' });
    this.limits = new Limits(this.db, this.records);
  }

  table<Value>(table: ValueTable<Value>): Values<Value> {
    return new Values(this.db, this.records, table);
  }

  workspaces(): StoredWorkspace[] {
    const stored = this.db.all<Omit<StoredWorkspace, 'trusted' | 'isLocked'> & { trusted: number; is_locked: number }>(
      'SELECT * FROM workspaces ORDER BY rowid',
    );
    return stored.map(({ trusted, is_locked, ...rest }) => ({
      ...rest,
      trusted: trusted === 1,
      isLocked: is_locked === 1,
    }));
  }

  saveWorkspace({ id, path, trusted, isLocked, confirmed, policy }: StoredWorkspace): void {
    const sql = `INSERT INTO workspaces VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                 ON CONFLICT (id) DO UPDATE SET path = ?2, trusted = ?3, is_locked = ?4, confirmed = ?5, policy = ?6`;
    this.db.run(sql, id, path, Number(trusted), Number(isLocked), confirmed, policy);
  }

  removeWorkspace(id: string): void {
    this.db.run('DELETE FROM workspaces WHERE id = ?', id);
  }

  /** For a database from a backup, whose queued messages may have gone since, and whose offers been claimed. */
  pauseQueues(): void {
    this.db.run('DELETE FROM mesh_offers');
    this.agents.pauseQueues();
  }

  /** Deletes all that is stored of an agent. Its `sessions` are then kept out of the history. Their files are the provider's, and stay. */
  eraseAgent(id: string, sessions: string[] = []): void {
    this.db.transaction(() => {
      this.db.run('DELETE FROM agents WHERE id = ?', id);
      for (const session of sessions) this.db.run('INSERT OR IGNORE INTO forgotten_sessions VALUES (?)', session);
    });
    this.db.afterCommit(() => {
      this.db.erase(id);
      this.trash.discard(this.files.folderOf(id));
    });
  }

  isForgotten(sessionId: string): boolean {
    return this.db.get('SELECT 1 FROM forgotten_sessions WHERE id = ?', sessionId) !== undefined;
  }
}
