import type { Agent } from '../../../shared/contract/agents/schemas';
import { call } from '../../shell/bridge';
import { isFocusedAgent } from '../../shell/on-screen';
import { showAgent, useLayout } from '../../shell/tabs';
import { startJob } from '../jobs/operations';

export function showEvidence(agentId: string): void {
  if (!isFocusedAgent(agentId)) showAgent(agentId);
  useLayout.setState({ isPanelHidden: false, panelTab: 'evidence' });
}

/** A shell and a plain folder have no verdict to show the result in. */
export async function runCheck(agent: Agent): Promise<void> {
  const { verdict } = agent;
  if (!verdict || ['no-repository', 'no-check', 'unconfirmed'].includes(verdict.reason ?? ''))
    return startJob(agent, 'check');
  showEvidence(agent.id);
  await call('verdict.check', { agent: agent.id, fresh: true });
}
