import type { ReactNode } from 'react';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog, openDialog, useDialogs } from '../../shell/dialogs';
import { useWorkspace } from '../../shell/store';
import { ErrorText } from '../../ui/error-text';
import { attempt } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { useSubmit } from '../../ui/use-submit';
import { Commands } from './setup';

export function TrustDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  const workspace = useWorkspace(workspaceId);
  const { value: setup } = useLoaded(workspaceId, () => call('setup.read', { workspaceId }));
  const { submit, isBusy, error } = useSubmit(async () => {
    await call('workspace.trust', { workspaceId });
    if (setup?.digest) await attempt(call('setup.confirm', { workspaceId, digest: setup.digest }));
    closeDialog('trust');
    if (useDialogs.getState().queue.length === 0) openDialog({ kind: 'new-agent', workspaceId });
  });
  return (
    <Dialog title={`Trust ${workspace?.name ?? 'this folder'}?`} onSubmit={submit}>
      <code>{workspace?.path}</code>
      <p>
        Agents that you start here can read its files, and may run its own hooks, MCP servers and scripts. Muster tells
        each agent that you trust this folder, so they will not ask again.
      </p>
      {setup?.file && setup.digest && (
        <div className="card">
          <p>Muster will run these for its agents:</p>
          <Commands file={setup.file} />
        </div>
      )}
      <p className="dim">Nothing runs in it until you do.</p>
      <ErrorText text={error} />
      <DialogButtons cancel="Not now">
        <button type="submit" className="button primary" data-focus disabled={isBusy}>
          Trust folder
        </button>
      </DialogButtons>
    </Dialog>
  );
}
