import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { useWorkspace } from '../../shell/store';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';
import { locateWorkspace } from '../workspaces/operations';

export function MissingWorktreeBanner({ agent: { id, workspaceId }, path }: { agent: Agent; path: string }): ReactNode {
  const problem = useWorkspace(workspaceId)?.problem;
  if (problem)
    return (
      <Banner text={`Its repository cannot be found. ${problem}`} isError>
        <Button variant="button primary" run={() => locateWorkspace(workspaceId)}>
          Locate…
        </Button>
      </Banner>
    );
  return (
    <Banner text={`Its worktree, ${path}, is gone.`} isError>
      <Button variant="button primary" run={(operationId) => call('worktree.remake', { agent: id, operationId })}>
        Make it again
      </Button>
      <Button run={() => openDialog({ kind: 'remove', agentId: id })}>Remove</Button>
    </Banner>
  );
}

export function SharedFolderBanner({ names }: { names: string[] }): ReactNode {
  const [dismissed, setDismissed] = useState('');
  return (
    dismissed !== names.join() && (
      <Banner text={`It shares its folder with ${listed(names)}, so they can overwrite each other's edits.`}>
        <Button run={() => setDismissed(names.join())}>Dismiss</Button>
      </Banner>
    )
  );
}
