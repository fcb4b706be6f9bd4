import { addAction, addWorkspaceAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { lazyView } from '../../ui/lazy-view';

declare module '../../shell/dialogs' {
  interface Dialogs {
    disk: { workspaceId?: string };
  }
}

export function registerDisk(): void {
  const action = { label: 'Disk space', command: 'disk.usage' } as const;
  addDialog(
    'disk',
    lazyView(async () => (await import('./disk-dialog')).DiskDialog),
  );
  addAction({
    ...action,
    id: 'disk',
    keywords: ['clean up', 'storage', 'size'],
    run: () => openDialog({ kind: 'disk' }),
  });
  addWorkspaceAction({ ...action, menuOrder: 35, run: ({ id }) => openDialog({ kind: 'disk', workspaceId: id }) });
}
