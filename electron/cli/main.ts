#!/usr/bin/env node
import { CommanderError } from 'commander';
import { errorData } from '../../shared/errors';
import { printError } from './output';
import { buildProgram, requireCommand } from './program';

const EXIT = { done: 0, failed: 1, usage: 2, timedOut: 124 };

async function run(): Promise<number> {
  const program = buildProgram(MUSTER_VERSION);
  try {
    requireCommand(program, process.argv.slice(2));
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
