import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { call, desktop } from '../../shell/bridge';
import { withConfirmation } from '../../shell/confirm-dialog';

export async function locateWorkspace(workspaceId: string): Promise<void> {
  const [path] = await desktop('pickFolders', {});
  if (path) await call('workspace.locate', { workspaceId, path });
}

/** Asks again if the workspace has got another archive since the user was asked. */
export async function removeWorkspace(workspace: Workspace): Promise<void> {
  const { id: workspaceId, name } = workspace;
  const archiveIds = async (): Promise<string[]> =>
    (await call('archive.list', {})).flatMap((archive) => (archive.workspaceId === workspaceId ? archive.id : []));
  const named = await archiveIds();
  await withConfirmation(
    { title: `Remove ${name} from Muster?`, button: 'Remove and delete them' },
    async (confirmed) => {
      if (confirmed && (await archiveIds()).some((id) => !named.includes(id))) return removeWorkspace(workspace);
      await call('workspace.remove', { workspaceId, confirmed });
    },
  );
}
