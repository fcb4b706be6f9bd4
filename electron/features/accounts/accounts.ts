import { join } from 'node:path';
import { ACCOUNT_LABELS, DEFAULT_ACCOUNT } from '../../../shared/contract/accounts/constants';
import type { Account } from '../../../shared/contract/accounts/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { Probe, ProviderInfo } from '../../../shared/contract/providers/schemas';
import { listed } from '../../../shared/util/text';
import type { Prepared } from '../../agents/lifecycle';
import type { EnvironmentSource } from '../../platform/folder-environment';
import type { Keychain } from '../../platform/keychain';
import { privateFolder } from '../../platform/paths';
import type { Environment } from '../../platform/spawn';
import type { InstalledClis } from '../../providers/installed';
import type { Provider } from '../../providers/provider';
import type { Registry } from '../../providers/registry';
import { accountKey, type Store } from '../../store/store';
import { usableFolder } from '../../workspaces/folder';
import { tryAccount } from './trial';

/** A shorter key is a placeholder such as "ollama", which another variable may hold by chance. */
const MIN_SECRET_CHARS = 16;

/** Its JSON is a stored format. */
type StoredAccount = Omit<Account, 'isInKeychain' | 'limits'> & { sealedKey?: string };
type Wanted = CommandParams<'account.add'>;

interface Surroundings {
  home: string;
  store: Store;
  registry: Registry;
  installed: InstalledClis;
  keychain: Keychain | undefined;
}

function mistakeIn(
  wanted: Wanted,
  hasKey: boolean,
  { label, accounts = [], takesModelSizes }: ProviderInfo,
): string | false {
  const { name, kind, folder, url, model, key, keyVariable, contextWindow, maxOutput } = wanted;
  return (
    (name === DEFAULT_ACCOUNT && `The name ${name} stands for the CLI's own login.`) ||
    (!accounts.includes(kind) && `${label} cannot use ${ACCOUNT_LABELS[kind].toLowerCase()} as an account.`) ||
    (kind === 'folder' &&
      Boolean(url ?? model ?? key ?? keyVariable) &&
      'A separate login takes no address, model or key.') ||
    (kind !== 'folder' && folder !== undefined && 'Only a separate login has a folder.') ||
    (kind === 'endpoint' && !(url && model) && 'An endpoint needs its address and a model.') ||
    (kind === 'key' && url !== undefined && 'With an address, the account is an endpoint.') ||
    (kind === 'key' && !hasKey && 'The account needs a key, or the name of the variable that has it.') ||
    (Number(maxOutput) > Number(contextWindow) && 'The output limit must fit in the context window.') ||
    (Boolean(key && keyVariable) && 'Give the key or its variable, and not both.') ||
    (Boolean(contextWindow ?? maxOutput) &&
      !(takesModelSizes && url) &&
      `This account of ${label} takes no context window or output limit.`)
  );
}

/** Each provider's accounts, and the environment that makes its CLI use one. */
export class Accounts {
  private readonly around: Surroundings;

  constructor(around: Surroundings) {
    this.around = around;
  }

  list(): Account[] {
    const stored = this.stored();
    return this.around.registry.all
      .flatMap(({ info, kind }): StoredAccount[] =>
        kind === 'shell'
          ? []
          : [
              { name: DEFAULT_ACCOUNT, provider: info.id, kind: DEFAULT_ACCOUNT },
              ...stored.filter(({ provider }) => provider === info.id),
            ],
      )
      .map((account) => this.describe(account));
  }

  async add(wanted: Wanted): Promise<Account> {
    const { store, registry, home } = this.around;
    const { key, replace, clearKey, ...account } = wanted;
    const { provider, name, kind, folder } = account;
    const before = this.stored().find((other) => other.provider === provider && other.name === name);
    if (before && !replace) throw new MusterError('name-taken', `${provider} has an account named ${name} already.`);
    if (before?.folder)
      throw new MusterError(
        'invalid',
        `${name} is a separate login, whose sessions are in its folder; add another instead.`,
      );
    const kept =
      key || account.keyVariable || clearKey || kind === 'folder'
        ? {}
        : { sealedKey: before?.sealedKey, keyVariable: before?.keyVariable };
    const mistake = mistakeIn(
      wanted,
      Boolean(key ?? account.keyVariable ?? kept.sealedKey ?? kept.keyVariable),
      registry.find(provider).info,
    );
    if (mistake) throw new MusterError('invalid', mistake);
    const stored: StoredAccount = { ...account, ...kept };
    if (key) stored.sealedKey = await this.keychain('A key can be stored only').encrypt(key);
    if (kind === 'folder')
      stored.folder = folder ? await usableFolder(folder) : privateFolder(join(home, 'accounts', provider, name));
    store.saveValue('accounts', accountKey(provider, name), stored);
    return this.describe(stored);
  }

