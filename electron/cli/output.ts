import { stripControlChars } from '../../shared/util/text';
import { paintTable, styled } from './style';

/** Read before parsing, so that a usage error is printed as JSON too. Arguments after `--` belong to the agent. */
const ownArguments = process.argv.slice(2, process.argv.includes('--') ? process.argv.indexOf('--') : undefined);
export const wantsJson = ownArguments.includes('--json');

/** Prints a result. Control characters are stripped, so an agent's text cannot drive the terminal. A piped patch is left exact. */
export function print<Value>(
  value: Value,
  asText: (value: Value) => string,
  { isExactInPipe = false, paint = paintTable } = {},
): void {
  const shown = isExactInPipe && !process.stdout.isTTY ? String : stripControlChars;
  const text = wantsJson ? JSON.stringify(value) : paint(shown(asText(value)));
  if (text) process.stdout.write(`${text}\n`);
}

export function printError(error: { code: string; message: string }): void {
  if (wantsJson) process.stdout.write(`${JSON.stringify({ error })}\n`);
  process.stderr.write(`${styled('red', stripControlChars(error.message), process.stderr)}\n`);
}

/** Prints a note to stderr, so that a script reading the result does not get it. */
export function printAside(text: string): void {
  if (!wantsJson) process.stderr.write(`${stripControlChars(text)}\n`);
}
