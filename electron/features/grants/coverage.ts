// Whether patterns cover a whole command line, and which ones would.
import { MusterError } from '../../../shared/contract/errors';
import { MAX_PATTERNS_PER_ANSWER } from '../../../shared/contract/grants/constants';
import { excerpt } from '../../../shared/util/text';
import type { RequestReview } from '../../agents/hooks';
import { commandText, readShellLine, type SimpleCommand, wordsIn } from '../../platform/shell-syntax';
import { matches, nearMiss, type Pattern, readPattern } from './pattern';
import { widen } from './proposal';
import type { Folders } from './reach';

/** Each word is looked up on the disk, so a longer command is not matched at all. */
const MAX_COMMAND_CHARS = 20_000;
const MAX_WORDS = 500;

/** Returns the reason if no pattern can match the line. */
function partsOf(command: string, folders: Folders): SimpleCommand[] | string {
  const tooLong = 'It is too long.';
  if (command.length > MAX_COMMAND_CHARS) return tooLong;
  const line = readShellLine(command);
  if (line.obstacle !== undefined) return `It has ${line.obstacle}.`;
  const { commands } = line;
  if (commands.length === 0) return 'It runs no program.';
  if (commands.flatMap(wordsIn).length > MAX_WORDS) return tooLong;
  return commands.some((part) => folders.areLeftBy(part))
    ? "It may change to a folder outside the agent's own."
    : commands;
}

function proposalFor(part: SimpleCommand, folders: Folders): Pattern | undefined {
  const hasGlob = ({ args }: SimpleCommand): boolean => args.some(({ isGlob }) => isGlob);
  // A glob of the command would be a wildcard in its pattern, and `sudo *` allows anything.
  return [widen(part), hasGlob(part) ? undefined : commandText(part)]
    .map((text) => readPattern(text ?? ''))
    .filter((pattern) => typeof pattern !== 'string')
    .find((pattern) => !hasGlob(pattern) && matches(pattern, part, folders));
}

/** The patterns that cover it, or else those to propose for the parts that are left, or else why there are none. */
export function coverageOf(command: string, stored: Pattern[], folders: Folders): RequestReview {
  const parts = partsOf(command, folders);
  if (typeof parts === 'string') return { noPatternReason: parts };
  const used = new Set<string>();
  const proposed: Pattern[] = [];
  for (const part of parts) {
    const isMatch = (pattern: Pattern): boolean => matches(pattern, part, folders);
    const found = stored.find(isMatch);
    if (found) used.add(found.text);
    if (found || proposed.some(isMatch)) continue;
    const proposal = proposalFor(part, folders);
    if (!proposal) return { noPatternReason: `Muster has no safe pattern for "${excerpt(commandText(part))}".` };
    proposed.push(proposal);
  }
  if (proposed.length > MAX_PATTERNS_PER_ANSWER) return { noPatternReason: 'It has too many parts.' };
  return proposed.length > 0 ? { patterns: proposed.map(({ text }) => text) } : { allowedBy: [...used] };
}

export const noPatternError = (reason: string): MusterError =>
  new MusterError('invalid', `No pattern can allow this command. ${reason}`);

/** Throws unless each of `given` matches a part of the command, and no part is left that `stored` does not match. */
export function requireCoverage(command: string, given: Pattern[], stored: Pattern[], folders: Folders): void {
  const parts = partsOf(command, folders);
  if (typeof parts === 'string') throw noPatternError(parts);
  const unused = given.find((pattern) => !parts.some((part) => matches(pattern, part, folders)));
  const missed = parts.find((part) => ![...given, ...stored].some((pattern) => matches(pattern, part, folders)));
  const refusal = (problem: string, patterns: Pattern[], among: SimpleCommand[]): MusterError => {
    const hint = patterns.flatMap((pattern) => among.map((part) => nearMiss(pattern, part, folders))).find(Boolean);
    return new MusterError('invalid', hint ? `${problem} ${hint}` : problem);
  };
  if (unused) throw refusal(`The pattern "${unused.text}" does not match "${excerpt(command)}".`, [unused], parts);
  if (missed) throw refusal(`No pattern matches the part "${excerpt(commandText(missed))}".`, given, [missed]);
}
