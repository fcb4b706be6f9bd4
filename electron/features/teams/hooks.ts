// How teams take part in each agent's life. Where several parts act on one event, their order is decided here.
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { AgentHooks } from '../../agents/hooks';
import type { Lifetime } from '../../core/lifetime';
import type { PostStore } from './channels/post-store';
import type { UnreadPosts } from './channels/unread-posts';
import type { Counters } from './guards/counters';
import type { Guards } from './guards/guards';
import { isTeammate } from './member';
import type { Members } from './members';
import type { Messages } from './messages/messages';
import type { TurnTracker } from './messages/turn-tracker';
import type { Pauses } from './pauses';
import type { Policies } from './policies';
import type { Stops } from './stops';
import type { TaskOutcomes } from './tasks/outcomes';
import type { TaskDispatcher } from './tasks/task-dispatcher';
import type { UserRequests } from './user-requests';

/** A child joins its parent's family. A fork or a restored agent keeps its membership, and none of its other state. */
export function addedHook(deps: { members: Members; posts: PostStore }): AgentHooks['onAdded'] {
  const { members, posts } = deps;
  return (agent, origin) => {
    const { family, role, ...rest } = members.get(agent);
    const parent = origin === 'start' && agent.record.kind !== 'mirror' ? members.parentOf(agent) : undefined;
    const membership = { ...rest, family: parent ? members.familyIdOf(parent) : family };
    members.reset(agent, { ...membership, role: origin === 'fork' ? undefined : role }, posts.lastSeq());
  };
}

export function changeHook(deps: {
  messages: Messages;
  guards: Guards;
  turnTracker: TurnTracker;
  outcomes: TaskOutcomes;
  unreadPosts: UnreadPosts;
}): AgentHooks['onChange'] {
  const { messages, guards, turnTracker, outcomes, unreadPosts } = deps;
  return (agent, change) => {
    if (!isTeammate(agent)) return;
    for (const part of [messages, guards, turnTracker, outcomes]) part.onChange(agent, change);
    unreadPosts.saveCursors(agent);
  };
}

export function processHook(deps: {
  members: Members;
  guards: Guards;
  userRequests: UserRequests;
  pauses: Pauses;
  taskDispatcher: TaskDispatcher;
  lifetime: Lifetime;
}): AgentHooks['process'] {
  const { members, guards, userRequests, pauses, taskDispatcher, lifetime } = deps;
  const mustWakeForMessage = (agent: AgentHandle): boolean => {
    const next = agent.outbox.entries.find(({ routing }) => routing);
    if (!next || agent.status !== 'asleep' || agent.outbox.isPaused || members.get(agent).needsResume) return false;
    return !members.blockedReason(agent, next);
  };
  return (agent) => {
    if (!isTeammate(agent) || agent.isRecovering) return;
    for (const part of [guards, userRequests, pauses, taskDispatcher]) part.process(agent);
    if (mustWakeForMessage(agent)) lifetime.inBackground(agent.wake());
  };
}

export function removingHook(deps: {
  guards: Guards;
  turnTracker: TurnTracker;
  outcomes: TaskOutcomes;
  counters: Counters;
  policies: Policies;
  stops: Stops;
}): AgentHooks['onRemoving'] {
  const { guards, turnTracker, outcomes, counters, policies, stops } = deps;
  return (agent) => {
    guards.denyAllOf(agent);
    turnTracker.onRemoving(agent);
    outcomes.release(agent);
    outcomes.cancelAddedBy(agent);
    counters.passToFamily(agent);
    policies.passToChildren(agent);
    stops.stopDependants(agent);
  };
}

export function describeHook(deps: { members: Members; policies: Policies }): AgentHooks['describe'] {
  const { members, policies } = deps;
  return (agent): Pick<Agent, 'role' | 'team'> | undefined => {
    if (!isTeammate(agent)) return undefined;
    const { role, team, channels, publish, limits, familyLimits, isDetached, allWorkspaces } = members.get(agent);
    return {
      role,
      team: {
        family: members.familyIdOf(agent),
        name: team,
        channels,
        publish,
        limits,
        familyLimits,
        isDetached: isDetached ?? false,
        allWorkspaces,
        isPaused: members.isPaused(agent),
        policy: policies.of(agent),
        ownPolicy: policies.own(agent),
      },
    };
  };
}
