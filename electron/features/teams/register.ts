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
import type { WorktreePlanner } from '../worktrees/planner';
import { agentPolicy } from './agent-policy';
import { Channels } from './channels/channels';
import { MissedMentions } from './channels/missed-mentions';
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
import { Families } from './families';
import { Library } from './files/library';
import { Counters } from './guards/counters';
import { GuardAnswers } from './guards/guard-answers';
import { Guards } from './guards/guards';
import { LimitChecks } from './guards/limit-checks';
import { Progress } from './guards/progress';
import { addedHook, changeHook, describeHook, processHook, removingHook } from './hooks';
import { isTeammate, Members } from './member';
import { AnswerWaits } from './messages/answer-waits';
import { Delivery } from './messages/delivery';
import { DirectMessages } from './messages/direct-messages';
import { PendingReplies } from './messages/pending-replies';
import { TurnAnswers } from './messages/turn-answers';
import { TurnTracker } from './messages/turn-tracker';
import { UnfinishedWork } from './messages/unfinished-work';
import { PauseState } from './pause-state';
import { Pauses } from './pauses';
import { Policies } from './policies';
import type { MeshLink } from './remote-teams';
import { RequestAnswers } from './requests/request-answers';
import { UserRequests } from './requests/user-requests';
import { Scopes } from './scopes';
import { ChildStarts } from './starts/child-starts';
import { Starts } from './starts/starts';
import { TeamStarts } from './starts/team-starts';
import { Stops } from './stops';
import { Board } from './tasks/board';
import { Eligibility } from './tasks/eligibility';
import { NewTasks } from './tasks/new-tasks';
import { TaskOutcomes } from './tasks/outcomes';
import { RemoteTasks } from './tasks/remote-tasks';
import { TaskDispatcher } from './tasks/task-dispatcher';
import { TaskStore } from './tasks/task-store';
import { WaitingReasons } from './tasks/waiting-reasons';
import { publishListChanges } from './team-events';
import { TeamSettings } from './team-settings';
import { teamTools } from './tools';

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
  resets: Resets;
  handOvers: HandOvers;
}

/** What runs, schedules and the mesh use. */
export interface TeamServices {
  members: Members;
  families: Families;
  policies: Policies;
  scopes: Scopes;
  pauseState: PauseState;
  meshLink: MeshLink;
  delivery: Delivery;
  pendingReplies: PendingReplies;
  answerWaits: AnswerWaits;
  userRequests: UserRequests;
  publisher: PostPublisher;
  taskDispatcher: TaskDispatcher;
  remoteTasks: RemoteTasks;
  starts: Starts;
  library: Library;
}

