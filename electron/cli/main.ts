#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { at, isRemote } from '../../shared/address';
import { errorData, MusterError } from '../../shared/errors';
import { addAccountCommands } from './account-commands';
import { addAgentCommands } from './agent-commands';
import { addExtensionCommands } from './extension-commands';
import { addHistoryCommands } from './history-commands';
import { addHostCommands } from './host-commands';
import { addMeshCommands } from './mesh-commands';
import { printError } from './output';
import { addTeamCommands } from './team-commands';
import { addUnattendedCommands } from './unattended-commands';
import { addWorkCommands } from './work-commands';

const EXIT = { done: 0, failed: 1, usage: 2, timedOut: 124 };

function applyHost(program: Command, command: Command): void {
  const { host } = program.opts<{ host?: string }>();
  if (host === undefined || command.name() === 'ps') return;
  const [name] = command.processedArgs as (string | undefined)[];
  const isOnAgent = command.parent === program && command.registeredArguments[0]?.name() === 'name' && name;
  if (!isOnAgent) throw new MusterError('usage', `\`muster ${command.name()}\` takes no --host.`);
  if (isRemote(name)) throw new MusterError('usage', `${name} names its host already.`);
  command.processedArgs[0] = at(name, host);
}

async function run(): Promise<number> {
  const program = new Command('muster')
    .description('Run many coding agents at once, and know the moment each one needs you.')
    .version(MUSTER_VERSION)
    .option('--json', 'print one JSON document and nothing else')
    .option('--host <host>', 'for `ps`, and for a command on one agent: that host of the mesh, as in NAME@HOST')
    .hook('preAction', applyHost)
    .helpCommand(true)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  addHostCommands(program);
  addAgentCommands(program);
  addWorkCommands(program);
  addTeamCommands(program);
  addHistoryCommands(program);
  addAccountCommands(program);
  addExtensionCommands(program);
  addUnattendedCommands(program);
  addMeshCommands(program);
  try {
    await program.parseAsync(process.argv, { from: 'node' });
    return EXIT.done;
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode === 0) return EXIT.done;
      const message = error.message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase());
      printError({ code: 'usage', message: message.replaceAll('\n', ' ') });
      return EXIT.usage;
    }
    const failure = errorData(error);
    printError(failure);
    if (failure.code === 'usage') return EXIT.usage;
    return failure.code === 'timeout' ? EXIT.timedOut : EXIT.failed;
  }
}

// The reader has gone, as `head` does.
process.stdout.on('error', () => process.exit(EXIT.done));
const status = await run();
process.stdout.write('', () => process.exit(status));
