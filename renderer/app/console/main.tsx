import './connection';
import '../../ui/tokens.css';
import '../../ui/controls.css';
import { createRoot } from 'react-dom/client';
import { restoreDrafts } from '../../features/composer/drafts';
import { rescueUnsentAnswers } from '../../features/inbox/unsent-answers';
import { connectToHost } from '../../shell/store';
import { useLayout } from '../../shell/tabs';
import { restoreUnsent } from '../../shell/use-unsent';
import { guardPresses } from '../../ui/double-press';
import { loadMenus } from '../../ui/menu';
import { attempt } from '../../ui/toasts';
import { connect, useConnection } from './connection';
import { Console } from './console';
import { followNotices } from './notifications';
import './console.css';

const root = createRoot(document.getElementById('root') as HTMLElement);
let isFollowing = false;

async function load(round: number): Promise<void> {
  await connectToHost();
  root.render(<Console round={round} />);
  if (!isFollowing) {
    followNotices();
    rescueUnsentAnswers();
    restoreDrafts();
  }
  isFollowing = true;
  await loadMenus();
}

useConnection.subscribe(({ round }, before) => round !== before.round && attempt(load(round)));
root.render(<Console round={0} />);
guardPresses();
restoreUnsent();
const ticket = /^#([\w-]+)$/.exec(location.hash)?.[1];
history.replaceState(null, '', '/');
connect(ticket);
// An open agent is one step of the browser's history, so that Back leads to the roster.
useLayout.subscribe(({ panes }, before) => panes.length > before.panes.length && history.pushState(null, ''));
addEventListener('popstate', () => useLayout.setState({ panes: [] }));
// A new link, pasted into a page that is open, changes only the fragment.
addEventListener('hashchange', () => location.reload());
