import type { Lifetime } from '../../core/lifetime';
import type { Database } from '../../store/database';

/** Starts work that nobody waits for, once the open transaction has committed. */
export type RunAfterCommit = (work: () => Promise<unknown>) => void;

export function afterCommitRunner(db: Database, lifetime: Lifetime): RunAfterCommit {
  return (work) => db.afterCommit(() => lifetime.inBackground(work()));
}
