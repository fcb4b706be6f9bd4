import { type ReactNode, useState } from 'react';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { agentProviders, findProvider, useHost } from '../../shell/store';
import { Choice } from '../../ui/field';
import { Segments } from '../../ui/segments';
import { useLoaded } from '../../ui/use-loaded';
import { Advice } from '../agents/probe';
import { SandboxAdvice } from '../agents/sandbox-status';
import { AccountChoice } from './account-choice';
import { AccountList } from './account-list';
import { Servers, Skills } from './extension-lists';

function Page({ provider }: { provider: ProviderInfo }): ReactNode {
  const workspaces = useHost((host) => host.workspaces);
  const [round, setRound] = useState(0);
  const { value: probe } = useLoaded(`${round}`, () => call('provider.check', { provider: provider.id }));
  const [cwd, setCwd] = useState('');
  const [account, setAccount] = useState('');
  const target = { provider: provider.id, cwd: cwd || undefined, account: account || undefined };
  const projects = workspaces.flatMap(({ path, name, trusted }) =>
    trusted ? [[path, `The project ${name}`] as const] : [],
  );
  return (
    <>
      <p className="selectable">
        {probe
          ? [probe.path, probe.version && `version ${probe.version}`].filter(Boolean).join(', ')
          : 'Looking for it…'}
      </p>
      <Advice probe={probe} onCheck={() => setRound(round + 1)} />
      {probe?.path && (
        <>
          <AccountList provider={provider} />
          <section className="row">
            <Choice
              label="Skills and servers for"
              value={cwd}
              choices={[['', 'You, in every project'], ...projects]}
              onChange={setCwd}
            />
            <AccountChoice provider={provider.id} account={account} onChange={setAccount} />
          </section>
          <Skills key={`skills ${cwd} ${account}`} target={target} />
          <Servers key={`servers ${cwd} ${account}`} target={target} />
        </>
      )}
    </>
  );
}

export function ProvidersDialog(): ReactNode {
  const providers = agentProviders();
  const [id, setId] = useState(providers[0]?.id ?? '');
  const provider = findProvider(id);
  return (
    <Dialog title="Providers" className="wide">
      <div className="row">
        <Segments
          label="Provider"
          value={id}
          choices={providers.map((each) => [each.id, each.label])}
          onChange={setId}
        />
      </div>
      {provider && <Page key={id} provider={provider} />}
      <SandboxAdvice />
      <DialogButtons cancel="Close" />
    </Dialog>
  );
}
