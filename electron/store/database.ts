import { closeSync, existsSync, openSync } from 'node:fs';
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { MusterError } from '../../shared/contract/errors';
import { Backups } from './backups';
import { damaged, isBusy, storageFault } from './faults';
import { migrations } from './migrations/migrations';
import { type Participant, Transaction } from './transaction';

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
  readonly path: string;
  /** Called once, at the first fault of the file or the disk. Every later call throws that fault. */
  onFault: ((fault: MusterError) => void) | undefined;
  private readonly sqlite: DatabaseSync;
  private readonly backups: Backups;
  private readonly statements = new Map<string, StatementSync>();
  private open: Transaction | undefined;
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

  get isInTransaction(): boolean {
    return this.open !== undefined;
  }

  /**
   * Runs `work`, commits, swaps the drafts in, and then runs what waited for the commit. If `work` throws, the database
   * and memory stay as they were. Inside another transaction, it joins that one, and a throw takes back only its own part.
   */
  transaction<Result>(work: () => Result): Result {
    if (this.open) return this.nested(this.open, work);
    const transaction = new Transaction();
    const rollBack = transaction.mark();
    // SQLite does not wait for the lock in a transaction that has read first.
    this.control('BEGIN IMMEDIATE');
    this.open = transaction;
    let result: Result;
    try {
      result = work();
      for (const participant of transaction.participants) participant.save();
      this.control('COMMIT');
    } catch (error) {
      rollBack();
      this.undo('ROLLBACK');
      throw error;
    } finally {
      this.open = undefined;
    }
    for (const participant of transaction.participants) participant.swap();
    for (const act of transaction.afterCommit) act();
    return result;
  }

  /** Runs `act` once the open transaction has committed, and never if it fails. With none open, at once. */
  afterCommit(act: () => void): void {
    if (this.open) this.open.afterCommit.push(act);
    else act();
  }

  /** Runs `undo` if the open transaction fails. */
  onRollback(undo: () => void): void {
    this.open?.onRollback.push(undo);
  }

  /** Only inside a transaction. */
  join(participant: Participant): void {
    this.open?.participants.push(participant);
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

  private nested<Result>(transaction: Transaction, work: () => Result): Result {
    const rollBack = transaction.mark();
    this.control('SAVEPOINT nested');
    try {
      const result = work();
      this.control('RELEASE nested');
      return result;
    } catch (error) {
      rollBack();
      this.undo('ROLLBACK TO nested; RELEASE nested');
      throw error;
    }
  }

  private control(sql: string): void {
    this.guarded(() => this.prepare(sql).run());
  }

  /** After a fault, SQLite may have rolled back by itself, and the host may have closed the database. */
  private undo(sql: string): void {
    if (this.sqlite.isOpen && this.sqlite.isTransaction) this.sqlite.exec(sql);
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
    for (const [index, migration] of migrations.entries()) {
      if (index < version) continue;
      this.transaction(() => {
        if (typeof migration === 'string') this.exec(migration);
        else this.guarded(() => migration(this.sqlite));
        this.exec(`PRAGMA user_version = ${index + 1}`);
      });
    }
  }
}
