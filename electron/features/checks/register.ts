import { join } from 'node:path';
import * as contract from '../../../shared/contract/jobs/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { Environments } from '../worktrees/environments';
import type { PortAllocator } from '../worktrees/ports';
import type { SourceRepositories } from '../worktrees/repositories';
import type { Scripts } from '../worktrees/scripts';
import type { SetupConfig } from '../worktrees/setup';
import type { Worktrees } from '../worktrees/worktrees';
import { checkWork } from './check-work';
import { checkWorktreeSchema } from './check-worktree';
import { CheckWorktrees } from './check-worktrees';
import { Checks } from './checks';
import { GitHooks } from './git-hooks';
import { sendJobFailure } from './send-failure';

interface Deps {
  home: string;
  store: Store;
  agents: Agents;
  workspaces: Workspaces;
  commands: Dispatcher;
  jobs: Jobs;
  leases: Leases;
  operations: Operations;
  worktrees: Worktrees;
  folders: AgentFolders;
  repositories: SourceRepositories;
  environments: Environments;
  ports: PortAllocator;
  setup: SetupConfig;
  scripts: Scripts;
  gitStatus: GitStatusTracker;
}

export function registerChecks(deps: Deps): { checks: Checks; checkWorktrees: CheckWorktrees; gitHooks: GitHooks } {
  const { home, store, agents, workspaces, commands, jobs, leases, operations } = deps;
  const { worktrees, folders, repositories, environments, ports, setup, scripts, gitStatus } = deps;
  const folder = join(home, 'checks');
  const records = store.table({ table: 'check_worktrees', schema: checkWorktreeSchema, subject: 'the check worktree' });
  const checkWorktrees = new CheckWorktrees({
    folder,
    records,
    workspaces,
    jobs,
    leases,
    repositories,
    environments,
    ports,
    setup,
  });
  const checks = new Checks({ jobs, repositories, setup, checkWorktrees });
  const gitHooks = new GitHooks({ jobs, folders, repositories, environments, setup, checkWorktrees });

  ports.addOwner(() => records.entries().map(([, { port }]) => port));

  commands.handle(contract.start, ({ agent, kind, fresh }) => {
    const found = agents.find(agent);
    if (kind === 'check') return checkWork({ worktrees, folders, scripts, gitStatus, checks }, found, fresh);
    return kind === 'run' ? scripts.startServer(found) : scripts.rerunSetup(found);
  });
  commands.handle(contract.sendFailure, ({ agent, ...input }) =>
    sendJobFailure({ jobs, operations, worktrees, gitStatus }, agents.find(agent), input),
  );

  return { checks, checkWorktrees, gitHooks };
}
