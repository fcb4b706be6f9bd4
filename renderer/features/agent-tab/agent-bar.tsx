import type { ReactNode } from 'react';
import { MODE_LABELS, VIEW_LABELS } from '../../../shared/contract/agents/constants';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { canRun } from '../../shell/access';
import { agentMenu, menuItems } from '../../shell/actions';
import { agentTab } from '../../shell/layout';
import { useProvider } from '../../shell/store';
import { MenuButton } from '../../ui/menu';
import { Segments } from '../../ui/segments';
import { attempt } from '../../ui/toasts';
import { switchView } from '../agents/operations';
import { RefusalsButton } from '../sandbox/refusals-button';

export function AgentBar({ agent }: { agent: Agent }): ReactNode {
  const { id, model, effort, mode, cwd, name, view } = agent;
  const { label, views = [] } = useProvider(agent.provider) ?? {};
  const facts = [
    label,
    agent.account,
    agent.login,
    mode && MODE_LABELS[mode],
    agent.git?.worktree ? agent.git.branch : !mode && cwd,
    model,
    effort,
  ]
    .filter(Boolean)
    .join(' · ');
  return (
    <div className="agent-bar row">
      <span className="dim small grow truncate" title={`${facts}\n${cwd}`}>
        {facts}
      </span>
      <RefusalsButton agent={agent} />
      {views.length > 1 && canRun('agent.view', agent) && (
        <Segments
          label={`View of ${name}`}
          value={view}
          choices={views.map((offered) => [offered, VIEW_LABELS[offered]])}
          onChange={(wanted) => attempt(switchView(id, wanted))}
        />
      )}
      <MenuButton
        label={`Actions for the tab of ${name}`}
        items={() => [...agentMenu(agent), ...menuItems(['find', 'split'], { tab: agentTab(id) })]}
      />
    </div>
  );
}
