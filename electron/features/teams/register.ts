import { teamsSnapshot } from '../../../shared/contract/teams/commands';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Snapshot } from '../../core/snapshot';
import type { Tools } from '../../core/tools';
import type { Environment } from '../../platform/spawn';
import type { Registry } from '../../providers/registry';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Resets } from '../accounts/resets';
import type { HandOvers } from '../hand-over/hand-overs';
import type { Verdicts } from '../verdicts/verdicts';
import type { WorktreePlanner } from '../worktrees/planner';
import type { Worktrees } from '../worktrees/worktrees';
import { afterCommitRunner } from './after-commit';
import { agentPolicy } from './agent-policy';
import { Channels } from './channels/channels';
import { PostStore } from './channels/post-store';
import { PostPublisher } from './channels/publisher';
import { Readers } from './channels/readers';
import { UnreadPosts } from './channels/unread-posts';
import {
  handleChannels,
  handleMessages,
  handleSelf,
  handleSettings,
  handleStartsAndStops,
  handleTasks,
} from './commands';
import { Confinement } from './confinement';
import { Library } from './files/library';
import { Counters } from './guards/counters';
import { Guards } from './guards/guards';
import { Progress } from './guards/progress';
import { addedHook, changeHook, describeHook, processHook, removingHook } from './hooks';
import { isTeammate } from './member';
import { Members } from './members';
import { Messages } from './messages/messages';
import { RemoteMessages } from './messages/remote-messages';
import { ResultVerdicts } from './messages/result-verdicts';
import { TurnTracker } from './messages/turn-tracker';
import { Pauses } from './pauses';
import { Policies } from './policies';
import type { MeshLink } from './remote-teams';
import { Scopes } from './scopes';
import { ChildStarts } from './starts/child-starts';
import { Starts } from './starts/starts';
import { TeamStarts } from './starts/team-starts';
import { Stops } from './stops';
import { Board } from './tasks/board';
import { Eligibility } from './tasks/eligibility';
import { TaskOutcomes } from './tasks/outcomes';
import { RemoteTasks } from './tasks/remote-tasks';
import { TaskDispatcher } from './tasks/task-dispatcher';
import { TaskStore } from './tasks/task-store';
import { TeamSettings } from './team-settings';
import { teamTools } from './tools';
import { UserRequests } from './user-requests';

interface TeamsDeps {
  agents: Agents;
  launcher: Launcher;
  store: Store;
  commands: Dispatcher;
  snapshot: Snapshot;
  tools: Tools;
  events: EventBus;
  lifetime: Lifetime;
  workspaces: Workspaces;
  providers: Registry;
  env(): Promise<Environment>;
  planner: WorktreePlanner;
  worktrees: Worktrees;
  resets: Resets;
  handOvers: HandOvers;
  verdicts: Verdicts;
}

/** What other features use. The last three are for the mesh alone. */
interface Teams {
  members: Members;
  policies: Policies;
  starts: Starts;
  library: Library;
  meshLink: MeshLink;
  remoteMessages: RemoteMessages;
  remoteTasks: RemoteTasks;
}