  remove(provider: string, name: string, users: string[]): void {
    if (name === DEFAULT_ACCOUNT) throw new MusterError('invalid', "The CLI's own login cannot be removed.");
    this.find(provider, name);
    if (users.length > 0)
      throw new MusterError('in-use', `${name} is the account of ${listed(users)}; first hand over or remove those.`);
    for (const table of ['accounts', 'account_limits'] as const)
      this.around.store.removeValue(table, accountKey(provider, name));
  }

  /** The environment that finds an account's files. It has no key. */
  async filesEnv(provider: Provider, name: string | undefined): Promise<Environment> {
    const { env } = await this.around.installed.login();
    const account = this.find(provider.info.id, name);
    return account?.folder ? this.withAccount(provider, env, account, undefined) : env;
  }

  async equip(provider: Provider, name: string | undefined, place?: EnvironmentSource): Promise<Prepared> {
    const account = this.find(provider.info.id, name);
    const found = await this.around.installed.forLaunch(provider, place);
    if (!account) return found;
    const key = await this.keyOf(account);
    const env = this.withAccount(provider, found.env, account, key);
    // Whether the CLI's own login is signed in says nothing of this one.
    const probe = { ...found.probe, state: 'ready', advice: undefined } as const;
    return { ...found, env, account: this.describe(account), probe };
  }

  /** What the CLI says of itself when it has this account. A key or an endpoint is tried. */
  async check(provider: Provider, name: string | undefined): Promise<Probe> {
    const { installed } = this.around;
    const account = this.find(provider.info.id, name);
    installed.forget();
    if (!account) return installed.probeWithVersion(provider);
    const env = await this.filesEnv(provider, name);
    const probe = await installed.probeIn(provider, env);
    if (probe.state === 'missing' || probe.state === 'broken') return probe;
    const command = `muster account login ${account.provider} ${account.name}`;
    if (account.folder)
      return { ...probe, advice: probe.advice && { text: `The account ${name} is not signed in.`, command } };
    const api = provider.accounts?.api;
    return this.keyOf(account).then(
      async (key) => ({ ...probe, ...(api && (await tryAccount(api, account, key, env))) }),
      ({ message: text }: Error) => ({ ...probe, state: 'signed-out', advice: { text } }),
    );
  }

  private find(provider: string, name: string | undefined): StoredAccount | undefined {
    if (name === undefined || name === DEFAULT_ACCOUNT) return undefined;
    const all = this.stored().filter((account) => account.provider === provider);
    const account = all.find((candidate) => candidate.name === name);
    if (account) return account;
    const known = [DEFAULT_ACCOUNT, ...all.map((other) => other.name)].join(', ');
    throw new MusterError('not-found', `${provider} has no account named ${name}; it has ${known}.`);
  }

  private stored(): StoredAccount[] {
    return Object.values(this.around.store.values('accounts')) as StoredAccount[];
  }

  private describe({ sealedKey, ...account }: StoredAccount): Account {
    const limits = this.around.store.limits(accountKey(account.provider, account.name));
    return { ...account, ...(sealedKey && { isInKeychain: true }), limits };
  }

  private withAccount(
    provider: Provider,
    env: Environment,
    account: StoredAccount,
    key: string | undefined,
  ): Environment {
    // The agent's commands inherit its environment, so the key stays only where the provider puts it.
    const isKey = ([name, value]: [string, string]): boolean =>
      name === account.keyVariable || (value === key && value.length >= MIN_SECRET_CHARS);
    const keyless = Object.fromEntries(Object.entries(env).filter((pair) => !isKey(pair)));
    const all = Object.entries({ ...keyless, ...provider.accounts?.variables(account, key, env) });
    return Object.fromEntries(all.filter((pair): pair is [string, string] => pair[1] !== undefined));
  }

  private keychain(opening: string): Keychain {
    if (this.around.keychain) return this.around.keychain;
    throw new MusterError(
      'no-key',
      `${opening} while the app is open, since only that reaches the keychain; open it, or name a variable that has the key.`,
    );
  }

  private async keyOf({ name, sealedKey, keyVariable }: StoredAccount): Promise<string | undefined> {
    if (sealedKey) return this.keychain(`The key of the account ${name} can be read only`).decrypt(sealedKey);
    if (!keyVariable) return undefined;
    const { installed } = this.around;
    // It may have been put into the shell's start-up files since.
    if (!(await installed.login()).env[keyVariable]) installed.forget();
    const key = (await installed.login()).env[keyVariable];
    if (key) return key;
    throw new MusterError(
      'no-key',
      `The account ${name} takes its key from ${keyVariable}, which neither the host nor your login shell has set.`,
    );
  }
}
