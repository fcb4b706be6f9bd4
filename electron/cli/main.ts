#!/usr/bin/env node
import { type Command, CommanderError } from 'commander';
import type { ErrorData } from '../../shared/contract/error-data';
import { errorData } from '../../shared/contract/errors';
import { printError } from './output';
import { buildProgram, requireCommand } from './program';

const EXIT = { done: 0, failed: 1, usage: 2, timedOut: 124 };

/** The parser's error as a sentence, with a pointer to the help. */
function usageText({ code, message }: CommanderError, command = ''): string {
  const help = `\`${`muster help ${command}`.trim()}\``;
  // The parser has printed the help, because a subcommand is missing.
  if (code === 'commander.help') return 'A command is missing.';
  const text = message
    .replace(/^error: (?:command-argument )?(.)/, (_, first: string) => first.toUpperCase())
    .replaceAll('\n', ' ');
  return code.startsWith('commander.missing') ? `${text}; ${help} has examples.` : text;
}

/** The host says what would be lost. Each client adds how to confirm it. */
function withConfirmingFlag({ code, message }: ErrorData, command: Command): ErrorData {
  if (code !== 'needs-confirmation' || !command.options.some(({ long }) => long === '--yes')) return { code, message };
  return { code, message: `${message.replace(/\.$/, '')}; confirm with --yes to go ahead anyway.` };
}

async function run(): Promise<number> {
  const program = buildProgram(MUSTER_VERSION);
  let running = program;
  program.hook('preAction', (_, command) => {
    running = command;
  });
  try {
    requireCommand(program, process.argv.slice(2));
    await program.parseAsync(process.argv, { from: 'node' });
    // A command that has printed its result may still have to say no, as `check` does.
    return process.exitCode ? EXIT.failed : EXIT.done;
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode === 0) return EXIT.done;
      const command = program.commands.find((one) => process.argv.slice(2).includes(one.name()));
      printError({ code: 'usage', message: usageText(error, command?.name()) });
      return EXIT.usage;
    }
    const failure = errorData(error);
    printError(withConfirmingFlag(failure, running));
    if (failure.code === 'usage') return EXIT.usage;
    return failure.code === 'timeout' ? EXIT.timedOut : EXIT.failed;
  }
}

// The reader has closed the pipe, as `head` does.
process.stdout.on('error', () => process.exit(EXIT.done));
const status = await run();
process.stdout.write('', () => process.exit(status));
