import type { Agents } from '../../agents/agents';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import { objectsOf } from '../../git/snapshot';
import type { Jobs } from '../../jobs/jobs';
import type { Operations } from '../../jobs/operations';
import type { Records } from '../../store/records';
import type { CheckpointHistory } from '../checkpoints/history';
import type { GitStatusTracker } from '../git-status/tracker';
import type { Radar } from '../radar/radar';
import type { Review } from '../review/review';

interface Deps {
  records: Records;
  agents: Agents;
  lifetime: Lifetime;
  jobs: Jobs;
  operations: Operations;
  checkouts: Checkouts;
  checkpointHistory: CheckpointHistory;
  gitStatus: GitStatusTracker;
  review: Review;
  radar: Radar;
}

/** Once in each day of use, deletes the objects in the snapshot store that no checkpoint, archive or open review needs. */
export class Sweeper {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async sweepIfDue(): Promise<void> {
    const { agents, lifetime, checkouts, checkpointHistory, gitStatus, review, radar } = this.deps;
    if (lifetime.isClosed || !this.maySweep()) return;
    // What clients may be showing has no ref of its own, so it gets one for the duration of the sweep.
    const temporaryOwners: string[] = [];
    try {
      for (const agent of agents.all()) {
        const status = gitStatus.cached(agent);
        if (!status) continue;
        const { id } = agent.record;
        const { from, to, tree, mergeBase, snapshot, checkout } = status;
        const trees = [from, to, tree, mergeBase.tree, ...objectsOf(snapshot), ...review.shownTrees(agent)];
        temporaryOwners.push(`shown/${id}`);
        await checkouts.store.keep(`shown/${id}`, checkout.storeGit, () => [
          ...trees,
          ...checkpointHistory.objectsOf(id),
        ]);
      }
      if (!this.maySweep()) return;
      checkouts.forgetSnapshots();
      radar.clearCache();
      await checkouts.store.sweep();
    } finally {
      for (const owner of temporaryOwners) await checkouts.store.release(owner);
    }
  }

  /** Operations and jobs use objects that have no ref, for as long as a check may take. So may a record that cannot be read. */
  private maySweep(): boolean {
    const { records, checkouts, operations, jobs } = this.deps;
    if (records.problems.length > 0) return false;
    return checkouts.store.isSweepDue && operations.isIdle && jobs.running().every(({ job }) => job.kind === 'run');
  }
}
