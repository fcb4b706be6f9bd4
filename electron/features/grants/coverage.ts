// Whether patterns cover a whole command line, and which ones would.
import { MusterError } from '../../../shared/contract/errors';
import { MAX_PATTERNS_PER_ANSWER } from '../../../shared/contract/grants/constants';
import { excerpt } from '../../../shared/util/text';
import type { RequestReview } from '../../agents/hooks';
import { commandText, type SimpleCommand } from '../../platform/shell-syntax';
import { type Part, partsOf } from './parts';
import { matches, nearMiss, type Pattern, readPattern } from './pattern';
import { widen } from './proposal';
import type { Folders } from './reach';

function proposalFor(part: Part): Pattern | undefined {
  const hasGlob = ({ args }: SimpleCommand): boolean => args.some(({ isGlob }) => isGlob);
  // A glob of the command would be a wildcard in its pattern, and `sudo *` allows anything.
  return [widen(part), hasGlob(part) ? undefined : commandText(part)]
    .map((text) => readPattern(text ?? ''))
    .filter((pattern) => typeof pattern !== 'string')
    .find((pattern) => !hasGlob(pattern) && matches(pattern, part));
}

/** The patterns that cover it, or else those to propose for the parts that are left, or else why there are none. */
export function coverageOf(command: string, stored: Pattern[], folders: Folders): RequestReview {
  const parts = partsOf(command, folders);
  if (typeof parts === 'string') return { noPatternReason: parts };
  const used = new Set<string>();
  const proposed: Pattern[] = [];
  for (const part of parts) {
    const isMatch = (pattern: Pattern): boolean => matches(pattern, part);
    const found = stored.find(isMatch);
    if (found) used.add(found.text);
    if (found || proposed.some(isMatch)) continue;
    const proposal = proposalFor(part);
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
  const unused = given.find((pattern) => !parts.some((part) => matches(pattern, part)));
  const missed = parts.find((part) => ![...given, ...stored].some((pattern) => matches(pattern, part)));
  const refusal = (problem: string, patterns: Pattern[], among: Part[]): MusterError => {
    const hint = patterns.flatMap((pattern) => among.map((part) => nearMiss(pattern, part))).find(Boolean);
    return new MusterError('invalid', hint ? `${problem} ${hint}` : problem);
  };
  if (unused) throw refusal(`The pattern "${unused.text}" does not match "${excerpt(command)}".`, [unused], parts);
  if (missed) throw refusal(`No pattern matches the part "${excerpt(commandText(missed))}".`, given, [missed]);
}
