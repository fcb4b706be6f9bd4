import type { ReactNode } from 'react';
import { MODE_LABELS, VIEW_LABELS } from '../../../shared/contract/agents/constants';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { canRun } from '../../shell/access';
import { agentMenu, menuItems } from '../../shell/actions';
import { agentTab } from '../../shell/layout';
import { focusedAgentId } from '../../shell/on-screen';
import { useProvider } from '../../shell/store';
import { sidePane, useLayout } from '../../shell/tabs';
import { MenuButton } from '../../ui/menu';
import { Segments } from '../../ui/segments';
import { attempt } from '../../ui/toasts';
import { switchView } from '../agents/operations';
import { RefusalsButton } from '../sandbox/refusals-button';
import { NextStep } from '../verdicts/next-step';
import { showEvidence } from '../verdicts/operations';
import { VerdictBadge } from '../verdicts/verdict-badge';

export function AgentBar({ agent }: { agent: Agent }): ReactNode {
  const { id, model, effort, mode, cwd, name, view } = agent;
  const { label, views = [] } = useProvider(agent.provider) ?? {};
  const isEvidenceShown = useLayout(
    (layout) =>
      layout.panelTab === 'evidence' && !layout.isPanelHidden && !sidePane(layout) && focusedAgentId(layout) === id,
  );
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
      {agent.git && agent.verdict && agent.verdict.state !== 'unchanged' && (
        <button
          type="button"
          className="row"
          title={`${agent.verdict.summary}\nShow the evidence`}
          onClick={() => showEvidence(id)}
        >
          <VerdictBadge state={agent.verdict.state} />
        </button>
      )}
      {!isEvidenceShown && agent.verdict?.reason !== 'no-check' && <NextStep agent={agent} variant="button" />}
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
