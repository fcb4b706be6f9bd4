import type { ReactNode } from 'react';
import { create } from 'zustand';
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

/** By agent, the names in the warning that the user dismissed. The warning comes back when they change. */
const useDismissedNames = create<Record<string, string | undefined>>(() => ({}));

export function SharedFolderBanner({ agent: { id, sharesWith: names } }: { agent: Agent }): ReactNode {
  const dismissed = useDismissedNames((all) => all[id]);
  return (
    dismissed !== names.join() && (
      <Banner text={`It shares its folder with ${listed(names)}, so they can overwrite each other's edits.`}>
        <Button run={() => useDismissedNames.setState({ [id]: names.join() })}>Dismiss</Button>
      </Banner>
    )
  );
}
