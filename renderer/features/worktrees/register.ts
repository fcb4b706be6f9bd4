import { addWorkspaceAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { ArchivesDialog } from './archives-dialog';

declare module '../../shell/dialogs' {
  interface Dialogs {
    archives: { workspaceId: string };
  }
}

export function registerWorktrees(): void {
  addDialog('archives', ArchivesDialog);
  addWorkspaceAction({
    label: 'Archives',
    command: 'archive.list',
    menuOrder: 30,
    run: ({ id }) => openDialog({ kind: 'archives', workspaceId: id }),
  });
}
