import { parse } from 'shell-quote';
import { MusterError } from '../contract/errors';

/** Splits a line into words as a shell would. No shell runs it, so operators and comments are refused. */
export function wordsOf(line: string): string[] {
  return parse(line, (name) => `$${name}`).map((word) => {
    if (typeof word === 'string') return word;
    if ('pattern' in word) return word.pattern;
    throw new MusterError('invalid', `No shell reads "${line}", so put ${'op' in word ? word.op : '#'} in quotes.`);
  });
}

export function commandWords(command: string): [program: string, ...args: string[]] {
  const [program, ...args] = wordsOf(command);
  if (!program) throw new MusterError('invalid', 'The command is empty.');
  return [program, ...args];
}
