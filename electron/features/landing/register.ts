import { retryOperation } from '../../../shared/contract/jobs/commands';
import * as contract from '../../../shared/contract/landing/commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { Removal } from '../archives/removal';
import type { CheckpointHistory } from '../checkpoints/history';
import type { FileRewriter } from '../checkpoints/rewriter';
import type { Checks } from '../checks/checks';
import type { GitHooks } from '../checks/git-hooks';
import type { FullRefresh } from '../git-status/full-refresh';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { BaseBranches } from '../worktrees/base-branches';
import type { ConflictTracker } from '../worktrees/conflicts';
import type { SetupConfig } from '../worktrees/setup';
import type { Worktrees } from '../worktrees/worktrees';
import { CommitMessages } from './commit-messages';
import { Committer } from './committer';
import { Landing } from './landing';
import { LandingCommits } from './landing-commits';
import { LandingPlanner } from './landing-planner';
import { PendingWorkReader } from './pending-work';
import { previewLanding } from './preview';
import { PullRequests } from './pull-requests';
import { PushPlanner } from './push-planner';
import { Pushes } from './pushes';
import { ConflictResolver } from './resolver';
import { retry } from './retry';
import { UpdatePlanner } from './update-planner';
import { Updates } from './updates';

interface Deps {
  store: Store;
  agents: Agents;
  commands: Dispatcher;
  lifetime: Lifetime;
  operations: Operations;
  worktrees: Worktrees;
  checkouts: Checkouts;
  folders: AgentFolders;
  bases: BaseBranches;
  conflicts: ConflictTracker;
  setup: SetupConfig;
  checkpointHistory: CheckpointHistory;
  rewriter: FileRewriter;
  gitStatus: GitStatusTracker;
  fullRefresh: FullRefresh;
  checks: Checks;
  gitHooks: GitHooks;
  removal: Removal;
}

export function registerLanding(deps: Deps): { pendingWork: PendingWorkReader; committer: Committer } {
  const { store, agents, commands, lifetime, operations, worktrees, checkouts, folders, bases, conflicts, setup } =
    deps;
  const { checkpointHistory, rewriter, gitStatus, fullRefresh, checks, gitHooks, removal } = deps;
  const messages = new CommitMessages({ agents, transcripts: store.transcripts, checkpointHistory });
  const pendingWork = new PendingWorkReader({ worktrees, folders, bases, conflicts, gitStatus });
  const committer = new Committer({ worktrees, gitHooks, pendingWork, messages });
  const commits = new LandingCommits({ gitHooks, messages });
  const pullRequests = new PullRequests({ lifetime, worktrees, folders, removal });

  const common = { agents, operations, worktrees, folders, gitStatus, pendingWork };
  const landing = new Landing({
    ...common,
    lifetime,
    checkouts,
    bases,
    messages,
    planner: new LandingPlanner({ worktrees, folders, bases, setup, checks, pendingWork, commits }),
  });
  const updates = new Updates({
    ...common,
    bases,
    conflicts,
    messages,
    planner: new UpdatePlanner({ worktrees, bases, gitStatus, gitHooks, pendingWork, messages, committer }),
  });
  const pushes = new Pushes({
    ...common,
    gitHooks,
    messages,
    pullRequests,
    planner: new PushPlanner({ worktrees, bases, gitStatus, pendingWork, messages, committer }),
  });
  const resolver = new ConflictResolver({ ...common, conflicts, rewriter });

  agents.addHooks({
    describe: (agent, { git }) => git?.worktree && { git: { ...git, landing: landing.stateOf(agent) } },
  });
  fullRefresh.onStart(() => pullRequests.refreshOpen());
  lifetime.onClose(() => pullRequests.dispose());

  commands.handle(contract.land, (input) => landing.start(input));
  commands.handle(contract.preview, ({ agent, onto }) =>
    previewLanding(
      { worktrees, bases, setup, gitStatus, checks, pendingWork, messages, commits },
      agents.find(agent),
      onto,
    ),
  );
  commands.handle(contract.saveDraft, ({ agent, message }) => messages.saveDraft(agents.find(agent), message));
  commands.handle(contract.update, (input) => updates.start(input));
  commands.handle(contract.resolve, (input) => resolver.start(input));
  commands.handle(contract.publishPull, async (input) => (await pushes.start(input)).describe());
  agentHandlers(commands, agents)(contract.refreshPull, (agent) => pullRequests.refresh(agent));
  commands.handle(contract.sendPullFeedback, ({ agent, operationId }) =>
    pullRequests.sendFeedback(agents.find(agent), operationId),
  );
  commands.handle(retryOperation, (input) => retry({ operations, landing, updates, pushes }, input));

  return { pendingWork, committer };
}
