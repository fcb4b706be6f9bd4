import type { ReactNode } from 'react';
import type { ReadyGroup } from '../../../shared/contract/verdicts/schemas';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { findAgent, useHost, useWorkspace } from '../../shell/store';
import { Button } from '../../ui/button';

function Group({ group, isNamed }: { group: ReadyGroup; isNamed: boolean }): ReactNode {
  const { workspaceId, base, agentIds, result, problem } = group;
  const workspace = useWorkspace(workspaceId)?.name;
  const free = agentIds.filter((id) => !result?.culprits.includes(findAgent(id)?.name ?? ''));
  const isBusy = useHost(({ agents }) => agentIds.some((id) => agents.get(id)?.git?.landing));
  const label =
    result?.passes === false
      ? `Land the other ${free.length}…`
      : free.length === 2
        ? 'Land both…'
        : `Land all ${free.length}…`;
  return (
    <div className="stack together">
      <p className={`small selectable ${result ? (result.passes ? 'ok' : 'bad') : 'dim'}`}>
        {isNamed && `${workspace}, ${base}: `}
        {result?.summary ?? problem ?? 'Checking them together'}
      </p>
      {!result && problem && <Button run={() => call('verdict.together', { workspaceId })}>Check them together</Button>}
      {free.length > 1 && !isBusy && (
        <Button key={label} variant="button primary" run={() => openDialog({ kind: 'land-all', agentIds: free, base })}>
          {label}
        </Button>
      )}
    </div>
  );
}

/** Whether the ready agents pass together, and the button that lands them. */
export function ReadyGroups(): ReactNode {
  const groups = useHost(({ readyGroups }) => readyGroups);
  const isNamed = useHost(({ workspaces }) => workspaces.length > 1) || groups.length > 1;
  return groups.map((group) => <Group key={group.agentIds.join()} group={group} isNamed={isNamed} />);
}
