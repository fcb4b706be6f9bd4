import * as contract from '../../../shared/contract/accounts/commands';
import * as extension from '../../../shared/contract/accounts/extension-commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { PreferenceStore } from '../../core/preferences';
import type { Keychain } from '../../platform/keychain';
import type { InstalledClis } from '../../providers/installed';
import type { Registry } from '../../providers/registry';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import { AccountStore } from './account-store';
import { Accounts } from './accounts';
import { AccountEnvironments } from './environments';
import { ProviderExtensions } from './extensions';
import { AccountKeys } from './keys';
import { registerPrices } from './prices';
import { Resets } from './resets';
import { signIn } from './sign-in';

interface Deps {
  home: string;
  keychain?: Keychain;
  store: Store;
  agents: Agents;
  launcher: Launcher;
  providers: Registry;
  installed: InstalledClis;
  workspaces: Workspaces;
  preferences: PreferenceStore;
  commands: Dispatcher;
  events: EventBus;
  lifetime: Lifetime;
}

interface AccountServices {
  accounts: Accounts;
  accountEnvironments: AccountEnvironments;
  /** The folders of the separate logins. */
  accountFolders(): string[];
  resets: Resets;
}

export function registerAccounts(deps: Deps): AccountServices {
  const { home, keychain, store, agents, launcher, providers, installed, workspaces, commands } = deps;
  const stored = new AccountStore(store);
  const keys = new AccountKeys(keychain, installed);
  const accounts = new Accounts({ home, stored, keys, providers });
  const accountEnvironments = new AccountEnvironments({ stored, keys, installed });

  accounts.addUserSource(() => agents.list());
  agents.addHooks({
    resolveCliAndAccount: (provider, account, source) => accountEnvironments.forLaunch(provider, account, source),
  });

  commands.handle(contract.list, () => accounts.list());
  commands.handle(contract.add, async (input) => {
    const account = await accounts.add(input);
    const running = agents
      .all()
      .filter(
        ({ record }) =>
          record.launch && record.provider === account.provider && record.settings.account === account.name,
      );
    // An agent that cannot start again shows that as its own problem.
    await Promise.allSettled(running.map((agent) => agent.relaunchFor('isNewAccount', true)));
    return account;
  });
  commands.handle(contract.remove, ({ provider, name }) => accounts.remove(provider, name));
  commands.handle(contract.signIn, async (input) =>
    (await signIn({ accountEnvironments, launcher, workspaces }, input)).describe(),
  );
  commands.handle(contract.reportUsage, ({ by, since }) => store.usage.report(by, since));
  registerPrices(deps);
  commands.handle(extension.checkProvider, ({ provider, account }) =>
    accountEnvironments.probe(providers.find(provider), account),
  );
  handleExtensions(commands, new ProviderExtensions({ home, accountEnvironments, installed, providers, workspaces }));

  const accountFolders = (): string[] => stored.all().flatMap(({ folder }) => folder ?? []);
  return { accounts, accountEnvironments, accountFolders, resets: registerResets(deps) };
}

function handleExtensions(commands: Dispatcher, extensions: ProviderExtensions): void {
  commands.handle(extension.listSkills, (target) => extensions.skills(target));
  commands.handle(extension.installSkill, (input) => extensions.install(input));
  commands.handle(extension.removeSkill, async (input) => ({ keptAt: await extensions.removeSkill(input) }));
  commands.handle(extension.listServers, (target) => extensions.servers(target));
  commands.handle(extension.addServer, (input) => extensions.addServer(input));
  commands.handle(extension.removeServer, (input) => extensions.removeServer(input));
}

function registerResets({ agents, preferences, commands, events, lifetime }: Deps): Resets {
  const resets = new Resets(agents, preferences);
  resets.holdWhile(() => !lifetime.isRecovered);
  agents.addHooks({
    describe: (agent) => ({ continuesAt: resets.continuesAt(agent) }),
    onChange(agent, { type }) {
      if (type === 'stop-requested' && resets.continuesAt(agent)) resets.setOn(agent, false);
    },
    // An alarm that is set for an agent which has stopped waiting rings without effect.
    onAnnounced(agent) {
      if (resets.continuesAt(agent)) resets.reschedule();
    },
  });
  // The preference applies to every agent that has no choice of its own.
  events.on(['preferences'], () => {
    for (const agent of agents.all()) if (agent.record.state.lastTurn?.failure?.retryAt !== undefined) agent.announce();
  });
  agentHandlers(commands, agents)(contract.continueAtReset, (agent, { isOn }) => resets.setOn(agent, isOn));
  lifetime.afterRecovery(() => resets.reschedule());
  lifetime.onClose(() => resets.dispose());
  return resets;
}
