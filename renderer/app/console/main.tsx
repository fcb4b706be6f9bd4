import './connection';
import '../../ui/global.css';
import { createRoot } from 'react-dom/client';
import { bridge } from '../../shell/bridge';
import { connectToHost } from '../../shell/host-events';
import { EMPTY_LAYOUT } from '../../shell/layout';
import { reportAgentsOnScreen } from '../../shell/on-screen';
import { runStartTasks } from '../../shell/startup';
import { useLayout, watchTabs } from '../../shell/tabs';
import { restoreUnsent } from '../../shell/use-unsent';
import { guardPresses } from '../../ui/double-press';
import { loadMenus } from '../../ui/menu';
import { attempt } from '../../ui/toasts';
import { registerFeatures } from '../features';
import { connect, useConnection } from './connection';
import { Console } from './console';
import { startNotifications } from './notifications';
import './console.css';

const root = createRoot(document.getElementById('root') as HTMLElement);
let hasStarted = false;
let stopReporting: (() => void) | undefined;

const reportFocus = (): void => bridge.session({ type: 'focus', hasFocus: document.hasFocus() && !document.hidden });

async function load(connection: number): Promise<void> {
  await connectToHost();
  root.render(<Console connection={connection} />);
  if (!hasStarted) {
    watchTabs();
    startNotifications();
    runStartTasks();
  }
  hasStarted = true;
  // Each connection is a new session, which knows nothing of the page yet.
  stopReporting?.();
  stopReporting = reportAgentsOnScreen();
  reportFocus();
  bridge.session({ type: 'show-notifications' });
  await loadMenus();
}

registerFeatures();
useConnection.subscribe(({ count }, before) => count !== before.count && attempt(load(count)));
root.render(<Console connection={0} />);
guardPresses();
restoreUnsent();
const ticket = /^#([\w-]+)$/.exec(location.hash)?.[1];
history.replaceState(null, '', '/');
connect(ticket);
// Opening an agent adds a history entry, so that Back returns to the roster.
useLayout.subscribe(({ panes }, before) => panes.length > before.panes.length && history.pushState(null, ''));
for (const type of ['focus', 'blur', 'visibilitychange']) addEventListener(type, reportFocus);
addEventListener('popstate', () => useLayout.setState(EMPTY_LAYOUT));
// Pasting a new link into an open page changes only the fragment, which does not reload the page.
addEventListener('hashchange', () => location.reload());
