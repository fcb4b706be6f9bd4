import { type ReactNode, useState } from 'react';
import type { ServerInfo, SpaceInfo } from '../../../shared/contract/mesh/schemas';
import { call, desktop } from '../../shell/bridge';
import { Button } from '../../ui/button';
import { Checkbox } from '../../ui/field';
import { RemoveButton } from '../../ui/remove-button';
import { showToast } from '../../ui/toasts';
import { type Change, useFields } from './joining';

function Members({ space: { name: space, members, isOpen }, change }: { space: SpaceInfo; change: Change }): ReactNode {
  const [{ name = '', role, publish = '' }, field] = useFields<'name' | 'role' | 'publish'>(`invite ${space}`);
  const [isGuest, setGuest] = useState(false);
  const invite = async (): Promise<void> => {
    const file = await desktop('pickFile', { title: 'Save the invitation', saveAs: `${name}.muster.json` });
    const guest = isGuest ? { role, publish: publish.split(/[\s,]+/).filter(Boolean) } : undefined;
    if (file) await call('mesh.invite', { name, space, file, guest });
    if (file) showToast(`${file} holds a secret key. Give it to ${name} alone.`);
  };
  return (
    <section className="stack" aria-label={`Members of ${space}`}>
      <h3>
        Members of {space} {isOpen && <span className="dim small">open</span>}
      </h3>
      <ul>
        {members.map((member) => (
          <li key={member} className="row" aria-label={`Member ${member}`}>
            <span className="grow">{member}</span>
            {!isOpen && (
              <RemoveButton label="Revoke" run={() => change(() => call('mesh.revoke', { name: member, space }))} />
            )}
          </li>
        ))}
      </ul>
      <div className="row">
        {field('name', 'Invite', 'build')}
        {isGuest && field('role', 'Its role')}
        {isGuest && field('publish', 'Channels that it posts to')}
      </div>
      <div className="row">
        {!isOpen && <Checkbox label="An agent or a script outside Muster" isOn={isGuest} onChange={setGuest} />}
        <span className="grow" />
        <Button disabled={!name} run={() => change(invite)}>
          Save an invitation…
        </Button>
      </div>
    </section>
  );
}

export function ServerCard({
  server: { url, pid, spaces },
  change,
}: {
  server: ServerInfo;
  change: Change;
}): ReactNode {
  return (
    <section className="card" aria-label="Server">
      <div className="row">
        <p className="grow selectable">
          <span className="strong">This machine's server</span> <code>{url}</code>{' '}
          <span className={pid ? 'dim' : 'bad'}>{pid ? 'running, also when Muster is not' : 'not running'}</span>
        </p>
        <Button run={() => change(() => call(pid ? 'mesh.stopServer' : 'mesh.serve', {}))}>
          {pid ? 'Stop' : 'Run'}
        </Button>
      </div>
      {spaces.map((space) => (
        <Members key={space.name} space={space} change={change} />
      ))}
    </section>
  );
}
