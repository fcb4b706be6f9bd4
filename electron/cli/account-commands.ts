import { Argument, type Command, Option } from 'commander';
import { DEFAULT_ACCOUNT, GROUPINGS, type Grouping } from '../../shared/contract/accounts/constants';
import type { Account, UsageGroup } from '../../shared/contract/accounts/schemas';
import { describeAccount, describeWindow } from '../../shared/format/account-wording';
import { describeCost } from '../../shared/format/cost-wording';
import { shortCount } from '../../shared/format/wording';
import { absolute, count, pointInTime, readOptionalText, readText } from './arguments';
import { attach } from './attach';
import { call } from './connection';
import { agentText, table } from './format';
import { print, wantsJson } from './output';
import { addPriceCommands } from './price-commands';

interface AddFlags {
  folder?: string;
  url?: string;
  model?: string;
  contextWindow?: number;
  maxOutput?: number;
  keyStdin?: boolean;
  keyEnv?: string;
  replace?: boolean;
  clearKey?: boolean;
}

function accountsText(accounts: Account[]): string {
  const rows = accounts.map((account) => [
    account.provider,
    account.name,
    describeAccount(account),
    account.limits?.windows.map(describeWindow).join('; ') ?? '',
  ]);
  return table([['PROVIDER', 'NAME', 'IS', 'LIMITS'], ...rows]);
}

function usageText(by: Grouping, groups: UsageGroup[]): string {
  const rows = groups.map((group) => [
    group.name,
    `${group.turns}`,
    shortCount(group.inputTokens),
    shortCount(group.outputTokens),
    describeCost(group),
  ]);
  if (rows.length === 0) return 'Nothing was used.';
  const hasUnknown = groups.some(({ unknownCostTurns }) => unknownCostTurns > 0);
  const advice = hasUnknown ? '\n\n`muster price` lists the models that have no price.' : '';
  return table([[by.toUpperCase(), 'TURNS', 'TOKENS IN', 'TOKENS OUT', 'COST'], ...rows]) + advice;
}

function addAccountSubcommands(account: Command): void {
  account
    .command('ls', { isDefault: true })
    .description('list the accounts, with the limits that were last reported')
    .action(async () => print(await call('account.list', {}), accountsText));
  account
    .command('add <provider> <name>')
    .description('add a separate login, or with a key an API key, or with --url an endpoint')
    .option('--folder <dir>', "an existing config folder of the CLI's", absolute)
    .option('--url <url>', "the endpoint's base address")
    .option('--model <model>', "the endpoint's model")
    .option('--context-window <tokens>', "that model's context window", count)
    .option('--max-output <tokens>', "that model's output limit", count)
    .option('--key-stdin', 'read the key from standard input, and keep it in the keychain; the app must be open')
    .option('--key-env <variable>', 'take the key from this variable at each launch')
    .option('--replace', 'change the account of this name')
    .option('--clear-key', 'with --replace, do not keep its key or variable')
    .action(async (provider: string, name: string, { keyStdin, keyEnv, ...flags }: AddFlags) => {
      const kind = flags.url ? 'endpoint' : keyStdin || keyEnv ? 'key' : 'folder';
      const key = keyStdin ? await readText('-') : undefined;
      const added = await call('account.add', { ...flags, provider, name, kind, key, keyVariable: keyEnv });
      const next = kind === 'folder' ? ` Sign in with \`muster account login ${provider} ${added.name}\`.` : '';
      print(added, () => `Added ${added.name}: ${describeAccount(added)}.${next}`);
    });
  account
    .command('login <provider> [name]')
    .description("run the CLI's own login in a tab, and in this terminal")
    .action(async (provider: string, name = DEFAULT_ACCOUNT) => {
      const agent = await call('account.signIn', { provider, name });
      if (process.stdin.isTTY && !wantsJson) await attach(agent.name);
      else print(agent, () => `Continue in the tab ${agent.name}, or with \`muster attach ${agent.name}\`.`);
    });
  account
    .command('rm <provider> <name>')
    .description("remove an account and its key; a login's folder stays")
    .action(async (provider: string, name: string) => {
      await call('account.remove', { provider, name });
      print({ provider, name }, () => `Removed ${name}.`);
    });
}

export function addAccountCommands(program: Command): void {
  addAccountSubcommands(program.command('account').description("each provider's logins, keys and endpoints"));

  program
    .command('usage')
    .description('add up the tokens and cost of the turns in Muster')
    .addOption(new Option('--by <group>', 'what to group the totals by').choices(GROUPINGS).default('agent'))
    .option('--since <when>', 'a date, or an age such as 7d or 12h', pointInTime)
    .action(async (flags: { by: Grouping; since?: number }) =>
      print(await call('usage.report', flags), (groups) => usageText(flags.by, groups)),
    );

  addPriceCommands(program);

  program
    .command('at-reset <name>')
    .description('set whether an agent continues by itself when a usage limit resets')
    .addArgument(new Argument('<what>').choices(['continue', 'wait']))
    .action(async (agent: string, what: string) =>
      print(await call('agent.continueAtReset', { agent, isOn: what === 'continue' }), agentText),
    );

  program
    .command('brief <name>')
    .description('print the brief for an agent that takes over, from the transcript and the diff')
    .action(async (agent: string) =>
      print(await call('agent.brief', { agent }), ({ text }) => text, { isExactInPipe: true }),
    );

  program
    .command('hand-over <name>')
    .description("move an agent's work to another account or provider, in the same folder")
    .option('--provider <provider>', "the agent's provider")
    .option('--account <account>', 'one of `muster account`')
    .option('--model <model>', "one of its provider's models")
    .option('--brief <text>', 'use this instead of what `muster brief` prints; - reads it from standard input')
    .action(
      async (
        agent: string,
        { brief, ...flags }: { provider?: string; account?: string; model?: string; brief?: string },
      ) => print(await call('agent.handOver', { ...flags, agent, brief: await readOptionalText(brief) }), agentText),
    );
}
