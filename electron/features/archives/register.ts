import * as workspace from '../../../shared/contract/workspaces/commands';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import type { Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { AgentObjects } from '../checkpoints/agent-objects';
import type { Checkpoints } from '../checkpoints/checkpoints';
import type { CheckWorktrees } from '../checks/check-worktrees';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { BaseBranches } from '../worktrees/base-branches';
import type { ConflictTracker } from '../worktrees/conflicts';
import type { WorktreeProvisioner } from '../worktrees/provisioner';
import type { WorkspaceRelocator } from '../worktrees/relocator';
import type { SourceRepositories } from '../worktrees/repositories';
import type { Scripts } from '../worktrees/scripts';
import type { SetupConfig } from '../worktrees/setup';
import type { Worktrees } from '../worktrees/worktrees';
import { WorktreeArchiver } from './archiver';
import { Archives } from './archives';
import { registerArchiveCommands } from './commands';
import { WorktreeRebuilder } from './rebuilder';
import { Remake } from './remake';
import { Removal } from './removal';
import { RemovalGuard } from './removal-guard';
import { removeWorkspace } from './remove-workspace';
import { Restore } from './restore';
import { Teardown } from './teardown';

interface Deps {
  store: Store;
  agents: Agents;
  launcher: Launcher;
  workspaces: Workspaces;
  commands: Dispatcher;
  events: EventBus;
  lifetime: Lifetime;
  jobs: Jobs;
  leases: Leases;
  operations: Operations;
  worktrees: Worktrees;
  checkouts: Checkouts;
  folders: AgentFolders;
  repositories: SourceRepositories;
  bases: BaseBranches;
  conflicts: ConflictTracker;
  setup: SetupConfig;
  scripts: Scripts;
  provisioner: WorktreeProvisioner;
  relocator: WorkspaceRelocator;
  checkpoints: Checkpoints;
  agentObjects: AgentObjects;
  gitStatus: GitStatusTracker;
  checkWorktrees: CheckWorktrees;
}

export function registerArchives(deps: Deps): { removal: Removal; archiver: WorktreeArchiver } {
  const { store, agents, launcher, workspaces, commands, events, lifetime, jobs, leases, operations } = deps;
  const { worktrees, checkouts, folders, repositories, bases, conflicts, setup, scripts, provisioner, relocator } =
    deps;
  const { checkpoints, agentObjects, gitStatus, checkWorktrees } = deps;
  const { db, files, transcripts } = store;

  const archiver = new WorktreeArchiver({
    agents,
    lifetime,
    worktrees,
    checkouts,
    folders,
    repositories,
    bases,
    conflicts,
  });
  const rebuilder = new WorktreeRebuilder({ worktrees, checkouts, repositories, bases, provisioner, relocator });
  const archives = new Archives({ agents, events, leases, operations, worktrees, archiver, agentObjects });
  const guard = new RemovalGuard({ agents, jobs, worktrees, folders, repositories, relocator, gitStatus });
  const teardown = new Teardown({ files, lifetime, setup, scripts, archiver, guard });
  const removal = new Removal({
    agents,
    jobs,
    operations,
    worktrees,
    checkpoints,
    gitStatus,
    archiver,
    guard,
    teardown,
    agentObjects,
  });
  const restore = new Restore({
    db,
    agents,
    launcher,
    operations,
    worktrees,
    gitStatus,
    archives,
    archiver,
    rebuilder,
  });
  const remake = new Remake({ agents, jobs, operations, worktrees, folders, gitStatus, rebuilder });

  agents.addHooks({ waitUntilLaunchable: (agent, signal) => removal.waitForOutcome(agent, signal) });
  // The last host may have died while it deleted a folder.
  lifetime.afterRecovery(() => {
    for (const worktree of worktrees.all().filter(({ isDeleting }) => isDeleting)) {
      const finish = async (): Promise<unknown> => worktree.isDeleting && archiver.deleteFolder(worktree);
      void lifetime.inBackground(leases.hold([worktree.path], 'a removal', finish));
    }
  });

  registerArchiveCommands({ commands, agents, transcripts, archives, guard, removal, restore, remake });
  commands.handle(workspace.remove, (input) =>
    removeWorkspace({ agents, workspaces, worktrees, checkWorktrees, archives }, input),
  );

  return { removal, archiver };
}
