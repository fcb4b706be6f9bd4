import type { Probe } from '../../../shared/contract/providers/schemas';
import type { ResolvedCli } from '../../agents/hooks';
import type { EnvironmentSource } from '../../platform/folder-environment';
import type { Environment } from '../../platform/spawn';
import type { InstalledClis } from '../../providers/installed';
import type { Provider } from '../../providers/provider';
import type { AccountStore, StoredAccount } from './account-store';
import type { AccountKeys } from './keys';

/** A shorter key is a placeholder such as "ollama", which another variable may hold by chance. */
const MIN_SECRET_CHARS = 16;

interface EnvironmentsDeps {
  stored: AccountStore;
  keys: AccountKeys;
  installed: InstalledClis;
}

function withAccount(provider: Provider, env: Environment, account: StoredAccount, key?: string): Environment {
  // The agent's commands inherit its environment, so the key stays only where the provider puts it.
  const isKey = ([name, value]: [string, string]): boolean =>
    name === account.keyVariable || (value === key && value.length >= MIN_SECRET_CHARS);
  const keyless = Object.fromEntries(Object.entries(env).filter((pair) => !isKey(pair)));
  const all = Object.entries({ ...keyless, ...provider.accounts?.variables(account, key, env) });
  return Object.fromEntries(all.filter((pair): pair is [string, string] => pair[1] !== undefined));
}

/** Builds the environment in which a provider's CLI uses an account. */
export class AccountEnvironments {
  private readonly deps: EnvironmentsDeps;

  constructor(deps: EnvironmentsDeps) {
    this.deps = deps;
  }

  /** The environment in which the CLI finds the account's files. It has no key. */
  async forFiles(provider: Provider, name: string | undefined): Promise<Environment> {
    const { env } = await this.deps.installed.login();
    const account = this.deps.stored.find(provider.info.id, name);
    return account?.folder ? withAccount(provider, env, account) : env;
  }

  async forLaunch(provider: Provider, name: string | undefined, source?: EnvironmentSource): Promise<ResolvedCli> {
    const { stored, keys, installed } = this.deps;
    const account = stored.find(provider.info.id, name);
    const cli = await installed.forLaunch(provider, source);
    if (!account) return cli;
    const env = withAccount(provider, cli.env, account, await keys.read(account));
    // The probe saw the CLI's own login, which says nothing about this account.
    const probe = { ...cli.probe, state: 'ready', advice: undefined } as const;
    return { ...cli, env, account: stored.describe(account), probe };
  }

  /** Probes the CLI with this account. A key or an endpoint is tested with a request. */
  async probe(provider: Provider, name: string | undefined): Promise<Probe> {
    const { stored, keys, installed } = this.deps;
    const account = stored.find(provider.info.id, name);
    installed.forget();
    if (!account) return installed.probeWithVersion(provider);
    const env = await this.forFiles(provider, name);
    const probe = await installed.probeIn(provider, env);
    if (probe.state === 'missing' || probe.state === 'broken') return probe;
    const command = `muster account login ${account.provider} ${account.name}`;
    if (account.folder)
      return { ...probe, advice: probe.advice && { text: `The account ${name} is not signed in.`, command } };
    const api = provider.accounts?.api;
    // It imports node:http, which would add 40 ms to each start of the host.
    const { checkCredentials } = await import('./credential-check');
    return keys.read(account).then(
      async (key) => ({ ...probe, ...(api && (await checkCredentials(api, account, key, env))) }),
      ({ message: text }: Error) => ({ ...probe, state: 'signed-out', advice: { text } }),
    );
  }
}
