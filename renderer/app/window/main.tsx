import '../../ui/global.css';
import { createRoot } from 'react-dom/client';
import { followFonts } from '../../features/settings/fonts';
import { loadTerminal } from '../../features/terminal/terminal-pane';
import { desktop } from '../../shell/bridge';
import { connectToHost } from '../../shell/host-events';
import { reportAgentsOnScreen } from '../../shell/on-screen';
import { listenForShortcuts } from '../../shell/shortcuts';
import { runStartTasks } from '../../shell/startup';
import { useHost } from '../../shell/store';
import { restoreUnsent } from '../../shell/use-unsent';
import { guardPresses } from '../../ui/double-press';
import { loadFont } from '../../ui/fonts';
import { loadMenus } from '../../ui/menu';
import { registerFeatures } from '../features';
import { App } from './app';
import { restoreLayout, savedLayout } from './saved-layout';

/** A hidden window gets no animation frame, so a timer stands in. */
const HIDDEN_FRAME_MS = 500;

const hasTabs = (): boolean => Boolean(savedLayout().panes?.length);

registerFeatures();
await Promise.all([loadFont('Inter'), connectToHost().then(() => void (hasTabs() && loadTerminal()))]);
followFonts();
restoreUnsent();
if (!useHost.getState().halt) {
  restoreLayout();
  reportAgentsOnScreen();
  runStartTasks();
}
createRoot(document.getElementById('root') as HTMLElement).render(<App />);
listenForShortcuts();
guardPresses();
// Load the rest after the first frame. Awaiting it would deadlock, since the lazy code imports this module.
void new Promise((resolve) => {
  requestAnimationFrame(() => setTimeout(resolve));
  setTimeout(resolve, HIDDEN_FRAME_MS);
}).then(() => Promise.all([desktop('ready', {}), loadMenus(), loadTerminal()]));
