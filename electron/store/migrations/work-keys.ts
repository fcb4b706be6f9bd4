import type { DatabaseSync } from 'node:sqlite';

/** Renames a worktree's `fork` to `mergeBase`, and an agent's `taken` state to `lastCommit`. */
export function renameWorkKeys(db: DatabaseSync): void {
  db.exec(`
    UPDATE worktrees SET record = json_remove(json_set(record, '$.mergeBase', record ->> 'fork'), '$.fork')
    WHERE iif(json_valid(record), record ->> 'fork', NULL) IS NOT NULL;
    UPDATE agent_data SET key = 'lastCommit' WHERE key = 'taken';
  `);
}
