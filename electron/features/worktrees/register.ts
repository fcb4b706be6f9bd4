import { resume } from '../../../shared/contract/agents/commands';
import { getAddress } from '../../../shared/contract/jobs/commands';
import * as workspace from '../../../shared/contract/workspaces/commands';
import * as contract from '../../../shared/contract/worktrees/commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import { Checkouts } from '../../git/checkouts';
import type { Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Environment } from '../../platform/spawn';
import type { Store } from '../../store/store';
import { findFile } from '../../workspaces/open-file';
import type { Workspaces } from '../../workspaces/workspaces';
import { WorktreeArchiver } from './archiver';
import { environmentOf } from './environments';
import type { Installs } from './installs/installs';
import { WorktreePlanner } from './planner';
import { PortAllocator } from './ports';
import { WorktreePreparer } from './preparer';
import { WorktreeProvisioner } from './provisioner';
import { WorktreeRebuilder } from './rebuilder';
import { beginRecovery } from './recovery';
import { WorkspaceRelocator } from './relocator';
import { SourceRepositories } from './repositories';
import { Scripts } from './scripts';
import { SetupConfig } from './setup';
import { WorkingCopies } from './working-copy';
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
  installs: Installs;
  /** The environment of the user's login shell. */
  env(): Promise<Environment>;
}

interface WorktreeExports {
  worktrees: Worktrees;
  checkouts: Checkouts;
  workingCopies: WorkingCopies;
  repositories: SourceRepositories;
  ports: PortAllocator;
  setup: SetupConfig;
  scripts: Scripts;
  planner: WorktreePlanner;
  archiver: WorktreeArchiver;
  rebuilder: WorktreeRebuilder;
  relocator: WorkspaceRelocator;
  /** Call it once the agents are loaded, and before they recover. */
  beginRecovery(): void;
}

export function registerWorktrees(deps: Deps): WorktreeExports {
  const { home, store, agents, workspaces, commands, lifetime, jobs, leases, operations, env } = deps;
  const closed = new AbortController();
  lifetime.onClose(() => closed.abort());

  const checkouts = new Checkouts(home, store.trash, env, closed.signal);
  const worktrees = new Worktrees(store, home);
  const ports = new PortAllocator(leases);
  const writerLock = new WriterLock({ agents, workspaces, worktrees });
  const relocator = new WorkspaceRelocator({ store, agents, workspaces, worktrees, checkouts });
  const repositories = new SourceRepositories({ workspaces, checkouts, relocator, leases });
  const workingCopies = new WorkingCopies({ agents, workspaces, worktrees, checkouts, repositories });
  const setup = new SetupConfig({ home, env, store, workspaces, checkouts, relocator });
  const scripts = new Scripts({ setup, jobs, leases });
  const planner = new WorktreePlanner({ workspaces, worktrees, checkouts, repositories, setup });
  const provisioner = new WorktreeProvisioner({ agents, checkouts, repositories, ports });
  const preparer = new WorktreePreparer({
    worktrees,
    provisioner,
    setup,
    scripts,
    jobs,
    leases,
    installs: deps.installs,
  });
  const archiver = new WorktreeArchiver({
    trash: store.trash,
    files: store.files,
    agents,
    lifetime,
    worktrees,
    checkouts,
    repositories,
  });
  const rebuilder = new WorktreeRebuilder({ checkouts, repositories, provisioner, relocator });

  workspaces.setWorktreeLookup((folder) => worktrees.containing(folder)?.workspaceId);
  ports.addOwner(() =>
    worktrees.all().flatMap(({ isArchived, isRebuilding, port }) => ((!isArchived || isRebuilding) && port) || []),
  );
  agents.addHooks({
    planFolder: async ({ cwd, worktree }) => worktree && planner.placer(cwd, worktree),
    checkWriter: (agent) => writerLock.check(agent),
    beforeLaunch: (agent, signal) => preparer.prepare(workingCopies.of(agent), signal),
    environmentOf: (cwd) => {
      const { envSource, variables } = environmentOf(worktrees, workspaces, cwd);
      return { place: envSource, variables };
    },
    onCommitted: (agent) => writerLock.onCommitted(agent),
    describe: (agent) => ({ sharesWith: writerLock.sharesWith(agent) }),
  });
  // The last host may have died while it deleted a folder.
  lifetime.afterRecovery(() => {
    for (const worktree of worktrees.all().filter(({ isDeleting }) => isDeleting)) {
      const finish = async (): Promise<unknown> => worktree.isDeleting && archiver.deleteFolder(worktree);
      void lifetime.inBackground(leases.hold([worktree.path], 'a removal', finish));
    }
  });

  commands.handle(workspace.add, async ({ path, trust }) => {
    await relocator.recognise(path);
    const added = await workspaces.add(path, trust);
    if (trust) await setup.confirmCurrent(added.id);
    return added;
  });
  commands.handle(workspace.locate, ({ workspaceId, path }) => relocator.locate(workspaceId, path));
  commands.handle(workspace.lock, ({ workspaceId, isLocked }) => writerLock.setLocked(workspaceId, isLocked));
  commands.handle(workspace.findFile, async ({ agent, path }) => {
    const copy = workingCopies.find(agent);
    const root = (await copy.findCheckout().catch(() => undefined))?.root;
    return { path: await findFile(path, [copy.agent.record.cwd, ...(root ? [root] : [])]) };
  });
  commands.handle(contract.listBranches, ({ workspaceId }) => planner.branches(workspaceId));
  commands.handle(contract.readSetup, ({ workspaceId }) => setup.describe(workspaceId));
  commands.handle(contract.proposeSetup, async ({ workspaceId }) => ({ proposal: await setup.propose(workspaceId) }));
  commands.handle(contract.saveSetup, (input) => setup.save(input));
  commands.handle(contract.confirmSetup, ({ workspaceId, digest }) => setup.confirm(workspaceId, digest));
  commands.handle(contract.writeSetup, ({ workspaceId }) => setup.write(workspaceId));
  commands.handle(getAddress, ({ agent }) => scripts.serverAddresses(workingCopies.find(agent)));
  agentHandlers(commands, agents)(resume, (agent, { skipSetup, ...input }) => {
    const worktree = worktrees.of(agent);
    if (skipSetup && worktree?.stage === 'made') worktree.update({ stage: 'ready' });
    return agent.resume(input);
  });

  return {
    worktrees,
    checkouts,
    workingCopies,
    repositories,
    ports,
    setup,
    scripts,
    planner,
    archiver,
    rebuilder,
    relocator,
    beginRecovery: () => beginRecovery({ agents, lifetime, operations, worktrees, checkouts }),
  };
}
