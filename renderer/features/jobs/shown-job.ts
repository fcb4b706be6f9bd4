import { create } from 'zustand';
import { showAgent } from '../../shell/tabs';

/** By agent, the job whose output has taken the place of its terminal or chat. */
const useShownJobs = create<Record<string, string | undefined>>(() => ({}));

export const useShownJob = (agentId: string): string | undefined => useShownJobs((all) => all[agentId]);

export function showJob(agentId: string, jobId: string): void {
  useShownJobs.setState({ [agentId]: jobId });
  showAgent(agentId);
}

export const closeJob = (agentId: string): void => useShownJobs.setState({ [agentId]: undefined });
