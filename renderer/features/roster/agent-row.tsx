import { memo, type ReactNode } from 'react';
import { splitAddress } from '../../../shared/contract/address';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { describeAgent, shortDuration } from '../../../shared/format/wording';
import { AGENT_ACTIONS, menuItems } from '../../shell/actions';
import { focusedAgentId } from '../../shell/layout';
import { useProvider } from '../../shell/store';
import { dragTab } from '../../shell/tab-drag';
import { showAgent, useLayout } from '../../shell/tabs';
import { Diffstat } from '../../ui/diffstat';
import { Elapsed, useElapsed } from '../../ui/elapsed';
import { bringIntoView } from '../../ui/focus';
import { MenuButton, RightClickMenu } from '../../ui/menu';
import { StatusMark } from '../../ui/status-mark';
import { WorkMarks } from './work-marks';

/** A shorter silence is an ordinary pause. */
const NOTABLE_SILENCE_MS = 20_000;

function Silence({ since }: { since: number }): ReactNode {
  const silence = useElapsed(since);
  return silence >= NOTABLE_SILENCE_MS && <span className="dim small nowrap">silent {shortDuration(silence)} ·</span>;
}

export const AgentRow = memo(function AgentRow({ agent, depth }: { agent: Agent; depth: number }): ReactNode {
  const { id, name, status, since, heardAt, unread, lastTurn, problem, queued, parent } = agent;
  const isFocused = useLayout((layout) => focusedAgentId(layout) === id);
  const provider = useProvider(agent.provider);
  const items = menuItems(AGENT_ACTIONS, agent);
  const isAtRest = status !== 'working' && status !== 'blocked' && status !== 'starting';
  const hasFailed = problem !== undefined || (isAtRest && unread && lastTurn?.failure !== undefined);
  const doing = describeAgent(agent);
  return (
    <RightClickMenu items={items}>
      <li
        ref={isFocused ? bringIntoView : undefined}
        className="agent"
        aria-label={name}
        data-status={status}
        style={{ marginLeft: Math.min(depth, 4) * 16 }}
        {...dragTab(id)}
      >
        <button type="button" aria-current={isFocused} onClick={() => showAgent(id)}>
          <StatusMark agent={agent} />
          <span className={`cut ${unread || status === 'blocked' ? 'strong' : ''}`}>{name}</span>
          <span className="row figures">
            {status === 'working' && <Silence since={heardAt} />}
            {isAtRest && unread && lastTurn?.added !== undefined && <Diffstat {...lastTurn} />}
            <Elapsed since={since} />
          </span>
          <span className="doing small dim cut" title={doing}>
            {[
              provider?.label,
              agent.mirror && 'outside',
              !provider && agent.provider,
              agent.account,
              agent.role !== splitAddress(name).local && agent.role,
              parent && `${agent.team?.isDetached ? 'detached from' : 'for'} ${parent}`,
              queued > 0 && `${queued} queued`,
              agent.isMuted && 'muted',
            ]
              .filter(Boolean)
              .join(' · ')}{' '}
            · <span className={status === 'blocked' ? 'warn' : hasFailed ? 'bad' : undefined}>{doing}</span>
          </span>
          <WorkMarks agent={agent} />
        </button>
        <MenuButton label={`Actions for ${name}`} items={items} />
      </li>
    </RightClickMenu>
  );
});
