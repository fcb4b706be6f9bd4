import type { CSSProperties } from 'react';
import { memo, type ReactNode } from 'react';
import type { CustomItemComponentProps } from 'virtua';
import { splitAddress } from '../../../shared/contract/address';
import { shortDuration } from '../../../shared/format/wording';
import { agentMenu } from '../../shell/actions';
import { agentTab } from '../../shell/layout';
import { focusedAgentId } from '../../shell/on-screen';
import { useAgent, useProvider } from '../../shell/store';
import { dragTab } from '../../shell/tab-drag';
import { showAgent, useLayout } from '../../shell/tabs';
import { Diffstat } from '../../ui/diffstat';
import { Elapsed, useElapsed } from '../../ui/elapsed';
import { bringIntoView } from '../../ui/focus';
import { MenuButton, RightClickMenu } from '../../ui/menu';
import type { MenuItem } from '../../ui/menu-types';
import { StatusMark } from '../../ui/status-mark';
import { standingOf, VerdictBadge } from '../verdicts/verdict-badge';
import type { RosterEntry } from './groups';
import { WorkMarks } from './work-marks';

/** A shorter silence is normal, and is not shown. */
const NOTABLE_SILENCE_MS = 20_000;

function Silence({ since }: { since: number }): ReactNode {
  const silence = useElapsed(since);
  return silence >= NOTABLE_SILENCE_MS && <span className="dim small nowrap">silent {shortDuration(silence)} ·</span>;
}

export interface AgentRowProps extends RosterEntry {
  /** Its place in its list, from 1, and the list's length. A screen reader cannot count rows that are not mounted. */
  position: number;
  count: number;
  /** The virtual list positions and measures the row through these two. */
  style?: CSSProperties;
  ref?: CustomItemComponentProps['ref'];
}

export const AgentRow = memo(function AgentRow({
  agentId: id,
  depth,
  position,
  count,
  style,
  ref,
}: AgentRowProps): ReactNode {
  const agent = useAgent(id);
  const isFocused = useLayout((layout) => focusedAgentId(layout) === id);
  const provider = useProvider(agent?.provider);
  if (!agent) return <li ref={ref} />;
  const { name, title, status, since, heardAt, unread, lastTurn, problem, queued, parent } = agent;
  const items = (): MenuItem[] => agentMenu(agent);
  const isInactive = status !== 'working' && status !== 'blocked' && status !== 'starting';
  const hasFailed = problem !== undefined || (isInactive && unread && lastTurn?.failure !== undefined);
  const { state, text: doing } = standingOf(agent);
  return (
    <RightClickMenu items={items}>
      <li
        ref={ref}
        className="agent"
        aria-label={name}
        aria-posinset={position}
        aria-setsize={count}
        data-id={id}
        data-status={status}
        // The list hides a row until it has measured it, and a hidden row cannot take the focus.
        style={{ ...style, visibility: undefined, paddingLeft: Math.min(depth, 4) * 16 }}
        {...dragTab(agentTab(id))}
      >
        <button
          ref={isFocused ? bringIntoView : undefined}
          type="button"
          aria-current={isFocused}
          onClick={() => showAgent(id)}
        >
          <StatusMark agent={agent} />
          <span className={`truncate ${unread || status === 'blocked' ? 'strong' : ''}`} title={`${title}\n${name}`}>
            {title}
          </span>
          <span className="row figures">
            {status === 'working' && <Silence since={heardAt} />}
            {isInactive && unread && lastTurn?.added !== undefined && <Diffstat {...lastTurn} />}
            <Elapsed since={since} />
          </span>
          <span className="doing small dim truncate" title={doing}>
            {state && (
              <>
                <VerdictBadge state={state} />{' '}
              </>
            )}
            <span className={status === 'blocked' ? 'warn' : hasFailed ? 'bad' : undefined}>{doing}</span>
            {' · '}
            {[
              provider?.label,
              title !== name && name,
              agent.mirror && 'outside',
              !provider && agent.provider,
              agent.account,
              agent.role !== splitAddress(name).local && agent.role,
              parent && `${agent.team?.isDetached ? 'detached from' : 'for'} ${parent}`,
              queued > 0 && `${queued} queued`,
              agent.isMuted && 'muted',
            ]
              .filter(Boolean)
              .join(' · ')}
          </span>
          <WorkMarks agent={agent} />
        </button>
        <MenuButton label={`Actions for ${name}`} items={items} />
      </li>
    </RightClickMenu>
  );
});
