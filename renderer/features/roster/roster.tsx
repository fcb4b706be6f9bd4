import './roster.css';
import { FolderPlus, History, Plus, Settings } from 'lucide-react';
import type { ReactNode } from 'react';
import { actions } from '../../../shared/contract/desktop/actions';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { canRun } from '../../shell/access';
import { runAction, workspaceMenu } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { shortcutOf } from '../../shell/keys';
import { useHost } from '../../shell/store';
import { IconButton } from '../../ui/icon-button';
import { MenuButton } from '../../ui/menu';
import { attempt } from '../../ui/toasts';
import { newAgent } from '../agents/operations';
import { Inbox } from '../inbox/inbox';
import { locateWorkspace } from '../workspaces/operations';
import { AgentList, AgentListScroller } from './agent-list';
import { selectGroups } from './groups';
import { PeerGroups } from './peer-group';

function WorkspaceGroup({ workspace }: { workspace: Workspace }): ReactNode {
  const { id: workspaceId, name, path, branch, trusted, problem, isLocked } = workspace;
  const entries = useHost((host) => selectGroups(host).get(undefined)?.get(workspaceId));
  return (
    <section aria-label={`Workspace ${name}`}>
      <div className="heading row">
        <h2 className="grow truncate" title={path}>
          {name} <span>{[branch, isLocked && 'locked'].filter(Boolean).join(' · ')}</span>
        </h2>
        {canRun('agent.start') && (
          <>
            <IconButton icon={Plus} label={`Start an agent in ${name}`} onClick={() => newAgent(workspaceId)} />
            <MenuButton label={`Actions for the workspace ${name}`} items={() => workspaceMenu(workspace)} />
          </>
        )}
      </div>
      {problem && canRun('workspace.locate') && (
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
      {!trusted && !problem && canRun('workspace.trust') && (
        <p className="remark dim">
          Not trusted, so nothing runs here.{' '}
          <button type="button" onClick={() => openDialog({ kind: 'trust', workspaceId })}>
            Trust…
          </button>
        </p>
      )}
      {trusted && !problem && !entries && <p className="remark dim">No agents yet.</p>}
      {entries && <AgentList entries={entries} />}
    </section>
  );
}

export function RosterGroups(): ReactNode {
  const workspaces = useHost((host) => host.workspaces);
  return (
    <AgentListScroller>
      {workspaces.map((workspace) => (
        <WorkspaceGroup key={workspace.id} workspace={workspace} />
      ))}
      <PeerGroups />
    </AgentListScroller>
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
      <RosterGroups />
      <div className="row hint">
        <span className="dim small grow truncate">Drop a folder to add it</span>
        <IconButton icon={FolderPlus} label="Choose a folder to add" onClick={() => runAction('add-folder')} />
        <IconButton icon={History} label={actions.history.label} onClick={() => runAction('history')} />
        <IconButton icon={Settings} label="Settings" onClick={() => runAction('settings')} />
      </div>
    </nav>
  );
}
