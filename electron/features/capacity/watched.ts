// The agents and jobs whose memory is watched. A shell tab is the user's own, and is left alone.
import { z } from 'zod';
import type { Status } from '../../../shared/contract/agents/constants';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Jobs } from '../../jobs/jobs';
import { rootPids, START_TIME_SLACK_MS, startedAt } from '../../platform/processes';
import type { Watched } from './memory-watch';

const ACTIVE: Status[] = ['starting', 'working', 'unknown'];

/** Whether it has processes, and is not just waiting for the user. */
export const isAtWork = ({ record, status }: AgentHandle): boolean =>
  record.kind === 'agent' && record.launch !== undefined && ACTIVE.includes(status);

export function watchedAgents(agents: Agents): () => Watched[] {
  // A process that is younger than the launch's first turn is taken for a command, which may run on while the agent idles.
  const firstTurnAt = agents.slice('firstTurnAt', z.number(), { onArchive: 'drop' });
  agents.addHooks({
    onChange(agent, { type }) {
      if (type === 'launching') firstTurnAt.set(agent, undefined);
      if (type === 'turn-started' && agent.record.kind === 'agent' && firstTurnAt.get(agent) === undefined)
        firstTurnAt.set(agent, agent.record.state.turn?.startedAt);
    },
  });

  return () =>
    agents.all().flatMap((agent): Watched | [] => {
      const { record, processes: tree } = agent;
      if (!tree || record.kind !== 'agent' || record.launch?.ending) return [];
      const since = (firstTurnAt.get(agent) ?? Number.POSITIVE_INFINITY) - START_TIME_SLACK_MS;
      return {
        tree,
        isActive: (members) =>
          isAtWork(agent) || members.some((one) => !rootPids(tree).includes(one.pid) && startedAt(one) >= since),
        stop: (message) => (agent.processes?.mark === tree.mark ? agent.stopForLimit(message) : Promise.resolve()),
      };
    });
}

export function watchedJobs(jobs: Jobs): Watched[] {
  return jobs
    .running()
    .filter(({ tree }) => tree.roots.length > 0)
    .map(({ job, tree }) => ({
      tree,
      isActive: () => true,
      stop: (message) => jobs.stopForLimit(job.id, message),
    }));
}
