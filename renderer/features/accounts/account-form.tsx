import { type ReactNode, useState } from 'react';
import { ACCOUNT_LABELS, type AccountKind } from '../../../shared/contract/accounts/constants';
import type { Account } from '../../../shared/contract/accounts/schemas';
import type { CommandInput } from '../../../shared/contract/command';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { useUnsent } from '../../shell/use-unsent';
import { Button } from '../../ui/button';
import { Checkbox, Choice, CodeField } from '../../ui/field';

interface Props {
  provider: ProviderInfo;
  /** The account being edited. Absent for a new account. */
  before?: Account;
  /** Calls `onSaved` if it succeeds. */
  onSave(account: CommandInput<'account.add'>, onSaved: () => void): unknown;
  onCancel(): void;
}

const FIELDS = ['name', 'folder', 'url', 'model', 'contextWindow', 'maxOutput', 'keyVariable'] as const;
type FieldName = (typeof FIELDS)[number];

export const accountFormKey = (provider: string, name = ''): string => `account:${provider}:${name}`;

export function AccountForm({
  provider: { id, accounts = [], takesModelSizes },
  before,
  onSave,
  onCancel,
}: Props): ReactNode {
  const [{ kind, ...typed }, change, clear] = useUnsent(accountFormKey(id, before?.name), () => ({
    ...(Object.fromEntries(FIELDS.map((name) => [name, String(before?.[name] ?? '')])) as Record<FieldName, string>),
    kind: (before?.kind ?? accounts[0]) as AccountKind,
  }));
  const [key, setKey] = useState('');
  const [keepsKey, setKeepsKey] = useState(before?.isInKeychain === true);
  const field = (name: FieldName): { value: string; onChange(value: string): void } => ({
    value: typed[name],
    onChange: (value) => change({ [name]: value }),
  });
  const given = (name: FieldName): string | undefined => typed[name].trim() || undefined;
  const size = (name: FieldName): number | undefined => (given(name) ? Number(given(name)) : undefined);
  const save = (): unknown =>
    onSave(
      {
        provider: id,
        kind,
        name: given('name') ?? '',
        replace: before !== undefined,
        clearKey: !keepsKey,
        ...(kind === 'folder'
          ? { folder: given('folder') }
          : { key: key.trim() || undefined, keyVariable: given('keyVariable') }),
        ...(kind === 'endpoint' && {
          url: given('url'),
          model: given('model'),
          contextWindow: size('contextWindow'),
          maxOutput: size('maxOutput'),
        }),
      },
      clear,
    );
  const cancel = (): void => {
    clear();
    onCancel();
  };
  return (
    <fieldset className="card" aria-label={before ? `Change ${before.name}` : 'New account'}>
      {!before && (
        <div className="row">
          <CodeField label="Name" placeholder="work" {...field('name')} />
          <Choice
            label="Kind"
            value={kind}
            choices={accounts.map((each) => [each, ACCOUNT_LABELS[each]])}
            onChange={(each) => change({ kind: each as AccountKind })}
          />
        </div>
      )}
      {kind === 'folder' && (
        <CodeField label="Config folder" placeholder="Leave empty for a new one" {...field('folder')} />
      )}
      {kind === 'endpoint' && (
        <div className="row">
          <CodeField label="Address" placeholder="http://localhost:11434/v1" {...field('url')} />
          <CodeField label="Model" {...field('model')} />
        </div>
      )}
      {kind === 'endpoint' && takesModelSizes && (
        <div className="row">
          <CodeField label="Context window, in tokens" type="number" placeholder="128000" {...field('contextWindow')} />
          <CodeField label="Output limit, in tokens" type="number" placeholder="16000" {...field('maxOutput')} />
        </div>
      )}
      {kind !== 'folder' && (
        <div className="row">
          <CodeField
            label="Key, for the keychain"
            type="password"
            placeholder={keepsKey ? 'Leave empty to keep it' : ''}
            value={key}
            onChange={setKey}
          />
          <CodeField label="Or the variable that has it" placeholder="WORK_API_KEY" {...field('keyVariable')} />
        </div>
      )}
      {kind === 'endpoint' && before?.isInKeychain && (
        <Checkbox label="Keep the key in the keychain" isOn={keepsKey} onChange={setKeepsKey} />
      )}
      <div className="row buttons">
        <Button run={cancel}>Cancel</Button>
        <Button variant="button primary" run={save}>
          Save the account
        </Button>
      </div>
    </fieldset>
  );
}
