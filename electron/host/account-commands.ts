import { ProviderExtensions } from '../features/accounts/extensions';
import { briefOf, handOver } from '../features/accounts/hand-over';
import { signIn } from '../features/accounts/sign-in';
import type { Core, Handlers } from './commands';

export function accountHandlers(core: Core): Partial<Handlers> {
  const { accounts, roster, registry, store, work, history, schedules } = core;
  const extensions = new ProviderExtensions(core);
  return {
    'account.list': () => accounts.list(),
    'account.add': async (params) => {
      const account = await accounts.add(params).finally(() => history.mirrors.reconsider());
      const users = roster
        .all()
        .filter(
          ({ record }) =>
            record.launch && record.provider === account.provider && record.settings.account === account.name,
        );
      // An agent that cannot start again shows that as its own problem.
      await Promise.allSettled(users.map((agent) => agent.changes.newAccount()));
      return account;
    },
    'account.remove': ({ provider, name }) => {
      const users = [...roster.list(), ...schedules.list()].filter(
        (user) => user.account === name && (user.provider ?? provider) === provider,
      );
      accounts.remove(
        provider,
        name,
        users.map((user) => user.name),
      );
      return null;
    },
    'account.signIn': async (params) => (await signIn(core, params)).describe(),
    'usage.report': ({ by, since }) => store.usage.report(by, since),
    'agent.continueAtReset': ({ agent, isOn }) => {
      const found = roster.find(agent);
      found.ledger.commit((record) => Object.assign(record, { continuesAtReset: isOn }));
      return found.describe();
    },
    'agent.brief': async ({ agent }) => ({ text: await briefOf(work, roster.find(agent)) }),
    'agent.handOver': async (params) => {
      const agent = roster.find(params.agent);
      await handOver(work, agent, params, core.teams);
      return agent.describe();
    },

    'provider.check': ({ provider, account }) => accounts.check(registry.find(provider), account),
    'skill.list': (target) => extensions.skills(target),
    'skill.install': (params) => extensions.install(params),
    'skill.remove': async (params) => ({ keptAt: await extensions.removeSkill(params) }),
    'mcp.list': (target) => extensions.servers(target),
    'mcp.add': (params) => extensions.addServer(params).then(() => null),
    'mcp.remove': (params) => extensions.removeServer(params).then(() => null),
  };
}
