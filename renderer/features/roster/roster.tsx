import './roster.css';
import { FolderPlus, History, Plus, Settings } from 'lucide-react';
import type { ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { inFamilies } from '../../../shared/contract/agents/family';
import { actions } from '../../../shared/contract/desktop/actions';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { runAction } from '../../shell/actions';
import { call, isConsole } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { shortcutOf } from '../../shell/keys';
import { useHost } from '../../shell/store';
import { IconButton } from '../../ui/icon-button';
import { MenuButton } from '../../ui/menu';
import { attempt } from '../../ui/toasts';
import { newAgent, newShell, newTeam } from '../agents/operations';
import { Inbox } from '../inbox/inbox';
import { locateWorkspace, removeWorkspace } from '../workspaces/operations';
import { AgentRow } from './agent-row';
import { PeerGroups } from './peer-group';

function WorkspaceGroup({ workspace }: { workspace: Workspace }): ReactNode {
  const { id: workspaceId, name, path, branch, trusted, problem, isLocked } = workspace;
  const agents = useHost(useShallow(({ agents }) => agents.filter((agent) => agent.workspaceId === workspaceId)));
  const items = [
    { label: 'New shell here', run: () => attempt(Promise.try(newShell, workspaceId)) },
    ...(trusted && branch ? [{ label: 'New race', run: () => openDialog({ kind: 'new-race', workspaceId }) }] : []),
    { label: 'Archives', run: () => openDialog({ kind: 'archives', workspaceId }) },
    { label: 'New team', run: () => attempt(Promise.try(newTeam, workspaceId)) },
    { label: 'Team policy', run: () => openDialog({ kind: 'policy', workspaceId }) },
    { label: 'Set-up commands', run: () => openDialog({ kind: 'setup', workspaceId }) },
    {
      label: 'Lock to one writing agent',
      isChosen: isLocked,
      run: () => attempt(call('workspace.lock', { workspaceId, isLocked: !isLocked })),
    },
    { label: 'Remove from Muster', run: () => attempt(removeWorkspace(workspace)) },
  ];
  return (
    <section aria-label={`Workspace ${name}`}>
      <div className="heading row">
        <h2 className="grow cut" title={path}>
          {name} <span>{[branch, isLocked && 'locked'].filter(Boolean).join(' · ')}</span>
        </h2>
        {!isConsole && (
          <>
            <IconButton icon={Plus} label={`Start an agent in ${name}`} onClick={() => newAgent(workspaceId)} />
            <MenuButton label={`Actions for the workspace ${name}`} items={items} />
          </>
        )}
      </div>
      {problem && !isConsole && (
        <p className="remark bad selectable">
          {problem}{' '}
          <button type="button" onClick={() => attempt(call('workspace.refresh', {}))}>
            Look again
          </button>{' '}
          <button type="button" onClick={() => attempt(locateWorkspace(workspaceId))}>
            Locate…
          </button>
        </p>
      )}
      {!trusted && !problem && !isConsole && (
        <p className="remark dim">
          Not trusted, so nothing runs here.{' '}
          <button type="button" onClick={() => openDialog({ kind: 'trust', workspaceId })}>
            Trust…
          </button>
        </p>
      )}
      {trusted && !problem && agents.length === 0 && <p className="remark dim">No agents yet.</p>}
      <ul>
        {inFamilies(agents).map(({ agent, depth }) => (
          <AgentRow key={agent.id} agent={agent} depth={depth} />
        ))}
      </ul>
    </section>
  );
}

export function Groups(): ReactNode {
  const workspaces = useHost((host) => host.workspaces);
  return (
    <div className="workspaces">
      {workspaces.map((workspace) => (
        <WorkspaceGroup key={workspace.id} workspace={workspace} />
      ))}
      <PeerGroups />
    </div>
  );
}

export function Roster(): ReactNode {
  return (
    <nav className="roster" aria-label="Roster">
      <div className="row">
        <button type="button" className="button search grow dim" onClick={() => runAction('palette')}>
          Search <kbd>{shortcutOf('palette')}</kbd>
        </button>
        <button
          type="button"
          className="button primary"
          title={shortcutOf('new-agent')}
          onClick={() => runAction('new-agent')}
        >
          New agent
        </button>
      </div>
      <Inbox />
      <Groups />
      <div className="row hint">
        <span className="dim small grow cut">Drop a folder to add it</span>
        <IconButton icon={FolderPlus} label="Choose a folder to add" onClick={() => runAction('add-folder')} />
        <IconButton icon={History} label={actions.history.label} onClick={() => runAction('history')} />
        <IconButton icon={Settings} label="Settings" onClick={() => runAction('settings')} />
      </div>
    </nav>
  );
}
