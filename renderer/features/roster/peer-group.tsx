import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { GUESTS, isRemote } from '../../../shared/contract/address';
import type { Peer } from '../../../shared/contract/mesh/schemas';
import { canRun } from '../../shell/access';
import { openDialog } from '../../shell/dialogs';
import { useHost } from '../../shell/store';
import { IconButton } from '../../ui/icon-button';
import { AgentList } from './agent-list';
import { selectGroups } from './groups';

const ACCESS_NOTES: Record<string, string> = { '': 'names only', look: 'look only' };

function PeerGroup({
  peer: { name, isOnline, access, workspaces },
}: {
  peer: Pick<Peer, 'name' | 'isOnline'> & Partial<Peer>;
}): ReactNode {
  const groups = useHost((host) => selectGroups(host).get(name));
  const canStart = canRun('agent.start') && isOnline && access?.may.includes('start');
  const state = isOnline ? access && ACCESS_NOTES[access.may.join()] : 'offline';
  return (
    <section aria-label={name === GUESTS ? 'Agents outside Muster' : `Host ${name}`} data-offline={!isOnline}>
      <div className="heading row">
        <h2 className="grow truncate">
          @{name} <span className={isOnline ? undefined : 'bad'}>{state}</span>
        </h2>
        {canStart && (
          <IconButton
            icon={Plus}
            label={`Start an agent on ${name}`}
            onClick={() => openDialog({ kind: 'new-remote', host: name })}
          />
        )}
      </div>
      {!groups && <p className="remark dim">No agents.</p>}
      {[...(groups ?? [])].map(([workspaceId, entries]) => {
        const workspace = workspaces?.find(({ id }) => id === workspaceId);
        return (
          <div key={workspaceId}>
            {workspace && (
              <h3 className="remark dim truncate" title={workspace.path}>
                {[workspace.name, workspace.branch].filter(Boolean).join(' · ')}
              </h3>
            )}
            <AgentList entries={entries} />
          </div>
        );
      })}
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
          {canRun('mesh.status') && (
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
