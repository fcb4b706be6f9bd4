import { refresh as refreshWorkspaces } from '../../../shared/contract/workspaces/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Operations } from '../../jobs/operations';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Checkpoints } from '../checkpoints/checkpoints';
import type { WorktreeArchiver } from '../worktrees/archiver';
import type { WorkspaceRelocator } from '../worktrees/relocator';
import type { WorkingCopies } from '../worktrees/working-copy';
import { FullRefresh } from './full-refresh';
import { GitStatusTracker } from './tracker';

interface Deps {
  agents: Agents;
  workspaces: Workspaces;
  commands: Dispatcher;
  lifetime: Lifetime;
  operations: Operations;
  workingCopies: WorkingCopies;
  archiver: WorktreeArchiver;
  relocator: WorkspaceRelocator;
  checkpoints: Checkpoints;
}

export function registerGitStatus(deps: Deps): { gitStatus: GitStatusTracker; fullRefresh: FullRefresh } {
  const { agents, workspaces, commands, lifetime, operations, workingCopies, archiver, relocator, checkpoints } = deps;
  const gitStatus = new GitStatusTracker({ lifetime, workingCopies, archiver, history: checkpoints.history });
  const fullRefresh = new FullRefresh({ lifetime, workspaces, relocator, gitStatus });

  agents.addHooks({
    beforeLaunch: async (agent) => gitStatus.refreshSoon(agent),
    onCommitted: (agent, committed) => gitStatus.onCommitted(agent, committed),
    describe: (agent) => ({ git: gitStatus.describe(agent) }),
  });
  workingCopies.onChanged((agent) => gitStatus.refreshSoon(agent));
  operations.onFinishing((agentId, scope) => {
    if (scope === 'all') return gitStatus.refreshAll();
    const agent = agents.get(agentId);
    // After a removal, a refresh of no agent still drops its file watchers and its radar findings.
    return gitStatus.refresh(agent ? workingCopies.of(agent).occupants() : []);
  });
  relocator.onMoved(() => fullRefresh.request());
  lifetime.afterRecovery(() => fullRefresh.request());
  lifetime.onClose(() => gitStatus.dispose());

  commands.handle(refreshWorkspaces, () => {
    fullRefresh.request();
    return workspaces.refresh();
  });

  return { gitStatus, fullRefresh };
}
