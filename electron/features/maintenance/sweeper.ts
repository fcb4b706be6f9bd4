import { MusterError } from '../../../shared/contract/errors';
import type { SnapshotStore } from '../../git/store';
import type { Jobs } from '../../jobs/jobs';
import type { Operations } from '../../jobs/operations';
import { serial } from '../../platform/serial';
import type { Records } from '../../store/records';
import type { GitStatusTracker } from '../git-status/tracker';

interface Deps {
  records: Records;
  jobs: Jobs;
  operations: Operations;
  objects: SnapshotStore;
  gitStatus: GitStatusTracker;
}

/** Once in each day of use, deletes the objects in the snapshot store that no checkpoint, archive or open review needs. */
export class Sweeper {
  private readonly deps: Deps;
  /** A sweep that ends releases the refs that another would rely on. */
  private readonly inOrder = serial();

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async sweepIfDue(): Promise<void> {
    await this.inOrder(() => this.deps.objects.isSweepDue && this.sweep());
  }

  async sweepNow(): Promise<void> {
    if (!(await this.inOrder(() => this.sweep())))
      throw new MusterError('in-use', 'A job, an operation or a record that cannot be read may still need them.');
  }

  /** False if it may not. */
  private async sweep(): Promise<boolean> {
    const { objects, gitStatus } = this.deps;
    if (!this.maySweep()) return false;
    // What clients may be showing has no ref of its own, so it gets one for the duration of the sweep.
    const inUse = gitStatus.objectsInUse();
    try {
      for (const { agentId, git, ids } of inUse) await objects.keep(`shown/${agentId}`, git, ids);
      if (!this.maySweep()) return false;
      await objects.sweep();
      return true;
    } finally {
      for (const { agentId } of inUse) await objects.release(`shown/${agentId}`);
    }
  }

  /** Operations and jobs use objects that have no ref, for as long as a check may take. So may a record that cannot be read. */
  private maySweep(): boolean {
    const { records, operations, jobs } = this.deps;
    if (records.problems.length > 0) return false;
    return operations.isIdle && jobs.running().every(({ job }) => job.kind === 'run');
  }
}
