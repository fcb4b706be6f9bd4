import { PanelLeft, PanelRight, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { actions } from '../../../shared/contract/desktop/actions';
import { needsUser } from '../../../shared/format/verdict-wording';
import { capitalised } from '../../../shared/util/text';
import { summarise } from '../../features/overview/absence';
import { useMissedEvents } from '../../features/overview/away';
import { OVERVIEW_TAB } from '../../features/overview/tab';
import { runAction } from '../../shell/actions';
import { agentsSelector } from '../../shell/agent-map';
import { shortcutOf } from '../../shell/keys';
import { useHost } from '../../shell/store';
import { useIsTabVisible } from '../../shell/tabs';
import { IconButton } from '../../ui/icon-button';

const selectCounts = agentsSelector(
  (agent) => `${agent.status} ${agent.unread} ${needsUser(agent)} ${agent.verdict?.state === 'ready'}`,
  (agents) => ({
    working: agents.filter(({ status }) => status === 'working').length,
    blocked: agents.filter(needsUser).length,
    ready: agents.filter(({ verdict }) => verdict?.state === 'ready').length,
    unread: agents.filter(({ unread }) => unread).length,
  }),
);

function AwayButton(): ReactNode {
  const missed = useMissedEvents();
  const isShown = useIsTabVisible(OVERVIEW_TAB);
  if (missed.length === 0 || isShown) return null;
  return (
    <button type="button" className="link-button truncate" onClick={() => runAction('overview')}>
      While you were away: {summarise(missed)}
    </button>
  );
}

export function Footer(): ReactNode {
  const { working, blocked, ready, unread } = useHost(useShallow(selectCounts));
  const isPaused = useHost((host) => host.isPaused);
  const hasMissedRuns = useHost(({ lapses }) => lapses.length > 0);
  return (
    <footer className="row small dim">
      <IconButton icon={PanelLeft} label={actions['toggle-roster'].label} onClick={() => runAction('toggle-roster')} />
      {working > 0 && <span>{working} working</span>}
      {blocked > 0 && (
        <button type="button" className="warn" onClick={() => runAction('next-needing')}>
          {blocked} {blocked === 1 ? 'needs' : 'need'} you
        </button>
      )}
      {ready > 0 && <span>{ready} ready</span>}
      {unread > 0 && <span>{unread} unread</span>}
      <AwayButton />
      {isPaused && (
        <button type="button" className="warn" onClick={() => runAction('resume-all')}>
          Everything is paused. Resume
        </button>
      )}
      {hasMissedRuns && (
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
        Board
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
