import { FolderInput, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import { actions } from '../../shared/actions';
import { shortcutOf } from '../actions/notation';
import { runAction } from '../actions/run';
import { useHost } from '../state/host';

const STEPS = {
  folder: {
    Icon: FolderInput,
    action: 'add-folder',
    title: 'Drop a folder here',
    text: 'Muster runs your own coding agents in it, and tells you the moment one needs you or is done.',
  },
  agent: {
    Icon: SquareTerminal,
    action: 'new-agent',
    title: 'Start an agent',
    text: 'Type a task and press Enter. Agents go on working when you close the window.',
  },
  tab: {
    Icon: SquareTerminal,
    action: 'new-agent',
    title: 'No tab is open',
    text: 'Choose an agent on the roster, or start another.',
  },
} as const;

export function Welcome(): ReactNode {
  const step = useHost(({ workspaces, agents }) =>
    workspaces.length === 0 ? 'folder' : agents.length === 0 ? 'agent' : 'tab',
  );
  const { Icon, action, title, text } = STEPS[step];
  return (
    <main className="empty">
      <Icon size={36} strokeWidth={1.25} aria-hidden />
      <h1>{title}</h1>
      <p>{text}</p>
      <button type="button" className="button primary" onClick={() => runAction(action)}>
        {actions[action].label}…
      </button>
      <kbd>{shortcutOf(action)}</kbd>
    </main>
  );
}
