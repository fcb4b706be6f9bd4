import { addAction, addAgentAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { lazyView } from '../../ui/lazy-view';

declare module '../../shell/dialogs' {
  interface Dialogs {
    mesh: object;
    'new-remote': { host: string };
    bring: { agentId: string };
  }
}

export function registerMesh(): void {
  addDialog(
    'mesh',
    lazyView(async () => (await import('./mesh-dialog')).MeshDialog),
  );
  addDialog(
    'new-remote',
    lazyView(async () => (await import('./remote-dialogs')).NewRemoteDialog),
  );
  addDialog(
    'bring',
    lazyView(async () => (await import('./remote-dialogs')).BringDialog),
  );
  addAction({ id: 'mesh', command: 'mesh.status', run: () => openDialog({ kind: 'mesh' }) });
  addAgentAction({
    id: 'bring',
    command: 'branch.bring',
    menuOrder: 30,
    when: ({ host, git }) => host && git?.changes?.files,
    run: ({ id }) => openDialog({ kind: 'bring', agentId: id }),
  });
}
