import {
  countOf,
  countTests,
  findAfter,
  indentOf,
  loadError,
  type Position,
  type Reader,
  type Run,
  testAt,
  withSummary,
} from './reader';
import type { TestCase } from './report';

const SUMMARY = /^ {2}\d+ passing \(\d+[a-z]+\)$/;
const RESULT = /^([✔✓√-]|\d+\)) (.+?)(?: \(\d+ms\))?$/;
const DETAILS_OR_SUMMARY = new RegExp(`^ {2}\\d+\\) |${SUMMARY.source}`);
const SOURCE_FILE = /(?:^|[ ('])(?!node:)([^ ('":]+\.[cm]?[jt]sx?)(?=$|[:'])/;
const MAX_DEPTH = 20;

/** Lists passed and pending tests. The details after the summary name the failed ones for every reporter. */
function listedTests(lines: string[]): TestCase[] {
  const tests: TestCase[] = [];
  let suites: string[] = [];
  for (const [at, line] of lines.entries()) {
    const depth = indentOf(line) / 2 - 1;
    if (!Number.isInteger(depth) || depth < 0 || depth > suites.length) continue;
    const [, mark, name] = RESULT.exec(line.trimStart()) ?? [];
    if (mark && name) {
      if (!mark.endsWith(')'))
        tests.push(testAt([...suites.slice(0, depth), name], mark === '-' ? 'skipped' : 'passed'));
      continue;
    }
    // An outer suite follows a blank line or an outer test, unlike the indented lines of an object that a test logs.
    const previous = lines[at - 1] ?? '';
    if (depth > 0 || !previous || RESULT.test(previous.slice(2)))
      suites = [...suites.slice(0, depth), line.trimStart()];
  }
  return tests;
}

function readSummary({ lines, from, at }: Position): Run {
  let last = at;
  while (/^ {2}\d+ (?:pending|failing)$/.test(lines[last + 1] ?? '')) last++;
  const summary = lines.slice(at, last + 1).join();
  const counts = {
    passed: countOf(summary, 'passing'),
    failed: countOf(summary, 'failing'),
    skipped: countOf(summary, 'pending'),
  };
  const tests = listedTests(lines.slice(from, at));
  for (let number = 1, next = last; number <= counts.failed; ) {
    next = findAfter(lines, next, DETAILS_OR_SUMMARY);
    const line = lines[next];
    if (!line || SUMMARY.test(line)) break;
    if (!line.startsWith(`  ${number}) `)) continue;
    // Each title has its own line, indented further than the one before. The error starts at five spaces.
    const titles = [line.slice(line.indexOf(')') + 2)];
    while (titles.length < MAX_DEPTH && indentOf(lines[next + 1] ?? '') === 5 + 2 * titles.length)
      titles.push(lines[++next]?.trimStart() ?? '');
    tests.push(testAt(titles.with(-1, titles.at(-1)?.replace(/:$/, '') ?? ''), 'failed'));
    last = next;
    number++;
  }
  return { report: withSummary(counts, tests), end: last + 1 };
}

/** Mocha stops at a file that fails to load, and only the error's text and stack name that file. */
function readLoadError({ lines, at }: Position): Run | undefined {
  const error = lines.slice(at, findAfter(lines, at, /^ Exception during run: |^ +at .*node_modules\/mocha\/|^[>}]/));
  const file = error
    .map((line) => SOURCE_FILE.exec(line)?.[1])
    .findLast((path) => path && !path.includes('node_modules'));
  return file ? { report: countTests([loadError(file)]), end: at + 1 } : undefined;
}

export const mocha: Reader = {
  marker: new RegExp(`${SUMMARY.source}|^ Exception during run: `),
  read: (position) =>
    SUMMARY.test(position.lines[position.at] ?? '') ? readSummary(position) : readLoadError(position),
};
