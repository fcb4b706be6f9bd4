import * as contract from '../../../shared/contract/accounts/commands';
import * as extension from '../../../shared/contract/accounts/extension-commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Roster } from '../../agents/roster';
import type { Dispatcher } from '../../core/dispatcher';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Accounts } from './accounts';
import type { ProviderExtensions } from './extensions';
import { signIn } from './sign-in';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  workspaces: Workspaces;
  usage: Store['usage'];
  accounts: Accounts;
  extensions: ProviderExtensions;
  /** Whatever names an account, besides agents. An account that is in use cannot be removed. */
  otherUsers(): { name: string; provider?: string; account?: string }[];
  onAccountsChanged(): void;
}

export function registerAccountCommands(deps: Deps): void {
  const { commands, roster, workspaces, usage, accounts, extensions, otherUsers, onAccountsChanged } = deps;
  const onAgent = agentHandlers(commands, roster);

  commands.handle(contract.list, () => accounts.list());
  commands.handle(contract.add, async (input) => {
    const account = await accounts.add(input).finally(onAccountsChanged);
    const running = roster
      .all()
      .filter(
        ({ record }) =>
          record.launch && record.provider === account.provider && record.settings.account === account.name,
      );
    // An agent that cannot start again shows that as its own problem.
    await Promise.allSettled(running.map((agent) => agent.changes.newAccount()));
    return account;
  });
  commands.handle(contract.remove, ({ provider, name }) => {
    const users = [...roster.list(), ...otherUsers()]
      .filter((user) => user.account === name && (user.provider ?? provider) === provider)
      .map((user) => user.name);
    accounts.remove(provider, name, users);
  });
  commands.handle(contract.signIn, async (input) => (await signIn({ accounts, roster, workspaces }, input)).describe());
  commands.handle(contract.reportUsage, ({ by, since }) => usage.report(by, since));
  onAgent(contract.continueAtReset, (agent, { isOn }) =>
    agent.ledger.commit((record) => Object.assign(record, { continuesAtReset: isOn })),
  );

  commands.handle(extension.checkProvider, ({ provider, account }) =>
    accounts.check(roster.findProvider(provider), account),
  );
  commands.handle(extension.listSkills, (target) => extensions.skills(target));
  commands.handle(extension.installSkill, (input) => extensions.install(input));
  commands.handle(extension.removeSkill, async (input) => ({ keptAt: await extensions.removeSkill(input) }));
  commands.handle(extension.listServers, (target) => extensions.servers(target));
  commands.handle(extension.addServer, (input) => extensions.addServer(input));
  commands.handle(extension.removeServer, (input) => extensions.removeServer(input));
}
