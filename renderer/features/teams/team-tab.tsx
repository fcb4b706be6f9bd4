import './team.css';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { runAction } from '../../shell/actions';
import { savedState, saveState, useHost } from '../../shell/store';
import { dismissTab } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { IconButton } from '../../ui/icon-button';
import { Segments } from '../../ui/segments';
import { Board } from './board';
import { Broadcast } from './broadcast';
import { Channels } from './channels';
import { Family } from './family';
import { TEAM_TAB } from './tab';

const PARTS = { Family, Channels, Tasks: Board, Broadcast };
type Part = keyof typeof PARTS;

const PART_NAMES = Object.keys(PARTS) as Part[];

/** The part is saved, so that what was half typed in it is in view after a restart. */
const savedPart = (): Part => PART_NAMES.find((name) => name === savedState<{ part: string }>('team').part) ?? 'Family';

export function TeamTab(): ReactNode {
  const isPaused = useHost((host) => host.isPaused);
  const part = useHost(savedPart);
  const Body = PARTS[part];
  return (
    <aside className="team" aria-label="Team">
      <header className="row">
        <h2>Team</h2>
        <span className="grow" />
        <Button
          variant={isPaused ? 'button primary' : 'button'}
          run={() => runAction(isPaused ? 'resume-all' : 'pause-all')}
        >
          {isPaused ? 'Resume all' : 'Pause all'}
        </Button>
        <IconButton icon={X} label="Close the Team panel" onClick={() => dismissTab(TEAM_TAB)} />
      </header>
      <Segments<Part>
        label="Part of the Team panel"
        value={part}
        choices={PART_NAMES.map((name) => [name, name])}
        onChange={(chosen) => saveState('team', { part: chosen })}
      />
      <Body />
    </aside>
  );
}
