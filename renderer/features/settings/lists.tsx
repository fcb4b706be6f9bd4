import { type ReactNode, useEffect, useState } from 'react';
import type { Grant } from '../../../shared/contract/grants/commands';
import { isShell } from '../../../shared/contract/providers/shell';
import { accessText } from '../../../shared/format/sandbox-wording';
import { capitalised } from '../../../shared/util/text';
import { agentsWhere } from '../../shell/agent-map';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { useUnsent } from '../../shell/use-unsent';
import { Button } from '../../ui/button';
import { attempt } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { type Labels, Setting, TextSetting, usePreferences } from './controls';

function Removable({ verb, onRemove, ...labels }: Labels & { verb: string; onRemove(): Promise<unknown> }): ReactNode {
  return (
    <Setting {...labels}>
      {() => (
        <Button aria-label={`${verb} ${labels.label}`} run={onRemove}>
          {verb}
        </Button>
      )}
    </Setting>
  );
}

const EmptySetting = (labels: Labels): ReactNode => <Setting {...labels}>{() => null}</Setting>;

export function Grants(): ReactNode {
  const workspaces = useHost((host) => host.workspaces);
  const [grants, setGrants] = useState<Grant[]>();
  useEffect(() => void attempt(call('grant.list', {})).then(setGrants), []);
  if (grants?.length === 0)
    return <EmptySetting label="None" hint='"Always allow here" on a request adds a pattern or a command.' />;
  return grants?.map((grant) => (
    <Removable
      key={`${grant.workspaceId} ${grant.isPattern} ${grant.command}`}
      verb="Revoke"
      label={grant.command}
      hint={`${grant.isPattern ? 'Pattern' : 'Exact command'} in ${workspaces.find(({ id }) => id === grant.workspaceId)?.path}`}
      onRemove={() => call('grant.revoke', grant).then(setGrants)}
    />
  ));
}

export function SandboxAllowances(): ReactNode {
  const workspaces = useHost((host) => host.workspaces);
  const [round, setRound] = useState(0);
  const { value: allowances, error } = useLoaded(`${round}`, () => call('sandbox.list', {}));
  if (error) return <EmptySetting label="They could not be listed" hint={error} />;
  if (allowances?.length === 0)
    return (
      <EmptySetting
        label="Nothing extra"
        hint={`"Allow for this workspace" on a refusal adds a host, a port or a path. A workspace's set-up can allow more.`}
      />
    );
  return allowances?.map((allowance) => (
    <Removable
      key={`${allowance.workspaceId} ${accessText(allowance)}`}
      verb="Revoke"
      label={capitalised(accessText(allowance))}
      hint={`In ${workspaces.find(({ id }) => id === allowance.workspaceId)?.path}`}
      onRemove={() => call('sandbox.revoke', allowance).finally(() => setRound((last) => last + 1))}
    />
  ));
}

const selectMuted = agentsWhere(({ isMuted }) => isMuted);

export function MutedAgents(): ReactNode {
  const muted = useHost(selectMuted);
  if (muted.length === 0)
    return <EmptySetting label="No muted agents" hint="Mute an agent from its menu on the roster." />;
  return muted.map(({ id, name }) => (
    <Removable
      key={id}
      verb="Unmute"
      label={name}
      hint="Muted agent"
      onRemove={() => call('agent.mute', { agent: id, isMuted: false })}
    />
  ));
}

export function Programs(): ReactNode {
  const { programs, acpAgents } = usePreferences();
  const builtIn = useHost((host) => host.providers).filter(({ id }) => !acpAgents.some((added) => added.id === id));
  return builtIn.map(({ id, label, modes }) => {
    const { [id]: path = '', ...others } = programs;
    return (
      <TextSetting
        key={id}
        label={`${label} path`}
        placeholder={isShell({ modes }) ? 'Your login shell' : 'Found on your PATH'}
        value={path}
        toChange={(typed) => ({ programs: typed ? { ...others, [id]: typed } : others })}
      />
    );
  });
}

export function AcpAgents(): ReactNode {
  const { acpAgents } = usePreferences();
  const [typed, type, clear] = useUnsent('new-acp-agent', { id: '', command: '' });
  return (
    <>
      {acpAgents.map(({ id, command }) => (
        <Removable
          key={id}
          verb="Remove"
          label={id}
          hint={command}
          onRemove={() => call('preferences.set', { acpAgents: acpAgents.filter((other) => other.id !== id) })}
        />
      ))}
      <Setting label="Add an agent" hint="A short name, and the command that makes it speak the Agent Client Protocol.">
        {({ id, save }) => {
          const add = async (): Promise<void> => {
            const added = { id: typed.id.trim().toLowerCase(), command: typed.command };
            if (await save({ acpAgents: [...acpAgents, added] })) clear();
          };
          return (
            <>
              <input
                id={id}
                placeholder="name"
                value={typed.id}
                onChange={({ target }) => type({ id: target.value })}
              />
              <input
                aria-label="Command"
                placeholder="command"
                value={typed.command}
                onChange={({ target }) => type({ command: target.value })}
                onKeyDown={({ key }) => key === 'Enter' && add()}
              />
              <Button run={add}>Add</Button>
            </>
          );
        }}
      </Setting>
    </>
  );
}
