import './team.css';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import { runAction } from '../../shell/actions';
import { useHost } from '../../shell/store';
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

/** Kept outside the view, which unmounts while another tab is in front. */
const usePart = create<Part>(() => 'Family');

export function TeamTab(): ReactNode {
  const isPaused = useHost((host) => host.isPaused);
  const part = usePart();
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
        choices={(Object.keys(PARTS) as Part[]).map((name) => [name, name])}
        onChange={(chosen) => usePart.setState(chosen, true)}
      />
      <Body />
    </aside>
  );
}
