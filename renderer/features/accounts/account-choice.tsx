import type { ReactNode } from 'react';
import { DEFAULT_ACCOUNT } from '../../../shared/contract/accounts/constants';
import { describeAccount } from '../../../shared/format/account-wording';
import { call } from '../../shell/bridge';
import { agentProviders } from '../../shell/store';
import { Choice } from '../../ui/field';
import { useLoaded } from '../../ui/use-loaded';

interface Props {
  provider: string;
  /** Empty for the CLI's own login. */
  account: string;
  onChange(account: string): void;
}

/** Shown only if the provider has several accounts, or the chosen one has been removed. */
export function AccountChoice({ provider, account, onChange }: Props): ReactNode {
  const { value: all = [] } = useLoaded('', () => call('account.list', {}));
  const choices = all
    .filter((each) => each.provider === provider)
    .map((each) =>
      each.kind === DEFAULT_ACCOUNT ? (['', describeAccount(each)] as const) : ([each.name, each.name] as const),
    );
  const isGone = all.length > 0 && account !== '' && !choices.some(([name]) => name === account);
  return (
    (choices.length > 1 || isGone) && (
      <Choice
        label="Account"
        value={account}
        choices={isGone ? [...choices, [account, `${account} (removed)`]] : choices}
        onChange={onChange}
      />
    )
  );
}

export function ProviderChoice({
  provider,
  onChange,
}: {
  provider: string;
  onChange(provider: string): void;
}): ReactNode {
  return (
    <Choice
      label="Provider"
      value={provider}
      choices={agentProviders().map(({ id, label }) => [id, label])}
      onChange={onChange}
    />
  );
}
