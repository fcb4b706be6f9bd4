import {
  countOf,
  framedReader,
  indentOf,
  loadError,
  type Outcome,
  type Reader,
  testAt,
  withDetails,
  withSummary,
} from './reader';
import type { TestCase, TestReport } from './report';

/** A project's name comes between bars, or between spaces where it had a colour. */
const RESULT = /^( +)([✓×↓□❯]|FAIL ) (?:\|[^|]+\| | \S+ {2})?(\S.*)/;
const FILE = /^(.+?) \(\d+ tests?[ )]/;
const SUFFIX = / {1,2}\d+ms(?: \((?:retry|repeat) x\d+\))*(?: \d+ MB heap used)?(?: \[[^[]*\])?$/;
const OUTCOMES: Record<string, Outcome> = { '✓': 'passed', '×': 'failed', '↓': 'skipped', '□': 'skipped' };

function listedTests(lines: string[]): TestCase[] {
  const tests: TestCase[] = [];
  let file: string | undefined;
  let suites: string[] = [];
  for (const [at, line] of lines.entries()) {
    const [, indent = '', mark = '', text] = RESULT.exec(line) ?? [];
    if (!line.startsWith('   ')) [file, suites] = [undefined, []];
    if (!text) continue;
    const outcome = OUTCOMES[mark];
    const titles = text.replace(SUFFIX, '').split(' > ');
    if (indent.length === 1) {
      if (titles.length === 1) file = FILE.exec(text)?.[1];
      else if (outcome) tests.push(testAt(titles.slice(1), outcome, titles[0]));
      continue;
    }
    const depth = (indent.length - 3) / 2;
    // A slow test in a passing file is shown without its suites, so its full name is unknown.
    if (!file || depth > suites.length) continue;
    suites = suites.slice(0, depth);
    const isSuite = / \(\d+\)$/.test(text) && indentOf(lines[at + 1] ?? '') > indent.length;
    if (isSuite) suites.push(text.slice(0, text.lastIndexOf(' ')));
    else if (outcome) tests.push(testAt([...suites, ...titles], outcome, file));
  }
  return tests;
}

function read(lines: string[], summary: string): TestReport {
  const failed: Record<string, TestCase[]> = { Suites: [], Tests: [] };
  let section: TestCase[] | undefined;
  for (const line of lines) {
    section = failed[/^⎯+ Failed (Suites|Tests) \d/.exec(line)?.[1] ?? ''] ?? section;
    const text = section && line.startsWith(' FAIL ') && RESULT.exec(line)?.[3];
    if (!text) continue;
    const [file = '', ...titles] = text.split(' > ');
    section?.push(titles.length > 0 ? testAt(titles, 'failed', file) : loadError(file.split(' [ ')[0] ?? file));
  }
  // The summary leaves out files that failed to load and suites whose hooks failed.
  const suites = withDetails([], failed.Suites ?? []);
  const counts = {
    passed: countOf(summary, 'passed'),
    failed: countOf(summary, 'failed') + suites.length,
    skipped: countOf(summary, 'skipped|todo|expected fail'),
  };
  return withSummary(counts, withDetails(listedTests(lines), [...suites, ...(failed.Tests ?? [])]));
}

export const vitest: Reader = framedReader(
  /^ RUN {2}v\d/,
  /^ +Tests {2}(?:no tests|\d[\w |]* \(\d+\))$|^No test files found, exiting with code \d$/,
  read,
);
