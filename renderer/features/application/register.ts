import { addAction, runAction } from '../../shell/actions';
import { desktop } from '../../shell/bridge';
import { addDialog, openDialog } from '../../shell/dialogs';
import { onEvent } from '../../shell/host-events';
import { QuitDialog } from './quit-dialog';

declare module '../../shell/dialogs' {
  interface Dialogs {
    quit: object;
  }
}

export function registerApplication(): void {
  addDialog('quit', QuitDialog);
  addAction({ id: 'quit', run: () => desktop('quit', {}) });
  addAction({ id: 'reload', run: () => desktop('reload', {}) });
  addAction({ id: 'diagnostics', run: () => desktop('exportDiagnostics', {}) });
  onEvent('confirm-quit', () => openDialog({ kind: 'quit' }));
  onEvent('action', ({ action }) => runAction(action));
}