/** Builds the feature from the bottom up. Each part uses only parts that come before it. */
export function registerTeams(deps: TeamsDeps): Teams {
  const { agents, launcher, store, commands, snapshot, tools, events, lifetime, workspaces } = deps;
  const { providers, env, planner, worktrees, resets, handOvers } = deps;
  const { db, transcripts } = store;
  const runAfterCommit = afterCommitRunner(db, lifetime);

  // State, and the rules that only read it.
  const meshLink: MeshLink = { current: undefined };
  const members = new Members(agents, store);
  const tasks = new TaskStore(store, () => events.publish({ type: 'team', part: 'tasks' }));
  const posts = new PostStore(store, () => events.publish({ type: 'team', part: 'posts' }));
  const confinement = new Confinement(worktrees);
  const policies = new Policies({ confinement, members, workspaces, meshLink });
  const scopes = new Scopes({ members, workspaces, meshLink });
  const readers = new Readers({ confinement, members, policies, scopes, meshLink });
  const eligibility = new Eligibility({ confinement, members, policies, scopes, meshLink });

  // Messages and channels.
  const results = new ResultVerdicts(agents, deps.verdicts);
  const messages = new Messages({ confinement, members, policies, tasks, results, meshLink, events });
  const unreadPosts = new UnreadPosts({ db, posts, members, readers });
  const publisher = new PostPublisher({ db, posts, readers, messages, meshLink });
  const channels = new Channels({ posts, scopes, readers, unreadPosts, publisher });
  const remoteMessages = new RemoteMessages({ members, policies, messages, publisher, runAfterCommit });

  // Tasks, and the end of a turn.
  const taskDispatcher = new TaskDispatcher({ tasks, members, eligibility, messages, meshLink });
  const outcomes = new TaskOutcomes({ tasks, members, messages, meshLink, runAfterCommit });
  const remoteTasks = new RemoteTasks({ tasks, members, taskDispatcher, outcomes });
  const board = new Board({ tasks, eligibility, taskDispatcher, outcomes, scopes });
  const turnTracker = new TurnTracker({ members, messages, outcomes, publisher, transcripts });

  // Pauses, requests to the user and guards.
  const pauses = new Pauses({ db, members, messages, outcomes, lifetime });
  const userRequests = new UserRequests({ db, members, messages, commands, lifetime });
  const counters = new Counters({ db, members });
  const guards = new Guards({ members, counters, progress: new Progress(db), pauses, userRequests });

  // Starts, stops and settings.
  const library = new Library({ store, workspaces, providers, env });
  const childStarts = new ChildStarts({ agents, launcher, members, policies, guards, messages });
  const starts = new Starts({ agents, launcher, members, library, childStarts });
  const teamStarts = new TeamStarts({ launcher, members, library, workspaces, planner });
  const stops = new Stops({ db, agents, turnTracker, runAfterCommit });
  const settings = new TeamSettings({ members, policies, workspaces, unreadPosts, taskDispatcher });

  tasks.onReopened = () => taskDispatcher.dispatch();
  pauses.onChanged = (isPaused) => {
    resets.reschedule();
    events.publish({ type: 'paused', isPaused });
    taskDispatcher.offerOnMesh();
  };
  agents.addHooks({
    onAdded: addedHook({ members, posts }),
    onChange: changeHook({ messages, guards, turnTracker, outcomes, unreadPosts }),
    process: processHook({ members, guards, userRequests, pauses, taskDispatcher, lifetime }),
    onRemoving: removingHook({ guards, turnTracker, outcomes, counters, policies, stops }),
    onRemoved(agent) {
      guards.clearTimer(agent);
      results.onAnnounced(agent);
    },
    onAnnounced: (agent) => results.onAnnounced(agent),
    launchPolicy: (agent) => policies.launchPolicyOf(agent),
    messageBlockedReason: (agent, entry) => members.blockedReason(agent, entry) ?? results.blockedReason(entry),
    unreadPosts: (agent, maxChars) =>
      isTeammate(agent) && !agent.isDisposed ? unreadPosts.forNextTurn(agent, maxChars) : undefined,
    turnRouting: (agent) => messages.turnRouting(agent),
    isTurnForUser: (agent) => messages.isTurnForUser(agent),
    requests: (agent) => members.get(agent).requests.map(({ request }) => request),
    answer: (agent, request, answer) =>
      guards.answer(agent, request, answer) ?? userRequests.answer(agent, request, answer),
    status: (agent) => (userRequests.isBlocking(agent) ? 'blocked' : undefined),
    activity: (agent) => members.get(agent).activity,
    describe: describeHook({ members, policies }),
  });
  handOvers.addHooks({
    beforeStop: (agent) => turnTracker.beforeHandOver(agent),
    briefAddition: (agent) => taskDispatcher.keepForHandOver(agent),
  });
  resets.holdWhile(() => members.areAllPaused);
  lifetime.onClose(() => guards.dispose());
  snapshot.add(teamsSnapshot, () => ({ isPaused: members.areAllPaused }));
  tools.add(teamTools);

  commands.setAgentPolicy(agentPolicy(agents, policies, userRequests));
  handleStartsAndStops({ commands, agents, starts, teamStarts, stops, pauses });
  handleSettings({ commands, agents, settings, library, workspaces });
  handleMessages({ commands, agents, messages, members, transcripts });
  handleChannels({ commands, agents, channels });
  handleTasks({ commands, agents, board, taskDispatcher });
  handleSelf({ commands, agents, members, policies, userRequests });

  return { members, policies, starts, library, meshLink, remoteMessages, remoteTasks };
}
