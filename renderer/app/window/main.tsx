import '../../ui/tokens.css';
import '../../ui/controls.css';
import { createRoot } from 'react-dom/client';
import { carryIntoDraft, restoreDrafts } from '../../features/composer/drafts';
import { rescueUnsentAnswers } from '../../features/inbox/unsent-answers';
import { followFocus } from '../../features/overview/away';
import { loadTerminal } from '../../features/terminal/terminal-pane';
import { shareTerminalTheme } from '../../features/terminal/theme';
import { addFolders } from '../../features/workspaces/add-folders';
import { runAction } from '../../shell/actions';
import { bridge, desktop } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import type { Layout } from '../../shell/layout';
import { listenForShortcuts } from '../../shell/shortcuts';
import { connectToHost, savedState, useHost } from '../../shell/store';
import { restoreLayout, showAgent } from '../../shell/tabs';
import { restoreUnsent } from '../../shell/use-unsent';
import { guardPresses } from '../../ui/double-press';
import { followFonts, loadFont } from '../../ui/fonts';
import { loadMenus } from '../../ui/menu';
import { App } from './app';

/** A hidden window draws no frame. */
const HIDDEN_FRAME_MS = 500;

const hasTabs = (): boolean => Boolean(savedState<Layout>('layout').panes?.length);
await Promise.all([loadFont('Inter'), connectToHost().then(() => void (hasTabs() && loadTerminal()))]);
followFonts();
restoreUnsent();
rescueUnsentAnswers();
const isHalted = useHost.getState().halt !== undefined;
if (!isHalted) {
  restoreLayout();
  restoreDrafts();
}
createRoot(document.getElementById('root') as HTMLElement).render(<App />);
listenForShortcuts();
guardPresses();
if (!isHalted) {
  shareTerminalTheme();
  followFocus();
}
bridge.onEvent((event) => {
  if (event.type === 'show-agent') showAgent(event.agentId);
  if (event.type === 'add-folders') void addFolders(event.paths);
  if (event.type === 'action') runAction(event.action);
  if (event.type === 'draft-carried') carryIntoDraft(event.agentId, event.text);
  if (event.type === 'confirm-quit') openDialog({ kind: 'quit' });
});
// What the first frame does not need comes after it. It is not awaited, since that code waits for this module.
void new Promise((resolve) => {
  requestAnimationFrame(() => setTimeout(resolve));
  setTimeout(resolve, HIDDEN_FRAME_MS);
}).then(() => Promise.all([desktop('ready', {}), loadMenus(), loadTerminal()]));
