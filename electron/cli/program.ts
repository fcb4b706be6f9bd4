import { existsSync } from 'node:fs';
import { Command } from 'commander';
import { at, isRemote } from '../../shared/contract/address';
import { MusterError } from '../../shared/contract/errors';
import { didYouMean } from '../../shared/util/suggestion';
import { addAccountCommands } from './account-commands';
import { addAgentCommands } from './agent-commands';
import { addCapacityCommands } from './capacity-commands';
import { addCompletion } from './completion';
import { addExamples } from './examples';
import { addExtensionCommands } from './extension-commands';
import { addGrantCommands } from './grant-commands';
import { addHistoryCommands } from './history-commands';
import { addHostCommands } from './host-commands';
import { addMeshCommands } from './mesh-commands';
import { addSandboxCommands } from './sandbox-commands';
import { styled } from './style';
import { addTeamCommands } from './team-commands';
import { addUnattendedCommands } from './unattended-commands';
import { addVerdictCommands } from './verdict-commands';
import { addWorkCommands } from './work-commands';

const GROUPS = {
  Agents: [addAgentCommands, addGrantCommands, addSandboxCommands],
  'Worktrees and changes': [addVerdictCommands, addWorkCommands],
  Teams: [addTeamCommands],
  'History, accounts and runs': [addHistoryCommands, addAccountCommands, addExtensionCommands, addUnattendedCommands],
  'Other machines': [addMeshCommands],
  'This host': [addHostCommands, addCapacityCommands, addCompletion],
};

function applyHost(program: Command, command: Command): void {
  const { host } = program.opts<{ host?: string }>();
  if (host === undefined || command.name() === 'ps') return;
  const [name] = command.processedArgs as (string | undefined)[];
  const isOnAgent = command.parent === program && command.registeredArguments[0]?.name() === 'name' && name;
  const top = command.parent === program ? command : (command.parent ?? command);
  if (!isOnAgent || top.name() === 'race') throw new MusterError('usage', `\`muster ${top.name()}\` takes no --host.`);
  if (isRemote(name)) throw new MusterError('usage', `${name} names its host already.`);
  command.processedArgs[0] = at(name, host);
}

export function buildProgram(version: string): Command {
  const program = new Command('muster')
    .description('Run many coding agents at once, and know the moment each one needs you.')
    .version(version)
    .option('--json', 'print one JSON document and nothing else')
    .option('--host <host>', 'for `ps`, and for a command on one agent: that host of the mesh, as in NAME@HOST')
    .hook('preAction', applyHost)
    .configureHelp({ showGlobalOptions: true, styleTitle: (title) => styled('bold', title) })
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  for (const [title, parts] of Object.entries(GROUPS)) for (const add of parts) add(program.commandsGroup(`${title}:`));
  addExamples(program.helpCommand('help [command]', "show a command's flags and examples"));
  return program;
}

/** Reports a mistyped command. The parser would take it for a folder or a default command's argument, and blame the next word. */
export function requireCommand(program: Command, args: string[]): void {
  const words = args.filter((arg) => arg !== '--json');
  const [word = '', second = ''] = words[0] === 'help' ? words.slice(1) : words;
  const namesIn = (parent: Command): string[] => [...parent.commands.map((command) => command.name()), 'help'];
  const isUnknown = (typed: string, parent: Command): boolean =>
    /^\w[\w-]*$/.test(typed) && !namesIn(parent).includes(typed) && !existsSync(typed);
  const group = program.commands.find((command) => command.name() === word && command.commands.length > 1);
  const meant = group && isUnknown(second, group) && didYouMean(second, namesIn(group), '');
  if (meant) throw new MusterError('usage', `There is no command named ${word} ${second}${meant}`);
  if (!isUnknown(word, program)) return;
  const ending = /^(ls|list)$/.test(word)
    ? '; `muster ps` lists the agents.'
    : didYouMean(word, namesIn(program), '; `muster --help` lists the commands.');
  throw new MusterError('usage', `There is no command or folder named ${word}${ending}`);
}
