import { join } from 'node:path';
import * as contract from '../../../shared/contract/jobs/commands';
import type { DiskKinds } from '../../core/disk-kinds';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { JobSandboxes } from '../../jobs/sandboxing';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { GitStatusTracker } from '../git-status/tracker';
import type { Sandboxes } from '../sandbox/sandboxes';
import type { Installs } from '../worktrees/installs/installs';
import type { PortAllocator } from '../worktrees/ports';
import type { Scripts } from '../worktrees/scripts';
import type { SetupConfig } from '../worktrees/setup';
import type { WorkingCopies } from '../worktrees/working-copy';
import type { Worktrees } from '../worktrees/worktrees';
import { checkWork } from './check-work';
import { checkWorktreeSchema } from './check-worktree';
import { CheckWorktrees } from './check-worktrees';
import { Checks } from './checks';
import { CheckConsents } from './consent';
import { checkWorktreeKind } from './disk-kind';
import { GitHooks } from './git-hooks';
import { CheckResults } from './results';
import { sendJobFailure } from './send-failure';

interface Deps {
  home: string;
  store: Store;
  commands: Dispatcher;
  events: EventBus;
  diskKinds: DiskKinds;
  sandboxes: Sandboxes;
  workspaces: Workspaces;
  jobs: Jobs;
  jobSandboxes: JobSandboxes;
  leases: Leases;
  operations: Operations;
  worktrees: Worktrees;
  workingCopies: WorkingCopies;
  ports: PortAllocator;
  installs: Installs;
  setup: SetupConfig;
  scripts: Scripts;
  gitStatus: GitStatusTracker;
}

export function registerChecks(deps: Deps): { checks: Checks; gitHooks: GitHooks } {
  const { home, store, commands, jobs, jobSandboxes, leases, operations } = deps;
  const { worktrees, workingCopies, ports, setup, scripts, gitStatus } = deps;
  const folder = join(home, 'checks');
  const records = store.table({ table: 'check_worktrees', schema: checkWorktreeSchema, subject: 'the check worktree' });
  const checkWorktrees = new CheckWorktrees({
    folder,
    records,
    trash: store.trash,
    jobs,
    jobSandboxes,
    leases,
    ports,
    installs: deps.installs,
  });
  const consents = new CheckConsents(deps);
  const checks = new Checks({ consents, results: new CheckResults(store), jobs, jobSandboxes, setup, checkWorktrees });
  const gitHooks = new GitHooks({ jobs, setup, checkWorktrees });

  ports.addOwner(() => records.entries().map(([, { port }]) => port));
  deps.diskKinds.add(checkWorktreeKind({ records, workspaces: deps.workspaces, jobs, setup, checkWorktrees }));

  commands.handle(contract.start, ({ agent, kind, fresh }) => {
    const copy = workingCopies.find(agent);
    if (kind === 'check') return checkWork({ scripts, gitStatus, checks }, copy, fresh);
    return kind === 'run' ? scripts.startServer(copy) : scripts.rerunSetup(copy);
  });
  commands.handle(contract.readConsent, ({ workspaceId }) => consents.describe(workspaceId));
  commands.handle(contract.setConsent, ({ workspaceId, isGiven }) => consents.set(workspaceId, isGiven));
  commands.handle(contract.sendFailure, ({ agent, ...input }) =>
    sendJobFailure({ jobs, operations, worktrees, gitStatus }, workingCopies.find(agent).agent, input),
  );

  return { checks, gitHooks };
}
