// A pattern is one simple command, in which `*` stands for any text in a word, and a last lone `*` for any further words.
import { MusterError } from '../../../shared/contract/errors';
import { MAX_PATTERN_CHARS } from '../../../shared/contract/grants/constants';
import { excerpt } from '../../../shared/util/text';
import { commandText, readShellLine, type ShellWord, type SimpleCommand } from '../../platform/shell-syntax';
import { type Folders, isRiskyOption } from './reach';

export interface Pattern extends SimpleCommand {
  text: string;
  /** It ended with a lone `*`, which is not among `args`. */
  takesMore: boolean;
}

/** Returns what is wrong with a text that is no pattern. */
export function readPattern(typed: string): Pattern | string {
  const text = typed.trim();
  if (text.length > MAX_PATTERN_CHARS) return `A pattern must be at most ${MAX_PATTERN_CHARS} characters.`;
  if (text.includes('\n')) return 'A pattern must be one line.';
  const line = readShellLine(text);
  if (line.obstacle !== undefined)
    return `The pattern "${excerpt(text)}" has ${line.obstacle}, which a pattern cannot.`;
  const [command, ...others] = line.commands;
  if (!command) return 'A pattern must name a program, as in "npm test *".';
  if (others.length > 0) return `"${excerpt(text)}" is several commands. Give one pattern for each.`;
  const takesMore = command.args.at(-1)?.text === '*';
  return { ...command, args: command.args.slice(0, takesMore ? -1 : undefined), takesMore, text: commandText(command) };
}

export function requirePattern(typed: string): Pattern {
  const pattern = readPattern(typed);
  if (typeof pattern === 'string') throw new MusterError('invalid', pattern);
  return pattern;
}

/** Quotes do not matter, except where they keep the shell from expanding a `~` or a glob. */
function isSameWord(a: ShellWord, b: ShellWord): boolean {
  const mayExpand = a.isGlob || b.isGlob || /(^|[=:])~/.test(a.value);
  return mayExpand ? a.text === b.text : a.value === b.value;
}

/** Whether the value is the pieces in order, with any text between them. */
function fits([first = '', ...others]: string[], value: string): boolean {
  const last = others.pop() ?? '';
  let at = first.length;
  for (const piece of others) {
    const found = value.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return value.startsWith(first) && value.endsWith(last) && at + last.length <= value.length;
}

/** Why a `*` cannot stand for this word. */
function wildcardRefusal(word: ShellWord, folders: Folders): string | undefined {
  if (isRiskyOption(word)) return 'an option that runs a program or writes a file';
  return folders.isOutOfReach(word) ? "a path outside the agent's folders or in .git" : undefined;
}

/** The words that the pattern's wildcards would stand for. Undefined if the command has another shape. */
function wildcardWords(
  pattern: Pattern,
  { variables, program, args }: SimpleCommand,
  folders: Folders,
): ShellWord[] | undefined {
  const hasSameVariables =
    variables.length === pattern.variables.length &&
    variables.every((word, index) => isSameWord(word, pattern.variables[index] ?? word));
  if (!hasSameVariables || !isSameWord(program, pattern.program)) return undefined;
  const words = args.slice(pattern.args.length);
  if (words.length > 0 && !pattern.takesMore) return undefined;
  for (const [index, wanted] of pattern.args.entries()) {
    const word = args[index];
    // A glob can become several words, which would move the ones after it.
    if (!word || (word.isGlob && index < pattern.args.length - 1)) return undefined;
    if (wanted.pieces.length === 1 ? !isSameWord(wanted, word) : !fits(wanted.pieces, word.value)) return undefined;
    if (wanted.pieces.length === 1) continue;
    // The user has named the folder in a word such as `/var/log/*`.
    const folder = wanted.pieces[0]?.replace(/[^/]*$/, '');
    if (!folder || !folders.staysIn(folder, word)) words.push(word);
  }
  return words;
}

export const matches = (pattern: Pattern, command: SimpleCommand, folders: Folders): boolean =>
  wildcardWords(pattern, command, folders)?.every((word) => !wildcardRefusal(word, folders)) ?? false;

/** For a pattern that looks as if it should match, why it does not. */
export function nearMiss(pattern: Pattern, command: SimpleCommand, folders: Folders): string | undefined {
  for (const word of wildcardWords(pattern, command, folders) ?? []) {
    const refusal = wildcardRefusal(word, folders);
    if (refusal) return `A * never stands for ${refusal}, so write out ${excerpt(word.text)}.`;
  }
  const isBare = command.variables.length > 0 && wildcardWords(pattern, { ...command, variables: [] }, folders);
  return isBare ? 'A pattern must have the same variables before its program.' : undefined;
}
