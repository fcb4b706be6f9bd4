import { SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import { actions } from '../../../shared/contract/desktop/actions';
import { runAction } from '../../shell/actions';
import { shortcutOf } from '../../shell/keys';
import { useHost } from '../../shell/store';
import { FirstRun } from './first-run';

const STEPS = {
  agent: {
    title: 'Start an agent',
    text: 'Type a task and press Enter. Agents keep working when you close the window.',
  },
  tab: {
    title: 'No tab is open',
    text: 'Choose an agent on the roster, or start another.',
  },
} as const;

export function Welcome(): ReactNode {
  const step = useHost(({ workspaces, agents }) => (agents.size > 0 ? 'tab' : workspaces.length > 0 && 'agent'));
  if (!step) return <FirstRun />;
  const { title, text } = STEPS[step];
  const action = 'new-agent';
  return (
    <main className="empty">
      <SquareTerminal size={36} strokeWidth={1.25} aria-hidden />
      <h1>{title}</h1>
      <p>{text}</p>
      <button type="button" className="button primary" onClick={() => runAction(action)}>
        {actions[action].label}…
      </button>
      <kbd>{shortcutOf(action)}</kbd>
    </main>
  );
}
