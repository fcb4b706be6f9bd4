import { addAction, addWorkspaceAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { addDialog, openDialog } from '../../shell/dialogs';
import { onEvent } from '../../shell/host-events';
import { addFolders, pickFolders } from './add-folders';
import { removeWorkspace } from './operations';
import { SetupDialog } from './setup';
import { TrustDialog } from './trust-dialog';

declare module '../../shell/dialogs' {
  interface Dialogs {
    trust: { workspaceId: string };
    setup: { workspaceId: string };
  }
}

export function registerWorkspaces(): void {
  addDialog('trust', TrustDialog);
  addDialog('setup', SetupDialog);
  addAction({ id: 'add-folder', command: 'workspace.add', run: pickFolders });
  addWorkspaceAction({
    label: 'Set-up commands',
    command: 'setup.read',
    menuOrder: 60,
    run: ({ id }) => openDialog({ kind: 'setup', workspaceId: id }),
  });
  addWorkspaceAction({
    label: 'Lock to one writing agent',
    command: 'workspace.lock',
    menuOrder: 70,
    isChosen: ({ isLocked }) => Boolean(isLocked),
    run: ({ id, isLocked }) => call('workspace.lock', { workspaceId: id, isLocked: !isLocked }),
  });
  addWorkspaceAction({ label: 'Remove from Muster', command: 'workspace.remove', menuOrder: 80, run: removeWorkspace });
  onEvent('add-folders', ({ paths }) => addFolders(paths));
}
