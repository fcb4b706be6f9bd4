import './ui/tokens.css';
import './ui/controls.css';
import { createRoot } from 'react-dom/client';
import { runAction } from './actions/run';
import { listenForShortcuts } from './actions/shortcuts';
import { App } from './app';
import { carryIntoDraft, restoreDrafts } from './composer/drafts';
import { rescueUnsentAnswers } from './inbox/unsent-answers';
import { followFocus } from './overview/away';
import { bridge, desktop } from './state/bridge';
import { openDialog } from './state/dialogs';
import { connectToHost, savedState, useHost } from './state/host';
import { restoreUnsent } from './state/use-unsent';
import type { Layout } from './tabs/layout';
import { restoreLayout, showAgent } from './tabs/store';
import { loadTerminal } from './terminal/terminal-pane';
import { shareTerminalTheme } from './terminal/theme';
import { followFonts, loadFont } from './ui/fonts';
import { loadMenus } from './ui/menu';
import { guardPresses } from './ui/pointer';
import { addFolders } from './workspaces/add-folders';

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
