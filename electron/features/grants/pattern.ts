// A pattern is one simple command, in which `*` stands for any text in a word, and a last lone `*` for any further words.
import { MusterError } from '../../../shared/contract/errors';
import { MAX_PATTERN_CHARS } from '../../../shared/contract/grants/constants';
import { excerpt } from '../../../shared/util/text';
import { commandText, readShellLine, type ShellWord, type SimpleCommand } from '../../platform/shell-syntax';
import type { Part } from './parts';
import { isRiskyOption } from './reach';
import { fits } from './wildcards';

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

/** A word of a command that a `*` would stand for, and the folder that the pattern names before that `*`. */
interface WildcardWord {
  word: ShellWord;
  named?: string;
}

/** Why a `*` cannot stand for this word. */
function wildcardRefusal({ word, named }: WildcardWord, { reach }: Part): string | undefined {
  return !named && isRiskyOption(word)
    ? 'an option that runs a program or writes a file'
    : reach.refusalOf(word, named);
}

/** Undefined if the command has another shape. */
function wildcardWords(pattern: Pattern, { variables, program, args, reach }: Part): WildcardWord[] | undefined {
  const hasSameVariables =
    variables.length === pattern.variables.length &&
    variables.every((word, index) => isSameWord(word, pattern.variables[index] ?? word));
  if (!hasSameVariables || !isSameWord(program, pattern.program)) return undefined;
  const words: WildcardWord[] = args.slice(pattern.args.length).map((word) => ({ word }));
  if (words.length > 0 && !pattern.takesMore) return undefined;
  for (const [index, wanted] of pattern.args.entries()) {
    const word = args[index];
    // A glob can become several words, which would move the ones after it.
    if (!word || (word.isGlob && index < pattern.args.length - 1)) return undefined;
    const isWritten = wanted.pieces.length === 1;
    if (isWritten ? !isSameWord(wanted, word) || reach.isDiverted(word) : !fits(wanted.pieces, word.value))
      return undefined;
    if (!isWritten) words.push({ word, named: wanted.pieces[0]?.replace(/[^/]*$/, '') });
  }
  return words;
}

export const matches = (pattern: Pattern, part: Part): boolean =>
  wildcardWords(pattern, part)?.every((word) => !wildcardRefusal(word, part)) ?? false;

/** For a pattern that looks as if it should match, why it does not. */
export function nearMiss(pattern: Pattern, part: Part): string | undefined {
  for (const each of wildcardWords(pattern, part) ?? []) {
    const refusal = wildcardRefusal(each, part);
    if (refusal) return `A * never stands for ${refusal}, so write out ${excerpt(each.word.text)}.`;
  }
  const isBare = part.variables.length > 0 && wildcardWords(pattern, { ...part, variables: [] });
  return isBare ? 'A pattern must have the same variables before its program.' : undefined;
}
