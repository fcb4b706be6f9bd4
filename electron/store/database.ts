import { closeSync, existsSync, openSync } from 'node:fs';
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { MusterError } from '../../shared/contract/errors';
import { Backups } from './backups';
import { damaged, isBusy, storageFault } from './faults';
import { migrations } from './migrations';

/** How long a write waits for another program, such as a backup tool, before the host halts until that lets go. */
const BUSY_MS = 5000;

/** Does not wait, so that a halted host stays responsive. */
export function isHeld(path: string): boolean {
  if (!existsSync(path)) return false;
  const sqlite = new DatabaseSync(path);
  try {
    sqlite.exec('BEGIN IMMEDIATE; ROLLBACK');
    return false;
  } catch (error) {
    return isBusy(error);
  } finally {
    sqlite.close();
  }
}

function openOwnerOnly(path: string): DatabaseSync {
  // SQLite gives its side files the mode of this one.
  closeSync(openSync(path, 'a', 0o600));
  return new DatabaseSync(path, { timeout: BUSY_MS });
}

export class Database {
  /** Called once, at the first fault of the file or the disk. What is in memory is then ahead of what is stored. */
  onFault: ((fault: MusterError) => void) | undefined;
  private readonly path: string;
  private readonly sqlite: DatabaseSync;
  private readonly backups: Backups;
  private readonly statements = new Map<string, StatementSync>();
  /** What waits for the open transaction to commit. */
  private afterwards: (() => void)[] | undefined;
  private fault: MusterError | undefined;

  constructor(path: string) {
    const wasThere = existsSync(path);
    this.path = path;
    this.backups = new Backups(path);
    this.sqlite = openOwnerOnly(path);
    try {
      this.migrate(wasThere);
    } catch (error) {
      this.close();
      if (error instanceof MusterError) throw error;
      throw new MusterError('unreadable', `The database ${path} cannot be opened: ${(error as Error).message}.`);
    }
  }

  run(sql: string, ...values: SQLInputValue[]): void {
    const { changes } = this.guarded(() => this.prepare(sql).run(...values));
    if (changes > 0)
      this.backups.written(
        (error) => storageFault(error, this.path)?.code === 'damaged' && this.fail(damaged(this.path)),
      );
  }

  get<Result>(sql: string, ...values: SQLInputValue[]): Result | undefined {
    return this.guarded(() => this.prepare(sql).get(...values)) as Result | undefined;
  }

  all<Result>(sql: string, ...values: SQLInputValue[]): Result[] {
    return this.guarded(() => this.prepare(sql).all(...values)) as Result[];
  }

  /** Inside another transaction, `work` joins that one. */
  transaction<Result>(work: () => Result): Result {
    if (this.afterwards) return work();
    const afterwards: (() => void)[] = [];
    // SQLite does not wait for the lock in a transaction that has read first.
    this.exec('BEGIN IMMEDIATE');
    this.afterwards = afterwards;
    let result: Result;
    try {
      result = work();
      this.exec('COMMIT');
    } finally {
      this.afterwards = undefined;
      if (this.sqlite.isOpen && this.sqlite.isTransaction) this.sqlite.exec('ROLLBACK');
    }
    for (const act of afterwards) act();
    return result;
  }

  /** Commit, then act: runs once the open transaction has committed, and never if it fails. */
  afterCommit(act: () => void): void {
    if (this.afterwards) this.afterwards.push(act);
    else act();
  }

  /** A removed agent's text is still in the log of changes and in the backups. */
  erase(agentId: string): void {
    this.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    this.backups.erase(agentId);
  }

  close(): void {
    this.backups.close();
    this.sqlite.close();
  }

  private guarded<Result>(work: () => Result): Result {
    if (this.fault) throw this.fault;
    try {
      return work();
    } catch (error) {
      const fault = storageFault(error, this.path);
      if (fault) this.fail(fault);
      throw fault ?? error;
    }
  }

  private fail(fault: MusterError): void {
    if (this.fault) return;
    this.fault = fault;
    this.onFault?.(fault);
  }

  private exec(sql: string): void {
    this.guarded(() => this.sqlite.exec(sql));
  }

  private prepare(sql: string): StatementSync {
    const statement = this.statements.get(sql) ?? this.sqlite.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  private migrate(wasThere: boolean): void {
    const version = this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
    if (version > migrations.length) {
      throw new MusterError(
        'newer-data',
        `The database ${this.path} was written by a newer Muster; update Muster to open it.`,
      );
    }
    if (version === 0 && wasThere && this.backups.last()) throw damaged(this.path);
    if (version > 0 && version < migrations.length)
      this.backups.beforeMigration(version, (to) => this.get('VACUUM INTO ?', to));
    this.exec(
      'PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON',
    );
    for (const [index, sql] of migrations.entries()) {
      if (index >= version) this.transaction(() => this.exec(`${sql}; PRAGMA user_version = ${index + 1}`));
    }
  }
}
