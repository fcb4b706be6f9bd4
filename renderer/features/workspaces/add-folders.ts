import { call, desktop } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { attempt, showToast } from '../../ui/toasts';

/** Adds each folder separately, so that one failure does not stop the others. */
export async function addFolders(paths: string[]): Promise<void> {
  for (const path of paths) {
    const workspace = await attempt(call('workspace.add', { path }));
    if (!workspace) continue;
    if (workspace.trusted) showToast(`${workspace.path} is a workspace already.`);
    else openDialog({ kind: 'trust', workspaceId: workspace.id });
  }
}

export async function pickFolders(): Promise<void> {
  await addFolders(await desktop('pickFolders', {}));
}