/** Builds the feature from the bottom up. Each part uses only parts that come before it. */
export function registerTeams(deps: TeamsDeps): { teams: TeamServices } {
  const { agents, launcher, store, commands, snapshot, tools, events, lifetime, workspaces } = deps;
  const { providers, env, planner, resets, handOvers } = deps;
  const { db, transcripts } = store;

  // State, and the rules that only read it.
  const meshLink: MeshLink = { current: undefined };
  const listChanged = publishListChanges(db, events);
  const members = new Members(agents);
  const tasks = new TaskStore(store, listChanged);
  const posts = new PostStore(store);
  const pauseState = new PauseState(store, members);
  const families = new Families(agents, members);
  const policies = new Policies({ members, families, workspaces, meshLink });
  const scopes = new Scopes({ members, workspaces, meshLink });

  // Messages.
  const delivery = new Delivery({ members, policies, listChanged });
  const pendingReplies = new PendingReplies({ agents, members, tasks, delivery, meshLink });
  const directMessages = new DirectMessages({ families, policies, pendingReplies, delivery });
  const answerWaits = new AnswerWaits(members, transcripts);

  // Channels.
  const readers = new Readers({ agents, members, families, policies, scopes, meshLink });
  const unreadPosts = new UnreadPosts({ db, posts, members, families, readers });
  const publisher = new PostPublisher({
    db,
    posts,
    members,
    families,
    policies,
    readers,
    delivery,
    pendingReplies,
    meshLink,
    listChanged,
  });
  const missedMentions = new MissedMentions({ members, readers, policies, scopes, meshLink });
  const channels = new Channels({ posts, members, families, scopes, readers, unreadPosts, publisher, missedMentions });

  // Tasks.
  const eligibility = new Eligibility({ agents, members, families, policies, scopes });
  const taskDispatcher = new TaskDispatcher({
    db,
    tasks,
    members,
    eligibility,
    pauseState,
    delivery,
    pendingReplies,
    meshLink,
  });
  const onReopened = (): void => taskDispatcher.dispatch();
  const outcomes = new TaskOutcomes({
    db,
    agents,
    tasks,
    members,
    delivery,
    pendingReplies,
    meshLink,
    lifetime,
    onReopened,
  });
  const remoteTasks = new RemoteTasks({ tasks, members, taskDispatcher, outcomes });
  const newTasks = new NewTasks({
    tasks,
    taskDispatcher,
    eligibility,
    scopes,
    families,
    policies,
    pendingReplies,
    meshLink,
  });
  const reasons = new WaitingReasons({ members, eligibility, scopes, policies, pauseState, meshLink });
  const board = new Board({ tasks, eligibility, outcomes, reasons, scopes });

  // The end of a turn.
  const answers = new TurnAnswers({
    agents,
    transcripts,
    policies,
    pendingReplies,
    delivery,
    publisher,
    outcomes,
    meshLink,
  });
  const unfinished = new UnfinishedWork({ members, pendingReplies, delivery, taskDispatcher });
  const turnTracker = new TurnTracker({ members, pendingReplies, answers, unfinished, outcomes });

  // Pauses, guards and requests to the user.
  const onPauseChanged = (isPaused: boolean): void => {
    resets.reschedule();
    events.publish({ type: 'paused', isPaused });
    taskDispatcher.offerOnMesh();
  };
  const pauses = new Pauses({ db, members, pauseState, delivery, lifetime, onChanged: onPauseChanged });
  const userRequests = new UserRequests(members);
  const counters = new Counters({ db, members, families });
  const progress = new Progress(db);
  const limitChecks = new LimitChecks({ members, families, counters });
  const guards = new Guards({ members, families, counters, progress, limitChecks, pauseState, pauses, userRequests });
  const guardAnswers = new GuardAnswers({ members, families, counters, progress, pauses, pendingReplies, outcomes });
  const requestAnswers = new RequestAnswers({
    db,
    members,
    userRequests,
    guardAnswers,
    pauseState,
    delivery,
    commands,
    lifetime,
  });

  // Starts, stops and settings.
  const library = new Library({ store, workspaces, providers, env });
  const childStarts = new ChildStarts({
    agents,
    launcher,
    members,
    policies,
    guards,
    pauseState,
    delivery,
    pendingReplies,
  });
  const starts = new Starts({ agents, launcher, members, library, childStarts });
  const teamStarts = new TeamStarts({ launcher, members, library, workspaces, planner });
  const stops = new Stops({ db, agents, turnTracker, lifetime });
  const settings = new TeamSettings({ members, families, policies, workspaces, unreadPosts, taskDispatcher });

  agents.addHooks({
    onAdded: addedHook({ members, families, posts }),
    onChange: changeHook({ counters, progress, turnTracker, outcomes, unreadPosts, meshLink, listChanged }),
    process: processHook({ members, pauseState, guards, requestAnswers, pauses, taskDispatcher, lifetime }),
    onRemoving: removingHook({ members, guardAnswers, pendingReplies, outcomes, counters, policies, stops }),
    onRemoved: (agent) => guards.clearTimer(agent),
    launchPolicy: (agent) => policies.launchPolicyOf(agent),
    messageBlockedReason: (agent, entry) => pauseState.blockedReason(agent, entry),
    unreadPosts: (agent, maxChars) =>
      isTeammate(agent) && !agent.isDisposed ? unreadPosts.forNextTurn(agent, maxChars) : undefined,
    turnRouting: (agent) => pendingReplies.turnRouting(agent),
    isTurnForUser: (agent) => pendingReplies.isTurnForUser(agent),
    requests: (agent) => members.get(agent).requests.map(({ request }) => request),
    answer: (agent, request, answer) => requestAnswers.answer(agent, request, answer),
    status: (agent) => (userRequests.isBlocking(agent) ? 'blocked' : undefined),
    activity: (agent) => members.get(agent).activity,
    describe: describeHook({ members, families, policies, pauseState }),
  });
  handOvers.addHooks({
    beforeStop: (agent) => unfinished.beforeHandOver(agent),
    briefAddition: (agent) => unfinished.handOverTask(agent),
  });
  resets.holdWhile(() => pauseState.isPaused);
  lifetime.onClose(() => guards.dispose());
  snapshot.add(teamsSnapshot, () => ({ isPaused: pauseState.isPaused }));
  tools.add(teamTools);

  commands.setAgentPolicy(agentPolicy(agents, policies, userRequests));
  handleStartsAndStops({ commands, agents, starts, teamStarts, stops, pauses });
  handleSettings({ commands, agents, settings, library, workspaces });
  handleMessages({ commands, agents, directMessages, answerWaits, families, transcripts });
  handleChannels({ commands, agents, channels });
  handleTasks({ commands, agents, board, newTasks, taskDispatcher });
  handleSelf({ commands, agents, members, policies, userRequests });

  const teams = {
    members,
    families,
    policies,
    scopes,
    pauseState,
    meshLink,
    delivery,
    pendingReplies,
    answerWaits,
    userRequests,
    publisher,
    taskDispatcher,
    remoteTasks,
    starts,
    library,
  };
  return { teams };
}
