import type { View } from '../../../shared/contract/agents/constants';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { addAgentAction } from '../../shell/actions';
import { onEvent } from '../../shell/host-events';
import { findProvider } from '../../shell/store';
import { addTabKind } from '../../shell/tab-kinds';
import { showAgent } from '../../shell/tabs';
import { switchView } from '../agents/operations';
import { AgentTab, AgentTabLabel } from './agent-tab';

const otherView = ({ provider, view }: Agent): View | undefined =>
  findProvider(provider)?.views.find((other) => other !== view);

export function registerAgentTab(): void {
  addTabKind({
    kind: 'agent',
    title: (id, { agents }) => agents.get(id)?.name ?? '',
    agentId: (id) => id,
    Label: AgentTabLabel,
    View: AgentTab,
    sharesView: true,
  });
  addAgentAction({
    id: 'switch-view',
    command: 'agent.view',
    when: otherView,
    run: (agent) => switchView(agent.id, otherView(agent) ?? agent.view),
  });
  onEvent('show-agent', ({ agentId }) => showAgent(agentId));
}
