import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { MusterError } from '../../shared/contract/errors';

const SQLITE_BUSY = 5;

/**
 * Takes the home for this process, and returns the function that gives it up. The lock is SQLite's on an empty file,
 * because the system drops it when its holder dies, and Node has no file locks of its own.
 */
export function lockHome(home: string): () => void {
  const lock = new DatabaseSync(join(home, 'host.lock'));
  try {
    // IMMEDIATE is won by exactly one of two rivals, where EXCLUSIVE can fail for both.
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
    throw new MusterError('host-running', `A Muster host is already running for ${home}.`);
  }
  return () => lock.close();
}
