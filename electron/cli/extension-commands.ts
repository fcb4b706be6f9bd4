import type { Command } from 'commander';
import type { ExtensionScope } from '../../shared/contract/accounts/constants';
import type { Target } from '../../shared/contract/accounts/extension-commands';
import type { McpServer, Skill } from '../../shared/contract/accounts/schemas';
import { excerpt } from '../../shared/util/text';
import { absolute } from './arguments';
import { call } from './connection';
import { table } from './format';
import { print } from './output';

interface Flags {
  account?: string;
  project?: string;
}

const withTarget = (command: Command, project: string): Command =>
  command.option('--account <account>', 'a separate login').option('--project <dir>', project, absolute);
const listing = (parent: Command): Command =>
  withTarget(parent.command('ls <provider>'), 'also those of this workspace');
const changing = (parent: Command, usage: string): Command =>
  withTarget(parent.command(usage), 'in this workspace, and not for the user');

const targetOf = (provider: string, { account, project }: Flags): Target => ({ provider, account, cwd: project });
const scoped = (provider: string, flags: Flags): Target & { scope: ExtensionScope } => ({
  ...targetOf(provider, flags),
  scope: flags.project ? 'project' : 'user',
});

const skillsText = (skills: Skill[]): string =>
  table(
    skills.map(({ name, scope, description = '', problem }) => [name, scope, problem ?? excerpt(description, 80)]),
  ) || 'No skills.';
const serversText = (servers: McpServer[]): string =>
  table(servers.map(({ name, scope, state }) => [name, scope, state])) || 'No MCP servers.';

export function addExtensionCommands(program: Command): void {
  const skill = program.command('skill').description("a provider's skills");
  listing(skill)
    .description('list them')
    .action(async (provider: string, flags: Flags) =>
      print(await call('skill.list', targetOf(provider, flags)), skillsText),
    );
  changing(skill, 'install <provider> <dir>')
    .description('copy in a folder that has a SKILL.md')
    .action(async (provider: string, dir: string, flags: Flags) =>
      print(
        await call('skill.install', { ...scoped(provider, flags), from: absolute(dir) }),
        ({ path }) => `Installed ${path}.`,
      ),
    );
  changing(skill, 'rm <provider> <name>')
    .description('remove one, and keep a copy')
    .action(async (provider: string, name: string, flags: Flags) =>
      print(
        await call('skill.remove', { ...scoped(provider, flags), name }),
        ({ keptAt }) => `Removed ${name}. A copy is in ${keptAt}.`,
      ),
    );

  const mcp = program.command('mcp').description("a provider's MCP servers");
  listing(mcp)
    .description('list them with their state')
    .action(async (provider: string, flags: Flags) =>
      print(await call('mcp.list', targetOf(provider, flags)), serversText),
    );
  changing(mcp, 'add <provider> <name> <server...>')
    .description('add one by its address, or after -- by its command')
    .action(async (provider: string, name: string, server: string[], flags: Flags) => {
      await call('mcp.add', { ...scoped(provider, flags), name, server });
      print({ name }, () => `Added ${name}.`);
    });
  changing(mcp, 'rm <provider> <name>')
    .description('remove one')
    .action(async (provider: string, name: string, flags: Flags) => {
      await call('mcp.remove', { ...scoped(provider, flags), name });
      print({ name }, () => `Removed ${name}.`);
    });
}
