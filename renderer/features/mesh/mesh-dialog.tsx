import type { ReactNode } from 'react';
import { ANY_PEER } from '../../../shared/contract/mesh/access';
import type { MeshStatus } from '../../../shared/contract/mesh/schemas';
import { membershipText } from '../../../shared/format/mesh-wording';
import { counted } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { useHost } from '../../shell/store';
import { Busy } from '../../ui/busy';
import { ErrorText } from '../../ui/error-text';
import { RemoveButton } from '../../ui/remove-button';
import { useChange } from '../../ui/use-change';
import { useLoaded } from '../../ui/use-loaded';
import { type Change, JoinCard, NewSpaceCard } from './joining';
import { PeerCard } from './peer-card';
import { ServerCard } from './server-card';

function Membership({ status, change }: { status: MeshStatus; change: Change }): ReactNode {
  const { mesh, unsent, server } = status;
  if (!mesh)
    return (
      <>
        <p className="dim">
          A mesh puts the agents of several machines on one roster. One machine runs a NATS server, and invites the
          others.
        </p>
        <NewSpaceCard change={change} />
        <JoinCard change={change} />
      </>
    );
  const invited = server?.spaces.find(({ name }) => name === mesh.space)?.members ?? [];
  const peers = new Set([...mesh.peers.map(({ name }) => name), ...invited, ...Object.keys(status.access)]);
  for (const name of [mesh.name, ANY_PEER]) peers.delete(name);
  return (
    <>
      <div className="row">
        <p className={`grow selectable ${mesh.problem ? 'bad' : ''}`} role="status">
          {membershipText(mesh)}{' '}
          {unsent > 0 && `${counted(unsent, 'message')} not sent yet. Leaving discards unsent messages.`}
        </p>
        <RemoveButton label="Leave" run={() => change(() => call('mesh.leave', { confirmed: true }))} />
      </div>
      <ul className="stack">
        {[...peers, ANY_PEER].map((name) => (
          <PeerCard key={name} name={name} status={status} change={change} />
        ))}
      </ul>
    </>
  );
}

export function MeshDialog(): ReactNode {
  const { round, error, isBusy, change } = useChange();
  const live = useHost((host) => JSON.stringify(host.mesh));
  const { value: status, error: loadError } = useLoaded(`${round} ${live}`, () => call('mesh.status', {}));
  return (
    <Dialog title="Other machines" className="wide">
      <Busy isBusy={isBusy}>
        {status && <Membership status={status} change={change} />}
        {status?.server && <ServerCard server={status.server} change={change} />}
      </Busy>
      <ErrorText text={error ?? loadError} />
      <div className="row">
        <span className="dim grow" role="status">
          {isBusy && 'Working…'}
        </span>
        <DialogButtons cancel="Close" />
      </div>
    </Dialog>
  );
}
