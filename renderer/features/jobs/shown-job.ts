import { create } from 'zustand';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { Tab } from '../../shell/layout';
import { showTab, useIsTabVisible } from '../../shell/tabs';

export const jobsTab = (agentId: string): Tab => ({ kind: 'jobs', id: agentId });

/** By agent, the job that the user chose for its output tab. */
const useChosenJobs = create<Record<string, string | undefined>>(() => ({}));

export const serverOf = ({ jobs }: Agent): Job | undefined =>
  jobs?.find(({ kind, state }) => kind === 'run' && state === 'running');

/** The running server, or else the job that started last. */
export const defaultJob = (agent: Agent): Job | undefined =>
  serverOf(agent) ?? agent.jobs?.toSorted((a, b) => b.startedAt - a.startedAt)[0];

/** The job whose output is on screen for this agent, if any. */
export function useShownJobId(agent: Agent): string | undefined {
  const chosen = useChosenJobs((all) => all[agent.id]);
  return useIsTabVisible(jobsTab(agent.id)) ? (chosen ?? defaultJob(agent)?.id) : undefined;
}

export function showJob(agentId: string, jobId: string | undefined): void {
  useChosenJobs.setState({ [agentId]: jobId });
  showTab(jobsTab(agentId));
}
