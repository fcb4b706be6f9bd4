// How teams take part in each agent's life. Where several parts act on one event, their order is decided here.
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { AgentHooks } from '../../agents/hooks';
import type { Lifetime } from '../../core/lifetime';
import type { PostStore } from './channels/post-store';
import type { UnreadPosts } from './channels/unread-posts';
import type { Families } from './families';
import type { Counters } from './guards/counters';
import type { GuardAnswers } from './guards/guard-answers';
import type { Guards } from './guards/guards';
import type { Progress } from './guards/progress';
import { isTeammate, type Members } from './member';
import type { PendingReplies } from './messages/pending-replies';
import type { TurnTracker } from './messages/turn-tracker';
import type { PauseState } from './pause-state';
import type { Pauses } from './pauses';
import type { Policies } from './policies';
import type { MeshLink } from './remote-teams';
import type { RequestAnswers } from './requests/request-answers';
import type { Stops } from './stops';
import type { TaskOutcomes } from './tasks/outcomes';
import type { TaskDispatcher } from './tasks/task-dispatcher';
import type { ListChanged } from './team-events';

/** A child joins its parent's family. A fork or a restored agent keeps its membership, and none of its other state. */
export function addedHook(deps: { members: Members; families: Families; posts: PostStore }): AgentHooks['onAdded'] {
  const { members, families, posts } = deps;
  return (agent, origin) => {
    const { family, role, ...rest } = members.get(agent);
    const parent = origin === 'start' && agent.record.kind !== 'mirror' ? families.parentOf(agent) : undefined;
    const membership = { ...rest, family: parent ? families.idOf(parent) : family };
    members.reset(agent, { ...membership, role: origin === 'fork' ? undefined : role }, posts.lastSeq());
  };
}

export function changeHook(deps: {
  counters: Counters;
  progress: Progress;
  turnTracker: TurnTracker;
  outcomes: TaskOutcomes;
  unreadPosts: UnreadPosts;
  meshLink: MeshLink;
  listChanged: ListChanged;
}): AgentHooks['onChange'] {
  const { counters, progress, turnTracker, outcomes, unreadPosts, meshLink, listChanged } = deps;
  return (agent, change) => {
    if (!isTeammate(agent)) return;
    if (change.type === 'receipt') {
      if (change.entry.routing) listChanged('messages');
      meshLink.current?.messages.onReceipt(change.receipt);
    }
    for (const part of [counters, progress, turnTracker, outcomes]) part.onChange(agent, change);
    unreadPosts.saveCursors(agent);
  };
}

export function processHook(deps: {
  members: Members;
  pauseState: PauseState;
  guards: Guards;
  requestAnswers: RequestAnswers;
  pauses: Pauses;
  taskDispatcher: TaskDispatcher;
  lifetime: Lifetime;
}): AgentHooks['process'] {
  const { members, pauseState, guards, requestAnswers, pauses, taskDispatcher, lifetime } = deps;
  const mustWakeForMessage = (agent: AgentHandle): boolean => {
    const next = agent.outbox.entries.find(({ routing }) => routing);
    if (!next || agent.status !== 'asleep' || agent.outbox.isPaused || members.get(agent).needsResume) return false;
    return !pauseState.blockedReason(agent, next);
  };
  return (agent) => {
    if (!isTeammate(agent) || agent.isRecovering) return;
    for (const part of [guards, requestAnswers, pauses, taskDispatcher]) part.process(agent);
    if (mustWakeForMessage(agent)) lifetime.inBackground(agent.wake());
  };
}

export function removingHook(deps: {
  members: Members;
  guardAnswers: GuardAnswers;
  pendingReplies: PendingReplies;
  outcomes: TaskOutcomes;
  counters: Counters;
  policies: Policies;
  stops: Stops;
}): AgentHooks['onRemoving'] {
  const { members, guardAnswers, pendingReplies, outcomes, counters, policies, stops } = deps;
  return (agent) => {
    guardAnswers.denyAllOf(agent);
    members.change(agent, { needsResume: true });
    agent.outbox.drop();
    pendingReplies.abandon(agent, 'was removed');
    outcomes.release(agent);
    outcomes.cancelAddedBy(agent);
    counters.passToParent(agent);
    policies.passToChildren(agent);
    stops.stopDependants(agent);
  };
}

export function describeHook(deps: {
  members: Members;
  families: Families;
  policies: Policies;
  pauseState: PauseState;
}): AgentHooks['describe'] {
  const { members, families, policies, pauseState } = deps;
  return (agent): Pick<Agent, 'role' | 'team'> | undefined => {
    if (!isTeammate(agent)) return undefined;
    const { role, team, channels, publish, limits, familyLimits, isDetached, allWorkspaces } = members.get(agent);
    return {
      role,
      team: {
        family: families.idOf(agent),
        name: team,
        channels,
        publish,
        limits,
        familyLimits,
        isDetached: isDetached ?? false,
        allWorkspaces,
        isPaused: pauseState.holds(agent),
        policy: policies.of(agent),
        ownPolicy: policies.own(agent),
      },
    };
  };
}
