import { join } from 'node:path';
import { ACCOUNT_LABELS, DEFAULT_ACCOUNT } from '../../../shared/contract/accounts/constants';
import type { Account } from '../../../shared/contract/accounts/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { listed } from '../../../shared/util/text';
import { privateFolder } from '../../platform/paths';
import type { Registry } from '../../providers/registry';
import { usableFolder } from '../../workspaces/folder';
import type { AccountStore, StoredAccount } from './account-store';
import type { AccountKeys } from './keys';

type NewAccount = CommandParams<'account.add'>;

/** Lists things that may name an account, such as agents or schedules. One without a provider fits any. */
type UserSource = () => { name: string; provider?: string; account?: string }[];

interface AccountsDeps {
  home: string;
  stored: AccountStore;
  keys: AccountKeys;
  providers: Registry;
}

function validationError(
  wanted: NewAccount,
  hasKey: boolean,
  { label, accounts = [], takesModelSizes }: ProviderInfo,
): string | false {
  const { name, kind, folder, url, model, key, keyVariable, contextWindow, maxOutput } = wanted;
  return (
    (name === DEFAULT_ACCOUNT && `The name ${name} is reserved for the CLI's own login.`) ||
    (!accounts.includes(kind) && `${label} cannot use ${ACCOUNT_LABELS[kind].toLowerCase()} as an account.`) ||
    (kind === 'folder' &&
      Boolean(url ?? model ?? key ?? keyVariable) &&
      'A separate login takes no address, model or key.') ||
    (kind !== 'folder' && folder !== undefined && 'Only a separate login has a folder.') ||
    (kind === 'endpoint' && !(url && model) && 'An endpoint needs its address and a model.') ||
    (kind === 'key' && url !== undefined && 'An API key account takes no address; add an endpoint instead.') ||
    (kind === 'key' && !hasKey && 'The account needs a key, or the name of the variable that holds it.') ||
    (Number(maxOutput) > Number(contextWindow) && 'The output limit must fit in the context window.') ||
    (Boolean(key && keyVariable) && 'Give either the key or its variable, not both.') ||
    (Boolean(contextWindow ?? maxOutput) &&
      !(takesModelSizes && url) &&
      `This kind of ${label} account takes no context window or output limit.`)
  );
}

/** Lists, adds and removes each provider's accounts. */
export class Accounts {
  private readonly deps: AccountsDeps;
  private readonly userSources: UserSource[] = [];
  private readonly saveListeners: (() => void)[] = [];

  constructor(deps: AccountsDeps) {
    this.deps = deps;
  }

  /** An account that is in use cannot be removed. */
  addUserSource(source: UserSource): void {
    this.userSources.push(source);
  }

  /** Called when an account has been added or replaced. */
  onSaved(listener: () => void): void {
    this.saveListeners.push(listener);
  }

  list(): Account[] {
    const { stored, providers } = this.deps;
    const added = stored.all();
    return providers.all
      .filter(({ kind }) => kind !== 'shell')
      .flatMap(({ info }): Account[] => [
        { name: DEFAULT_ACCOUNT, provider: info.id, kind: DEFAULT_ACCOUNT },
        ...added.filter(({ provider }) => provider === info.id),
      ])
      .map((account) => stored.describe(account));
  }

  async add(wanted: NewAccount): Promise<Account> {
    const { stored, keys, providers, home } = this.deps;
    const { key, replace, clearKey, ...fields } = wanted;
    const { provider, name, kind, folder, keyVariable } = fields;
    const before = stored.get(provider, name);
    if (before && !replace) throw new MusterError('name-taken', `${provider} already has an account named ${name}.`);
    if (before?.folder)
      throw new MusterError(
        'invalid',
        `${name} is a separate login, whose sessions are in its folder; add another instead.`,
      );
    const keptKey =
      key || keyVariable || clearKey || kind === 'folder'
        ? {}
        : { sealedKey: before?.sealedKey, keyVariable: before?.keyVariable };
    const hasKey = Boolean(key ?? keyVariable ?? keptKey.sealedKey ?? keptKey.keyVariable);
    const error = validationError(wanted, hasKey, providers.find(provider).info);
    if (error) throw new MusterError('invalid', error);

    const account: StoredAccount = { ...fields, ...keptKey };
    if (key) account.sealedKey = await keys.encrypt(key);
    if (kind === 'folder')
      account.folder = folder ? await usableFolder(folder) : privateFolder(join(home, 'accounts', provider, name));
    stored.save(account);
    for (const listener of this.saveListeners) listener();
    return stored.describe(account);
  }

  remove(provider: string, name: string): void {
    const { stored } = this.deps;
    if (name === DEFAULT_ACCOUNT) throw new MusterError('invalid', "The CLI's own login cannot be removed.");
    stored.requireStored(provider, name);
    const users = this.userSources
      .flatMap((source) => source())
      .filter((user) => user.account === name && (user.provider ?? provider) === provider)
      .map((user) => user.name);
    if (users.length > 0)
      throw new MusterError(
        'in-use',
        `The account ${name} is used by ${listed(users)}; hand over or remove those first.`,
      );
    stored.delete(provider, name);
  }
}
