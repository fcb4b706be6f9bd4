import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { GUESTS, isRemote } from '../../../shared/contract/address';
import { inFamilies } from '../../../shared/contract/agents/family';
import type { Peer, PeerWorkspace } from '../../../shared/contract/mesh/schemas';
import { isConsole } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { useHost } from '../../shell/store';
import { IconButton } from '../../ui/icon-button';
import { AgentRow } from './agent-row';

const ACCESS_NOTES: Record<string, string> = { '': 'names only', look: 'look only' };

function PeerGroup({
  peer: { name, isOnline, access, workspaces },
}: {
  peer: Pick<Peer, 'name' | 'isOnline'> & Partial<Peer>;
}): ReactNode {
  const agents = useHost(useShallow((host) => host.agents.filter((agent) => agent.host === name)));
  const mayStart = !isConsole && isOnline && access?.may.includes('start');
  const byWorkspace = Map.groupBy(agents, ({ workspaceId }) => workspaces?.find(({ id }) => id === workspaceId));
  const state = isOnline ? access && ACCESS_NOTES[access.may.join()] : 'offline';
  const groups: [PeerWorkspace | undefined, typeof agents][] = [...byWorkspace];
  return (
    <section aria-label={name === GUESTS ? 'Agents outside Muster' : `Host ${name}`} data-offline={!isOnline}>
      <div className="heading row">
        <h2 className="grow cut">
          @{name} <span className={isOnline ? undefined : 'bad'}>{state}</span>
        </h2>
        {mayStart && (
          <IconButton
            icon={Plus}
            label={`Start an agent on ${name}`}
            onClick={() => openDialog({ kind: 'new-remote', host: name })}
          />
        )}
      </div>
      {agents.length === 0 && <p className="remark dim">No agents.</p>}
      {groups.map(([workspace, members]) => (
        <div key={workspace?.id ?? ''}>
          {workspace && (
            <h3 className="remark dim cut" title={workspace.path}>
              {[workspace.name, workspace.branch].filter(Boolean).join(' · ')}
            </h3>
          )}
          <ul>
            {inFamilies(members).map(({ agent, depth }) => (
              <AgentRow key={agent.id} agent={agent} depth={depth} />
            ))}
          </ul>
        </div>
      ))}
    </section>
  );
}

/** The other hosts' part of the roster. */
export function PeerGroups(): ReactNode {
  const mesh = useHost((host) => host.mesh);
  if (!mesh) return null;
  const hasGuests = mesh.peers.some(({ name }) => isRemote(name));
  return (
    <>
      {mesh.problem && (
        <p className="remark bad selectable" role="status">
          {mesh.problem}{' '}
          {!isConsole && (
            <button type="button" onClick={() => openDialog({ kind: 'mesh' })}>
              Mesh…
            </button>
          )}
        </p>
      )}
      {mesh.peers.map((peer) => isRemote(peer.name) || <PeerGroup key={peer.name} peer={peer} />)}
      {hasGuests && <PeerGroup peer={{ name: GUESTS, isOnline: true }} />}
    </>
  );
}
