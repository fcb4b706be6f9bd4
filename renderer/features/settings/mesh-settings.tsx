import { type ReactNode, useState } from 'react';
import { errorData } from '../../../shared/contract/errors';
import { call, desktop } from '../../shell/bridge';
import { closeDialog, openDialog } from '../../shell/dialogs';
import { useHost } from '../../shell/store';
import { Button } from '../../ui/button';
import { showToast } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { Setting } from './controls';

function openMesh(): void {
  closeDialog();
  openDialog({ kind: 'mesh' });
}

async function copyLink(): Promise<void> {
  await desktop('writeClipboard', { text: (await call('console.link', {})).url });
  showToast('The link is on the clipboard. It works once, for ten minutes.');
}

export function MeshSettings(): ReactNode {
  const mesh = useHost((host) => host.mesh);
  const [round, setRound] = useState(0);
  const address = useLoaded(`${round}`, () => call('mesh.status', {})).value?.console;
  return (
    <>
      <Setting
        label="Mesh"
        hint={mesh ? `This host is ${mesh.name} in the space ${mesh.space}.` : 'One roster for several hosts.'}
      >
        {() => <Button run={openMesh}>{mesh ? 'Peers and invitations…' : 'Set up…'}</Button>}
      </Setting>
      <Setting label="Web console" hint={address ? `On, at ${address}` : 'Off. A link turns it on, on loopback.'}>
        {({ refuse }) => {
          const act = (work: Promise<unknown>): unknown =>
            work.then(
              () => setRound(round + 1),
              (error: unknown) => refuse(errorData(error).message),
            );
          return (
            <>
              {address && <Button run={() => act(call('console.off', {}))}>Turn off</Button>}
              <Button run={() => act(copyLink())}>Copy a link</Button>
            </>
          );
        }}
      </Setting>
    </>
  );
}
