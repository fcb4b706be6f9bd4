import { queueText } from '../../../shared/format/work-wording';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { PreferenceStore } from '../../core/preferences';
import type { Sessions } from '../../core/sessions';
import { launchCapacity } from '../../platform/capacity';
import { LaunchQueue } from './launch-queue';

/** The share of the launch deadline for which a launch keeps its place. */
const PLACE_SHARE = 1 / 3;

interface Deps {
  agents: Agents;
  events: EventBus;
  lifetime: Lifetime;
  preferences: PreferenceStore;
  sessions: Sessions;
  launchDeadlineMs: number;
}

const queuedAt = ({ record }: AgentHandle): number => record.state.queuedAt ?? 0;

export function registerLaunchQueue(deps: Deps): void {
  const { agents, events, lifetime, preferences, sessions, launchDeadlineMs } = deps;
  const launches = new LaunchQueue({
    capacity: () => preferences.current.maxLaunches || launchCapacity(),
    shownAgentIds: () => sessions.shownAgentIds(),
    placeMs: launchDeadlineMs * PLACE_SHARE,
  });

  agents.addHooks({
    // A shell is the user's own terminal, which opens at once.
    waitForRoom: (agent, signal) => (agent.record.kind === 'agent' ? launches.enter(agent, signal) : undefined),
    onAnnounced: (agent) => launches.onAnnounced(agent),
    describe: (agent) => {
      const launchPlace = launches.placeOf(agent);
      return launchPlace ? { launchPlace, activity: `Waiting to start, ${queueText(launchPlace)}` } : undefined;
    },
  });
  events.on(['preferences'], () => launches.advance());
  lifetime.onClose(sessions.onChange(() => launches.advance()));
  lifetime.onClose(() => launches.dispose());
  lifetime.afterRecovery(() => {
    for (const agent of agents.all())
      if (agent.record.kind === 'agent' && agent.record.launch && agent.status === 'starting') launches.occupy(agent);
    const waiting = agents.all().filter((agent) => queuedAt(agent) > 0);
    // A failure shows as the agent's problem.
    for (const agent of waiting.sort((a, b) => queuedAt(a) - queuedAt(b))) agent.wake().catch(() => {});
  });
}
