import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import { Checkouts } from '../../git/checkouts';
import type { Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Environment } from '../../platform/spawn';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import { AgentFolders } from './agent-folders';
import { BaseBranches } from './base-branches';
import { registerWorktreeCommands } from './commands';
import { ConflictTracker } from './conflicts';
import { Environments } from './environments';
import { WorktreePlanner } from './planner';
import { PortAllocator } from './ports';
import { WorktreePreparer } from './preparer';
import { WorktreeProvisioner } from './provisioner';
import { beginRecovery } from './recovery';
import { WorkspaceRelocator } from './relocator';
import { SourceRepositories } from './repositories';
import { Scripts } from './scripts';
import { SetupConfig } from './setup';
import { Worktrees } from './worktrees';
import { WriterLock } from './writer-lock';

interface Deps {
  home: string;
  store: Store;
  agents: Agents;
  workspaces: Workspaces;
  commands: Dispatcher;
  lifetime: Lifetime;
  jobs: Jobs;
  leases: Leases;
  operations: Operations;
  /** The environment of the user's login shell. */
  env(): Promise<Environment>;
}

interface WorktreeExports {
  worktrees: Worktrees;
  checkouts: Checkouts;
  folders: AgentFolders;
  repositories: SourceRepositories;
  bases: BaseBranches;
  conflicts: ConflictTracker;
  environments: Environments;
  ports: PortAllocator;
  setup: SetupConfig;
  scripts: Scripts;
  planner: WorktreePlanner;
  provisioner: WorktreeProvisioner;
  relocator: WorkspaceRelocator;
  writerLock: WriterLock;
  /** Call it once the agents are loaded, and before they recover. */
  beginRecovery(): void;
}

export function registerWorktrees(deps: Deps): WorktreeExports {
  const { home, store, agents, workspaces, commands, lifetime, jobs, leases, operations, env } = deps;
  const closed = new AbortController();
  lifetime.onClose(() => closed.abort());

  const checkouts = new Checkouts(home, env, closed.signal);
  const worktrees = new Worktrees(store, home);
  const bases = new BaseBranches(worktrees);
  const conflicts = new ConflictTracker(worktrees);
  const ports = new PortAllocator(leases);
  const environments = new Environments({ worktrees, workspaces });
  const writerLock = new WriterLock({ agents, workspaces, worktrees });
  const folders = new AgentFolders({ agents, workspaces, worktrees, checkouts });
  const relocator = new WorkspaceRelocator({ store, agents, workspaces, worktrees, checkouts });
  const repositories = new SourceRepositories({ workspaces, worktrees, checkouts, folders, relocator, leases });
  const setup = new SetupConfig({ workspaces, relocator });
  const scripts = new Scripts({ workspaces, worktrees, folders, repositories, environments, setup, jobs, leases });
  const planner = new WorktreePlanner({ workspaces, worktrees, checkouts, repositories, setup });
  const provisioner = new WorktreeProvisioner({ worktrees, checkouts, repositories, bases, ports });
  const preparer = new WorktreePreparer({
    worktrees,
    folders,
    repositories,
    provisioner,
    setup,
    scripts,
    jobs,
    leases,
  });

  workspaces.setWorktreeLookup((folder) => worktrees.containing(folder)?.workspaceId);
  ports.addOwner(() =>
    worktrees.all().flatMap(({ isArchived, isRebuilding, port }) => ((!isArchived || isRebuilding) && port) || []),
  );
  agents.addHooks({
    planFolder: async ({ cwd, worktree }) => worktree && planner.placer(cwd, worktree),
    checkWriter: (agent) => writerLock.check(agent),
    beforeLaunch: (agent, signal) => preparer.prepare(agent, signal),
    environmentOf: (cwd) => {
      const { envSource, variables } = environments.of(cwd);
      return { place: envSource, variables };
    },
    onCommitted: (agent) => writerLock.onCommitted(agent),
    describe: (agent) => ({ sharesWith: writerLock.sharesWith(agent) }),
  });
  registerWorktreeCommands({
    commands,
    agents,
    workspaces,
    folders,
    planner,
    preparer,
    relocator,
    writerLock,
    setup,
    scripts,
  });

  return {
    worktrees,
    checkouts,
    folders,
    repositories,
    bases,
    conflicts,
    environments,
    ports,
    setup,
    scripts,
    planner,
    provisioner,
    relocator,
    writerLock,
    beginRecovery: () => beginRecovery({ agents, lifetime, operations, worktrees, checkouts }),
  };
}
