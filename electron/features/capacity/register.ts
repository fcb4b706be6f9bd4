import { getCapacity } from '../../../shared/contract/capacity/commands';
import { queueText } from '../../../shared/format/work-wording';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { PreferenceStore } from '../../core/preferences';
import type { Sessions } from '../../core/sessions';
import type { Jobs } from '../../jobs/jobs';
import { limitsOf, memoryBytes } from '../../platform/capacity';
import { availableBytes, MB } from '../../platform/memory';
import type { MemoryScopes } from '../../platform/memory-scopes';
import { LaunchQueue } from './launch-queue';
import { MemoryWatch } from './memory-watch';
import { isAtWork, watchedAgents, watchedJobs } from './watched';

/** The share of the launch deadline for which a launch keeps its place. */
const PLACE_SHARE = 1 / 3;

interface Deps {
  agents: Agents;
  jobs: Jobs;
  commands: Dispatcher;
  memoryScopes: MemoryScopes;
  events: EventBus;
  lifetime: Lifetime;
  preferences: PreferenceStore;
  sessions: Sessions;
  launchDeadlineMs: number;
}

const queuedAt = ({ record }: AgentHandle): number => record.state.queuedAt ?? 0;

export function registerCapacity(deps: Deps): void {
  const { agents, jobs, commands, events, lifetime, preferences, sessions, memoryScopes, launchDeadlineMs } = deps;
  const limits = (): ReturnType<typeof limitsOf> => limitsOf(preferences.current);
  const ofAgents = watchedAgents(agents);
  const memory = new MemoryWatch({
    watched: () => [...ofAgents(), ...watchedJobs(jobs)],
    limitBytes: () => limits().memoryLimitMb * MB,
    totalBytes: memoryBytes(),
    availableBytes,
    onShortage() {
      launches.advance();
      for (const agent of agents.all()) if (launches.placeOf(agent)) agent.announce();
    },
    inBackground: (work) => lifetime.inBackground(work),
  });
  // Only an agent that is at work will free memory by itself.
  const waitsForMemory = (): boolean => memory.isShort && agents.all().some(isAtWork);
  const launches: LaunchQueue = new LaunchQueue({
    capacity: () => (waitsForMemory() ? 0 : limits().maxLaunches),
    shownAgentIds: () => sessions.shownAgentIds(),
    placeMs: launchDeadlineMs * PLACE_SHARE,
  });

  agents.addHooks({
    // A shell is the user's own terminal, which opens at once.
    waitForRoom: (agent, signal) => (agent.record.kind === 'agent' ? launches.enter(agent, signal) : undefined),
    onAnnounced(agent) {
      launches.onAnnounced(agent);
      if (isAtWork(agent)) memory.start();
      else if (memory.isShort && !launches.placeOf(agent)) launches.advance();
    },
    describe: (agent) => {
      const launchPlace = launches.placeOf(agent);
      if (!launchPlace) return undefined;
      return {
        launchPlace,
        activity: `Waiting ${memory.isShort ? 'for memory' : 'to start'}, ${queueText(launchPlace)}`,
      };
    },
  });
  jobs.onStart(() => memory.start());
  let appliedMb = preferences.current.memoryLimitMb;
  events.on(['preferences'], () => {
    launches.advance();
    if (appliedMb === preferences.current.memoryLimitMb) return;
    appliedMb = preferences.current.memoryLimitMb;
    void lifetime.inBackground(memoryScopes.applyLimit());
  });
  commands.handle(getCapacity, async () => ({ ...limits(), hasScopes: await memoryScopes.isAvailable() }));

  lifetime.onClose(sessions.onChange(() => launches.advance()));
  lifetime.onClose(() => {
    launches.dispose();
    memory.dispose();
  });
  lifetime.afterRecovery(() => {
    memory.start();
    for (const agent of agents.all())
      if (agent.record.kind === 'agent' && agent.record.launch && agent.status === 'starting') launches.occupy(agent);
    const waiting = agents.all().filter((agent) => queuedAt(agent) > 0);
    // A failure shows as the agent's problem.
    for (const agent of waiting.sort((a, b) => queuedAt(a) - queuedAt(b))) agent.wake().catch(() => {});
  });
}
