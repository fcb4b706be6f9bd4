import './team.css';
import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { runAction } from '../../shell/actions';
import { useHost } from '../../shell/store';
import { Button } from '../../ui/button';
import { IconButton } from '../../ui/icon-button';
import { Segments } from '../../ui/segments';
import { Board } from './board';
import { Broadcast } from './broadcast';
import { Channels } from './channels';
import { Family } from './family';

const PARTS = { Family, Channels, Tasks: Board, Broadcast };
type Part = keyof typeof PARTS;

export function TeamPanel(): ReactNode {
  const isPaused = useHost((host) => host.isPaused);
  const [part, setPart] = useState<Part>('Family');
  const Body = PARTS[part];
  return (
    <aside className="team" aria-label="Team">
      <header className="row">
        <h2>Team</h2>
        <span className="grow" />
        <Button
          look={isPaused ? 'button primary' : 'button'}
          run={() => runAction(isPaused ? 'resume-all' : 'pause-all')}
        >
          {isPaused ? 'Resume all' : 'Pause all'}
        </Button>
        <IconButton icon={X} label="Close the Team panel" onClick={() => runAction('team')} />
      </header>
      <Segments<Part>
        label="Part of the Team panel"
        value={part}
        choices={(Object.keys(PARTS) as Part[]).map((name) => [name, name])}
        onChange={setPart}
      />
      <Body />
    </aside>
  );
}
