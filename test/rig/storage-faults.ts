import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { isAlive } from './rig.ts';
import { WAIT_MS } from './waiting.ts';

/** With a limit of 0 every write to a file fails, as on a full disk. */
export function limitFiles(pids, bytes) {
  for (const pid of pids.filter(isAlive)) execFileSync('prlimit', ['--pid', `${pid}`, `--fsize=${bytes}:`]);
}

/** A connection beside the host's, which waits for the host's writes. */
export const openDatabase = (rig, options = {}) =>
  new DatabaseSync(join(rig.env.MUSTER_HOME, 'muster.db'), { timeout: WAIT_MS, ...options });

/** Takes the database's write lock, as a backup tool does. Returns the function that lets go. */
export function holdDatabase(rig) {
  const db = openDatabase(rig);
  db.exec('BEGIN EXCLUSIVE');
  return () => db.close();
}
