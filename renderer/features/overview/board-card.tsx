import { memo, type ReactNode } from 'react';
import { spentText } from '../../../shared/format/cost-wording';
import { STATUS_WORDS } from '../../../shared/format/wording';
import { counted } from '../../../shared/util/text';
import { agentMenu } from '../../shell/actions';
import { useAgent, useHost, useProvider, useWorkspace } from '../../shell/store';
import { showAgent, sidePane, useLayout } from '../../shell/tabs';
import { Diffstat } from '../../ui/diffstat';
import { Elapsed } from '../../ui/elapsed';
import { RightClickMenu } from '../../ui/menu';
import { WorkMarks } from '../roster/work-marks';
import { standingOf, VerdictBadge } from '../verdicts/verdict-badge';

/** The first press shows its evidence beside the board, and the second opens the agent. */
export const BoardCard = memo(function BoardCard({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const provider = useProvider(agent?.provider);
  const workspace = useWorkspace(agent?.workspaceId)?.name;
  const hasSeveralWorkspaces = useHost(({ workspaces }) => workspaces.length > 1);
  const isSelected = useLayout((layout) => layout.selectedAgentId === agentId);
  if (!agent) return null;
  const { id, name, title, status, since, unread, lastTurn, git, spent, requests, problem, mode } = agent;
  const { state, text } = standingOf(agent);
  const [request] = requests;
  const needsUser = status === 'blocked' || state === 'asks' || state === 'suspect';
  const hasFailed = !state && (problem ?? (status !== 'working' && lastTurn?.failure));
  const tone = status === 'blocked' ? 'attention' : status === 'working' || status === 'starting' ? 'busy' : 'quiet';
  const word = hasFailed ? 'Failed' : STATUS_WORDS[status];
  const doing = request ? `${request.title}: ${request.summary}` : text;
  const select = (): void => {
    const hasEvidence = git && mode && !agent.mirror && !sidePane(useLayout.getState());
    if (!hasEvidence || (isSelected && !useLayout.getState().isPanelHidden)) showAgent(id);
    else useLayout.setState({ selectedAgentId: id, isPanelHidden: false, panelTab: 'evidence' });
  };
  return (
    <RightClickMenu items={() => agentMenu(agent)}>
      <li aria-label={`Card of ${name}`}>
        <button
          type="button"
          className={`card ${needsUser ? 'attention' : ''}`}
          aria-current={isSelected}
          data-repeats
          onClick={select}
        >
          <span className={`words ${unread || needsUser ? 'strong' : ''}`}>{title}</span>
          <span className="row small dim">
            {state ? <VerdictBadge state={state} /> : <span className={`badge ${hasFailed ? '' : tone}`}>{word}</span>}
            <span className="grow truncate">
              {[title !== name && name, provider?.label, hasSeveralWorkspaces && workspace].filter(Boolean).join(' · ')}
            </span>
            <Elapsed since={since} />
          </span>
          {doing !== word && <span className={`words small ${hasFailed ? 'bad' : 'dim'}`}>{doing}</span>}
          <WorkMarks agent={agent} />
          <span className="row wrap small dim">
            {Boolean(git?.changes?.files) && counted(git?.changes?.files ?? 0, 'file')}
            {git?.changes && <Diffstat {...git.changes} />}
            <span className="grow" />
            {spentText(spent)}
          </span>
        </button>
      </li>
    </RightClickMenu>
  );
});
