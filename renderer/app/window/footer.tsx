import { PanelLeft, PanelRight, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { actions } from '../../../shared/contract/desktop/actions';
import { capitalised } from '../../../shared/util/text';
import { tally } from '../../features/overview/absence';
import { useHappenings } from '../../features/overview/away';
import { runAction } from '../../shell/actions';
import { shortcutOf } from '../../shell/keys';
import { useHost } from '../../shell/store';
import { useLayout } from '../../shell/tabs';
import { IconButton } from '../../ui/icon-button';

const useCount = (holds: (agent: Agent) => boolean): number => useHost(({ agents }) => agents.filter(holds).length);

function AwayButton(): ReactNode {
  const happenings = useHappenings();
  const isShown = useLayout(({ isOverviewShown }) => isOverviewShown);
  if (happenings.length === 0 || isShown) return null;
  return (
    <button type="button" className="place cut" onClick={() => runAction('overview')}>
      While you were away: {tally(happenings)}
    </button>
  );
}

export function Footer(): ReactNode {
  const working = useCount(({ status }) => status === 'working');
  const blocked = useCount(({ status }) => status === 'blocked');
  const unread = useCount((agent) => agent.unread);
  const isPaused = useHost((host) => host.isPaused);
  const hasLapses = useHost(({ lapses }) => lapses.length > 0);
  return (
    <footer className="row small dim">
      <IconButton icon={PanelLeft} label={actions['toggle-roster'].label} onClick={() => runAction('toggle-roster')} />
      {working > 0 && <span>{working} working</span>}
      {blocked > 0 && (
        <button type="button" className="warn" onClick={() => runAction('next-needing')}>
          {blocked} {blocked === 1 ? 'needs' : 'need'} you
        </button>
      )}
      {unread > 0 && <span>{unread} unread</span>}
      <AwayButton />
      {isPaused && (
        <button type="button" className="warn" onClick={() => runAction('resume-all')}>
          Everything is paused. Resume
        </button>
      )}
      {hasLapses && (
        <button type="button" className="bad" onClick={() => runAction('schedules')}>
          A scheduled run failed or was missed
        </button>
      )}
      <span className="grow" />
      <button
        type="button"
        className="text-button"
        title={shortcutOf('overview')}
        onClick={() => runAction('overview')}
      >
        Overview
      </button>
      {(['providers', 'usage', 'schedules'] as const).map((id) => (
        <button key={id} type="button" className="text-button" title={actions[id].label} onClick={() => runAction(id)}>
          {capitalised(id)}
        </button>
      ))}
      <button type="button" className="row team-button" title={actions.team.label} onClick={() => runAction('team')}>
        <Users size={13} aria-hidden /> Team
      </button>
      <IconButton icon={PanelRight} label={actions['toggle-panel'].label} onClick={() => runAction('toggle-panel')} />
    </footer>
  );
}
