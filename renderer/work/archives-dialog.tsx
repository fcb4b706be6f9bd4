import { type ReactNode, useState } from 'react';
import { shortDuration } from '../../shared/wording';
import { call } from '../state/bridge';
import { closeDialog } from '../state/dialogs';
import { useLoaded } from '../state/use-loaded';
import { showAgent } from '../tabs/store';
import { Button } from '../ui/button';
import { Dialog, DialogButtons, ErrorText } from '../ui/dialog';

export function ArchivesDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  const [deleted, setDeleted] = useState('');
  const [doomed, setDoomed] = useState<string>();
  const { value, error } = useLoaded(deleted, () => call('archive.list', {}));
  const archives = value?.filter((archive) => archive.workspaceId === workspaceId);
  const restore = async (archive: string): Promise<void> => {
    closeDialog();
    showAgent((await call('archive.restore', { archive })).id);
  };
  return (
    <Dialog title="Archived worktrees">
      {archives?.length === 0 && <p className="dim">None yet. Removing an agent archives its worktree here.</p>}
      <ul className="stack">
        {archives?.map(({ id, name, branch, at }) => (
          <li key={id} className="row" aria-label={`Archive of ${name}`}>
            <span className="grow cut">
              {name}{' '}
              <span className="dim small">
                {branch} · {shortDuration(Date.now() - at)} ago
              </span>
            </span>
            <Button run={() => restore(id)}>Restore</Button>
            {doomed === id ? (
              <Button
                look="button danger"
                run={() => call('archive.delete', { archive: id }).then(() => setDeleted(id))}
              >
                Delete for good
              </Button>
            ) : (
              <Button run={() => setDoomed(id)}>Delete</Button>
            )}
          </li>
        ))}
      </ul>
      <ErrorText text={error} />
      <DialogButtons cancel="Close">{null}</DialogButtons>
    </Dialog>
  );
}
