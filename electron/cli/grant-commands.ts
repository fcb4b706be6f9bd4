import type { Command } from 'commander';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { CommandInput } from '../../shared/contract/command';
import { MusterError } from '../../shared/contract/errors';
import type { Grant } from '../../shared/contract/grants/commands';
import { excerpt } from '../../shared/util/text';
import { absolute } from './arguments';
import { call } from './connection';
import { table } from './format';
import { print, printAside } from './output';

interface Flags {
  cwd: string;
}

export const workspaceIdOf = async ({ cwd }: Flags): Promise<string> =>
  (await call('workspace.find', { path: absolute(cwd) })).id;

async function grantsIn(flags: Flags): Promise<Grant[]> {
  const id = await workspaceIdOf(flags);
  return (await call('grant.list', {})).filter(({ workspaceId }) => workspaceId === id);
}

const grantsText = (grants: Grant[]): string =>
  table(grants.map(({ command, isPattern }) => [isPattern ? 'pattern' : 'exact', command])) ||
  'No command is always allowed in this workspace.';

/** Answers as "Always allow here" does when its proposal is left as it is. */
export async function answerAsProposed(answer: CommandInput<'agent.answer'>): Promise<Agent> {
  const { requests } = await call('agent.get', { agent: answer.agent });
  const named = requests.filter(({ id }) => id === (answer.requestId ?? id));
  // With no request or several, the host refuses and says why.
  const request = named.length === 1 ? named[0] : undefined;
  const { id = answer.requestId, patterns, noPatternReason = '' } = request ?? {};
  const agent = await call('agent.answer', { ...answer, requestId: id, scope: 'always', patterns });
  printAside(`Always allowed here: ${patterns?.join(', ') ?? `only this exact command. ${noPatternReason}`}`.trim());
  return agent;
}

export function addGrantCommands(program: Command): void {
  const allowed = program.command('allowed').description('the commands that are always allowed in a workspace');
  const subcommand = (usage: string, description: string): Command =>
    allowed.command(usage).description(description).option('--cwd <dir>', 'a folder of the workspace', '.');

  subcommand('ls', 'list them').action(async (flags: Flags) => print(await grantsIn(flags), grantsText));

  subcommand('add <pattern>', 'allow the commands that match a pattern').action(async (pattern: string, flags: Flags) =>
    print(
      await call('grant.add', { workspaceId: await workspaceIdOf(flags), pattern }),
      ({ command }) => `Always allowed here: ${command}`,
    ),
  );

  subcommand('rm <pattern>', 'revoke a pattern or an exact command').action(async (text: string, flags: Flags) => {
    // A pattern is stored with one space between its words.
    const spaced = text.trim().replace(/\s+/g, ' ');
    const revoked = (await grantsIn(flags)).filter(
      ({ command, isPattern }) => command.trim() === text.trim() || (isPattern && command === spaced),
    );
    if (revoked.length === 0)
      throw new MusterError(
        'not-found',
        `This workspace has no "${excerpt(text)}"; \`muster allowed ls\` lists what it has.`,
      );
    for (const grant of revoked) await call('grant.revoke', grant);
    print(revoked, () => `Revoked ${text.trim()}`);
  });
}
