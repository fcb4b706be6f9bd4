import type { ReactNode } from 'react';
import { isRemote } from '../../../shared/contract/address';
import { MODES } from '../../../shared/contract/agents/constants';
import { ANY_PEER, accessOf } from '../../../shared/contract/mesh/access';
import { PEER_PERMISSIONS, PERMISSION_LABELS } from '../../../shared/contract/mesh/permissions';
import type { Access, MeshStatus } from '../../../shared/contract/mesh/schemas';
import { accessText } from '../../../shared/format/mesh-wording';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { Button } from '../../ui/button';
import { Checkbox, Field } from '../../ui/field';
import { attempt } from '../../ui/toasts';
import { ModeChoice } from '../agents/mode-choice';
import { type Change, useTyped } from './joining';

const toggled = <Item,>(items: Item[], item: Item, isOn: boolean): Item[] =>
  isOn ? [...items, item] : items.filter((other) => other !== item);

/** What one peer may do here, and how its terminals are reached. */
export function PeerCard({ name, status, change }: { name: string; status: MeshStatus; change: Change }): ReactNode {
  const workspaces = useHost((host) => host.workspaces);
  const peer = status.mesh?.peers.find((known) => known.name === name);
  const access = accessOf(status.access, name);
  const [isAny, isGuest] = [name === ANY_PEER, isRemote(name)];
  const allow = (part: Partial<Access> | null): Promise<void> =>
    change(() =>
      call('mesh.allow', {
        peer: name,
        access: part && { ...access, ...part, workspaces: { ...access, ...part }.workspaces ?? null },
      }),
    );
  const known = access.workspaces?.filter((id) => workspaces.some((workspace) => workspace.id === id));
  const chosen = known ?? workspaces.map(({ id }) => id);
  const form = `ssh ${name}`;
  const destination = useTyped((forms) => forms[form]?.destination) ?? status.ssh[name] ?? '';
  return (
    <li className="card" aria-label={isAny ? 'Any other peer' : `Peer ${name}`}>
      <details>
        <summary>
          <span className="strong">{isAny ? 'Any other peer' : name}</span>{' '}
          {!isAny && `${peer ? (peer.isOnline ? 'online' : 'offline') : 'not seen yet'} · `}may here:{' '}
          {accessText(access)}
          {peer && !isGuest && ` · lets this host: ${accessText(peer.access)}`}
        </summary>
        <div className="stack">
          <fieldset aria-label="It may">
            {(isGuest ? (['send'] as const) : PEER_PERMISSIONS).map((permission) => (
              <Checkbox
                key={permission}
                label={`May ${isGuest ? 'have its posts read by agents' : PERMISSION_LABELS[permission]}`}
                isOn={access.may.includes(permission)}
                onChange={(isOn) =>
                  allow({ may: permission === 'look' && !isOn ? [] : toggled(access.may, permission, isOn) })
                }
              />
            ))}
          </fieldset>
          <fieldset className="row wrap" aria-label="Workspaces">
            <Checkbox
              label="In every workspace"
              isOn={!known}
              onChange={(isOn) => allow({ workspaces: isOn ? undefined : chosen })}
            />
            {known &&
              workspaces.map(({ id, name: label }) => (
                <Checkbox
                  key={id}
                  label={label}
                  isOn={known.includes(id)}
                  onChange={(isOn) => allow({ workspaces: toggled(known, id, isOn) })}
                />
              ))}
          </fieldset>
          <div className="row">
            <ModeChoice
              label="Highest permission mode"
              modes={[...MODES]}
              mode={access.mode}
              onChange={(mode) => allow({ mode })}
            />
            {!isAny && !isGuest && (
              <Field label="Its terminals are at ssh">
                {(id) => (
                  <input
                    id={id}
                    className="mono"
                    placeholder={name}
                    value={destination}
                    onChange={({ target }) => useTyped.setState({ [form]: { destination: target.value } })}
                    onBlur={() => attempt(call('mesh.ssh', { peer: name, destination: destination.trim() }))}
                  />
                )}
              </Field>
            )}
          </div>
          <div className="row buttons">
            {Object.hasOwn(status.access, name) && <Button run={() => allow(null)}>Use the default</Button>}
            {peer?.isOnline === false && (
              <Button run={() => change(() => call('mesh.forget', { peer: name }))}>Take off the roster</Button>
            )}
          </div>
        </div>
      </details>
    </li>
  );
}
