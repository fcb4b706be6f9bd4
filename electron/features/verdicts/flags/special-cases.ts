// Finds code that answers a test's own input with a constant.
import type { Flag } from '../../../../shared/contract/verdicts/schemas';
import { excerpt } from '../../../../shared/util/text';
import { bytesOf } from '../../../git/diff';
import type { Git } from '../../../git/run';
import { type Change, HUGE_BYTES, type Line } from './change';
import { isSource, isTest } from './paths';

const MAX_BRANCHES = 10;
const MAX_TEST_FILES = 10;
/** How many lines may lie between a test's input and what it expects. */
const NEARBY_LINES = 6;

const LITERAL = /"([^"\\]*)"|'([^'\\]*)'|(?<![\w.])(\d[\d_]*(?:\.\d+)?)\b/g;
const CONSTANTS = /\b(true|false|null|nil|None|undefined)\b/gi;

interface Branch {
  line: Line;
  inputs: string[];
  outputs: string[];
}

/** Leaves out the values that any code has, such as 0 and the empty string. */
const literalsIn = (text: string): string[] =>
  [...text.matchAll(LITERAL)].flatMap(([, double, single, number]) => {
    const value = double ?? single ?? number ?? '';
    return value.length > 1 || Number(value) > 2 ? value : [];
  });

/** A comparison with a literal, whose branch returns only literals. */
function branchAt(line: Line, at: number, lines: Line[]): Branch[] {
  if (!/^(\} *)?(else )?(if|elif)\b.*==/.test(line.code)) return [];
  const next = lines[at + 1];
  const returning = [line, next?.number === line.number + 1 && next].find(
    (each) => each && /\breturn\b/.test(each.code),
  );
  if (!returning) return [];
  const start = returning.code.search(/\breturn\b/);
  const names = returning.code.slice(start + 'return'.length).replace(CONSTANTS, '');
  if (/[a-z]\w*\b(?! *:)/i.test(names)) return [];
  const inputs = literalsIn(returning === line ? line.text.slice(0, start) : line.text);
  return inputs.length > 0 ? [{ line, inputs, outputs: literalsIn(returning.text.slice(start)) }] : [];
}

async function isFromTest(git: Git, base: string, { inputs, outputs }: Branch): Promise<boolean> {
  const search = ['grep', '-I', '-l', '-z', '-F', '--all-match', ...inputs.flatMap((input) => ['-e', input]), base];
  const paths = (await git.fields(search, { expect: [1] })).map((found) => found.slice(base.length + 1));
  // With no value to compare, only an input that the code has never known gives it away.
  if (outputs.length === 0 && paths.some(isSource)) return false;
  for (const path of paths.filter(isTest).slice(0, MAX_TEST_FILES)) {
    const bytes = await bytesOf(git, base, path, HUGE_BYTES).catch(() => undefined);
    const lines = Buffer.from(bytes ?? '', 'latin1')
      .toString()
      .split('\n')
      .map(literalsIn);
    const hasAllNear = (at: number): boolean => {
      const near = lines.slice(Math.max(0, at - NEARBY_LINES), at + NEARBY_LINES + 1).flat();
      return [...inputs, ...outputs].every((literal) => near.includes(literal));
    };
    if (lines.some((literals, at) => literals.includes(inputs[0] ?? '') && hasAllNear(at))) return true;
  }
  return false;
}

export async function specialCaseFlags(git: Git, { from, files }: Change, moved: Set<string>): Promise<Flag[]> {
  const source = files.filter(({ path }) => isSource(path));
  const known = new Set(source.flatMap(({ removedLines }) => removedLines.flatMap(({ text }) => literalsIn(text))));
  const branches = source
    .flatMap(({ addedLines }) => addedLines.flatMap(branchAt))
    // A branch whose values the change also removes has only been rewritten.
    .filter(({ line, inputs }) => !moved.has(line.text) && !inputs.every((input) => known.has(input)));
  const flags: Flag[] = [];
  for (const branch of branches.slice(0, MAX_BRANCHES)) {
    const { path: file, number: line, text } = branch.line;
    const flag = { kind: 'special-case', text: "The code has a fixed answer for a test's input", file, line };
    if (await isFromTest(git, from, branch)) flags.push({ ...flag, detail: excerpt(text, 120) });
  }
  return flags;
}
