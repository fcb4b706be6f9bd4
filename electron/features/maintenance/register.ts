import type { Agents } from '../../agents/agents';
import type { Doctor } from '../../core/doctor';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import type { Jobs } from '../../jobs/jobs';
import type { Operations } from '../../jobs/operations';
import { undeletableText } from '../../platform/trash';
import type { Store } from '../../store/store';
import type { Checkpoints } from '../checkpoints/checkpoints';
import { startupDelay } from '../git-status/full-refresh';
import type { GitStatusTracker } from '../git-status/tracker';
import type { WorktreeArchiver } from '../worktrees/archiver';
import type { WorkspaceRelocator } from '../worktrees/relocator';
import type { SourceRepositories } from '../worktrees/repositories';
import type { Worktrees } from '../worktrees/worktrees';
import { OldRefs } from './old-refs';
import { Sweeper } from './sweeper';

interface Deps {
  store: Store;
  agents: Agents;
  doctor: Doctor;
  lifetime: Lifetime;
  jobs: Jobs;
  operations: Operations;
  worktrees: Worktrees;
  checkouts: Checkouts;
  repositories: SourceRepositories;
  relocator: WorkspaceRelocator;
  checkpoints: Checkpoints;
  gitStatus: GitStatusTracker;
  archiver: WorktreeArchiver;
}

/** Looks after the snapshot store and the trash. `moveOldRefs` is the last step of recovery. */
export function registerMaintenance(deps: Deps): { sweeper: Sweeper; moveOldRefs(): Promise<void> } {
  const { store, agents, lifetime, jobs, operations, worktrees, checkouts, repositories, relocator } = deps;
  const { archiver, checkpoints, gitStatus, doctor } = deps;
  const agentObjects = checkpoints.objects;
  const oldRefs = new OldRefs({ store, agents, worktrees, checkouts, repositories, archiver, agentObjects });
  const sweeper = new Sweeper({ records: store.records, jobs, operations, objects: checkouts.store, gitStatus });
  const sweepIfDue = async (): Promise<unknown> => lifetime.isClosed || sweeper.sweepIfDue();
  const moveOldRefs = async (): Promise<void> => {
    for (const owner of oldRefs.pendingOwners()) await lifetime.inBackground(oldRefs.move(owner));
  };
  const started = startupDelay();

  relocator.onMoved(moveOldRefs);
  lifetime.afterRecovery(() => started.then(() => store.trash.empty()));
  lifetime.onClose(() => store.trash.close());
  doctor.add(() => store.trash.undeletable().map(undeletableText));
  lifetime.afterRecovery(async () => {
    await started;
    if (lifetime.isClosed) return;
    await checkpoints.history.pruneAll(() => lifetime.isClosed);
    await sweepIfDue();
  });
  agents.addHooks({
    onTurnEnded: (agent) => {
      if (agent.record.kind !== 'mirror')
        void lifetime.inBackground(checkpoints.waitUntilStored(agent).then(sweepIfDue));
    },
  });

  return { sweeper, moveOldRefs };
}
