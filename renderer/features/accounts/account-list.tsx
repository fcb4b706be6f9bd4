import { type ReactNode, useState } from 'react';
import { DEFAULT_ACCOUNT } from '../../../shared/contract/accounts/constants';
import type { Account } from '../../../shared/contract/accounts/schemas';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { describeAccount } from '../../../shared/format/account-wording';
import { call } from '../../shell/bridge';
import { closeDialog } from '../../shell/dialogs';
import { hasUnsent } from '../../shell/use-unsent';
import { Busy } from '../../ui/busy';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { RemoveButton } from '../../ui/remove-button';
import { useChange } from '../../ui/use-change';
import { useLoaded } from '../../ui/use-loaded';
import { showNewAgent } from '../agents/operations';
import { AccountForm, accountFormKey } from './account-form';

function AccountState({ account: { provider, name, kind }, round }: { account: Account; round: number }): ReactNode {
  const { value: probe, error } = useLoaded(`${round}`, () => call('provider.check', { provider, account: name }));
  if (!probe) return <span className="dim">{error ?? 'Checking…'}</span>;
  if (probe.state === 'ready') return <span className="ok">Ready</span>;
  if (kind === 'key' || kind === 'endpoint') return <span className="warn">{probe.advice?.text}</span>;
  return probe.state === 'signed-out' && <span className="warn">Not signed in</span>;
}

export function AccountList({ provider }: { provider: ProviderInfo }): ReactNode {
  const { round, error, isBusy, change } = useChange();
  const { value: all = [] } = useLoaded(`${round}`, () => call('account.list', {}));
  const [edited, setEdited] = useState<{ before?: Account } | undefined>(
    hasUnsent(accountFormKey(provider.id)) ? {} : undefined,
  );
  const signIn = async (name: string): Promise<void> => {
    await showNewAgent((id) => call('account.signIn', { provider: provider.id, name, id }));
    closeDialog('providers');
  };
  return (
    <section className="stack" aria-label="Accounts">
      <div className="row">
        <h3 className="grow">Accounts</h3>
        {provider.accounts && !edited && <Button run={() => setEdited({})}>Add an account</Button>}
      </div>
      <Busy isBusy={isBusy}>
        <ul className="stack">
          {all
            .filter((account) => account.provider === provider.id)
            .map((account) => {
              const { name, kind } = account;
              const isLogin = kind === DEFAULT_ACCOUNT || kind === 'folder';
              return (
                <li key={name} className="row" aria-label={`Account ${name}`}>
                  <div className="grow">
                    <span className="strong">{name}</span>{' '}
                    <span className="small">
                      <AccountState account={account} round={round} />
                    </span>
                    <p className="dim small selectable">{describeAccount(account)}</p>
                  </div>
                  {isLogin ? (
                    <Button run={() => change(() => signIn(name))}>Sign in</Button>
                  ) : (
                    <Button run={() => setEdited({ before: account })}>Change</Button>
                  )}
                  {kind !== DEFAULT_ACCOUNT && (
                    <RemoveButton run={() => change(() => call('account.remove', { provider: provider.id, name }))} />
                  )}
                </li>
              );
            })}
        </ul>
        {edited && (
          <AccountForm
            key={edited.before?.name}
            provider={provider}
            before={edited.before}
            onSave={(account, onSaved) =>
              change(() =>
                call('account.add', account)
                  .then(onSaved)
                  .then(() => setEdited(undefined)),
              )
            }
            onCancel={() => setEdited(undefined)}
          />
        )}
      </Busy>
      <ErrorText text={error} />
    </section>
  );
}
