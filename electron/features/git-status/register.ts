import { refresh as refreshWorkspaces } from '../../../shared/contract/workspaces/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Checkpoints } from '../checkpoints/checkpoints';
import type { CheckpointHistory } from '../checkpoints/history';
import type { FileRewriter } from '../checkpoints/rewriter';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { BaseBranches } from '../worktrees/base-branches';
import type { ConflictTracker } from '../worktrees/conflicts';
import type { WorkspaceRelocator } from '../worktrees/relocator';
import type { Worktrees } from '../worktrees/worktrees';
import { FullRefresh } from './full-refresh';
import { GitStatusReader } from './reader';
import { GitStatusTracker } from './tracker';

interface Deps {
  agents: Agents;
  workspaces: Workspaces;
  commands: Dispatcher;
  lifetime: Lifetime;
  worktrees: Worktrees;
  checkouts: Checkouts;
  folders: AgentFolders;
  bases: BaseBranches;
  conflicts: ConflictTracker;
  relocator: WorkspaceRelocator;
  checkpoints: Checkpoints;
  checkpointHistory: CheckpointHistory;
  rewriter: FileRewriter;
}

export function registerGitStatus(deps: Deps): { gitStatus: GitStatusTracker; fullRefresh: FullRefresh } {
  const { agents, workspaces, commands, lifetime, worktrees, checkouts, folders, bases, conflicts, relocator } = deps;
  const { checkpoints, checkpointHistory, rewriter } = deps;
  const reader = new GitStatusReader({ worktrees, bases, conflicts, checkpointHistory });
  const gitStatus = new GitStatusTracker({ agents, lifetime, worktrees, folders, objects: checkouts.store, reader });
  const fullRefresh = new FullRefresh({ lifetime, workspaces, relocator, gitStatus });

  agents.addHooks({
    beforeLaunch: async (agent) => gitStatus.refreshSoon(agent),
    onCommitted: (agent, committed) => gitStatus.onCommitted(agent, committed),
    describe: (agent) => ({ git: gitStatus.describe(agent) }),
  });
  checkpoints.onTurnRead((agent) => gitStatus.refreshSoon(agent));
  rewriter.onRewritten((agent) => gitStatus.refreshSoon(agent));
  relocator.onMoved(() => fullRefresh.request());
  lifetime.afterRecovery(() => fullRefresh.request());
  lifetime.onClose(() => gitStatus.dispose());

  commands.handle(refreshWorkspaces, () => {
    fullRefresh.request();
    return workspaces.refresh();
  });

  return { gitStatus, fullRefresh };
}
