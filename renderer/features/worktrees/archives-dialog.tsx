import { type ReactNode, useState } from 'react';
import { rescuedText } from '../../../shared/format/disk-wording';
import { shortDuration } from '../../../shared/format/wording';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useEvent } from '../../shell/host-events';
import { useAllAgents } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { RemoveButton } from '../../ui/remove-button';
import { useLoaded } from '../../ui/use-loaded';

export function ArchivesDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  // Archiving an agent and deleting an archive both announce a removal. A restore adds to the roster.
  const [removals, setRemovals] = useState(0);
  useEvent('agent-removed', () => setRemovals((count) => count + 1));
  const agentCount = useAllAgents().length;
  const { value, error } = useLoaded(`${removals} ${agentCount}`, () => call('archive.list', {}));
  const archives = value?.filter((archive) => archive.workspaceId === workspaceId);
  const restore = async (archive: string, operationId: string): Promise<void> => {
    closeDialog();
    showAgent((await call('archive.restore', { archive, operationId })).id);
  };
  return (
    <Dialog title="Archives">
      {archives?.length === 0 && (
        <p className="dim">None yet. Removing an agent archives its transcript and its worktree here.</p>
      )}
      <ul className="stack">
        {archives?.map(({ id, name, branch, at, rescued, problem }) => (
          <li key={id} className="row" aria-label={`Archive of ${name}`}>
            <span className="grow truncate">
              {name}{' '}
              <span className="dim small">
                {branch || 'in place'} · {shortDuration(Date.now() - at)} ago
              </span>
              {rescued && <p className="dim small plain selectable">It has {rescuedText(rescued)}</p>}
              {problem && <p className="bad small plain selectable">{problem}</p>}
            </span>
            <Button run={(operationId) => restore(id, operationId)}>Restore</Button>
            <RemoveButton
              label="Delete"
              confirmation="Delete for good"
              run={() => call('archive.delete', { archive: id })}
            />
          </li>
        ))}
      </ul>
      <ErrorText text={error} />
      <DialogButtons cancel="Close" />
    </Dialog>
  );
}
