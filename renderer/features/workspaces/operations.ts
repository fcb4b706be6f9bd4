import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { call, desktop } from '../../shell/bridge';
import { withConfirmation } from '../../shell/confirm-dialog';

export async function locateWorkspace(workspaceId: string): Promise<void> {
  const [path] = await desktop('pickFolders', {});
  if (path) await call('workspace.locate', { workspaceId, path });
}

export function removeWorkspace({ id: workspaceId, name }: Workspace): Promise<void> {
  return withConfirmation({ title: `Remove ${name} from Muster?`, button: 'Remove and delete them' }, (confirmed) =>
    call('workspace.remove', { workspaceId, confirmed }),
  );
}
