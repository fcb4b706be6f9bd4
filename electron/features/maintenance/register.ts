import type { Agents } from '../../agents/agents';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import type { Jobs } from '../../jobs/jobs';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { WorktreeArchiver } from '../archives/archiver';
import type { AgentObjects } from '../checkpoints/agent-objects';
import type { Checkpoints } from '../checkpoints/checkpoints';
import type { CheckpointHistory } from '../checkpoints/history';
import { startupDelay } from '../git-status/full-refresh';
import type { GitStatusTracker } from '../git-status/tracker';
import type { Radar } from '../radar/radar';
import type { Review } from '../review/review';
import type { WorkspaceRelocator } from '../worktrees/relocator';
import type { SourceRepositories } from '../worktrees/repositories';
import type { Worktrees } from '../worktrees/worktrees';
import { OldRefs } from './old-refs';
import { Sweeper } from './sweeper';

interface Deps {
  store: Store;
  agents: Agents;
  lifetime: Lifetime;
  jobs: Jobs;
  operations: Operations;
  worktrees: Worktrees;
  checkouts: Checkouts;
  repositories: SourceRepositories;
  relocator: WorkspaceRelocator;
  checkpoints: Checkpoints;
  checkpointHistory: CheckpointHistory;
  gitStatus: GitStatusTracker;
  review: Review;
  agentObjects: AgentObjects;
  radar: Radar;
  archiver: WorktreeArchiver;
}

/** Looks after the snapshot store. `moveOldRefs` is the last step of recovery. */
export function registerMaintenance(deps: Deps): { moveOldRefs(): Promise<void> } {
  const { store, agents, lifetime, jobs, operations, worktrees, checkouts, repositories, relocator } = deps;
  const { checkpoints, checkpointHistory, gitStatus, review, agentObjects, radar, archiver } = deps;
  const oldRefs = new OldRefs({
    store,
    agents,
    lifetime,
    worktrees,
    checkouts,
    repositories,
    agentObjects,
    archiver,
  });
  const sweeper = new Sweeper({
    records: store.records,
    agents,
    lifetime,
    jobs,
    operations,
    checkouts,
    checkpointHistory,
    gitStatus,
    review,
    radar,
  });
  const started = startupDelay();

  relocator.onMoved(() => oldRefs.moveAll());
  lifetime.afterRecovery(async () => {
    await started;
    if (lifetime.isClosed) return;
    await checkpointHistory.pruneAll(() => lifetime.isClosed);
    await sweeper.sweepIfDue();
  });
  agents.addHooks({
    onTurnEnded: (agent) => {
      if (agent.record.kind !== 'mirror')
        void lifetime.inBackground(checkpoints.waitUntilStored(agent).then(() => sweeper.sweepIfDue()));
    },
  });

  return { moveOldRefs: () => oldRefs.moveAll() };
}
