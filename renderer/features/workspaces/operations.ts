import { errorData } from '../../../shared/contract/errors';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { call, desktop } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';

export async function locateWorkspace(workspaceId: string): Promise<void> {
  const [path] = await desktop('pickFolders', {});
  if (path) await call('workspace.locate', { workspaceId, path });
}

export async function removeWorkspace({ id: workspaceId, name }: Workspace): Promise<void> {
  try {
    await call('workspace.remove', { workspaceId });
  } catch (error) {
    const { code, message } = errorData(error);
    if (code !== 'needs-confirmation') throw error;
    const run = (): Promise<null> => call('workspace.remove', { workspaceId, confirmed: true });
    openDialog({
      kind: 'confirm',
      title: `Remove ${name} from Muster?`,
      text: message,
      button: 'Remove and delete them',
      run,
    });
  }
}
