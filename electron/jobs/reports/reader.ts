// What the readers of all test runners share.
import type { TestCase, TestReport } from './report';

export type Outcome = TestCase['outcome'];

export interface Position {
  /** Long lines are clipped, which bounds the work of every pattern. */
  lines: string[];
  fullLines: string[];
  /** The first line after the previous run. */
  from: number;
  /** The line that matched the reader's marker. */
  at: number;
}

export interface Run {
  report: TestReport;
  /** The first line after this run. */
  end: number;
}

export interface Reader {
  /** Matches a run's first line or its summary. It starts with ^ and has no flags, since all markers are joined. */
  marker: RegExp;
  read(position: Position): Run | undefined;
}

export const CUT_LINE = '… output was cut here';

export function countTests(tests: TestCase[]): TestReport {
  const report: TestReport = { passed: 0, failed: 0, skipped: 0, tests };
  for (const { outcome } of tests) report[outcome]++;
  return report;
}

/** A listed test whose outcome the summary counts as zero is only something that a test printed. */
export const withSummary = (counts: Record<Outcome, number>, tests: TestCase[]): TestReport => ({
  ...counts,
  tests: tests.filter(({ outcome }) => counts[outcome] > 0),
});

/** Adds up the numbers before some words, such as "skipped|todo" in "1 skipped, 2 todo". */
export const countOf = (summary: string, words: string): number =>
  summary.matchAll(new RegExp(`\\b(\\d+) (?:${words})\\b`, 'g')).reduce((sum, [, count]) => sum + Number(count), 0);

export const loadError = (file: string): TestCase => ({ name: file, file, outcome: 'failed', isLoadError: true });

/** Makes a test from its titles, outermost first. */
export const testAt = (titles: string[], outcome: Outcome, file?: string): TestCase => ({
  name: titles.at(-1) ?? '',
  suite: titles.slice(0, -1).join(' > ') || undefined,
  file,
  outcome,
});

/** Adds the tests from a runner's closing details that its list of tests did not name. */
export function withDetails(listed: TestCase[], details: TestCase[]): TestCase[] {
  const keyOf = ({ file, suite, name, outcome }: TestCase): string => `${file}\n${suite}\n${name}\n${outcome}`;
  const unlisted = new Map(details.map((test) => [keyOf(test), test]));
  const names = new Set(details.map(({ name }) => name));
  for (const test of listed) if (names.has(test.name)) unlisted.delete(keyOf(test));
  return [...listed, ...unlisted.values()];
}

/** Finds the next line that matches, or gives the number of lines. */
export function findAfter(lines: string[], at: number, pattern: RegExp): number {
  let next = at + 1;
  while (next < lines.length && !pattern.test(lines[next] ?? '')) next++;
  return next;
}

/** Reads a runner that prints a first line and a summary. Whatever its tests print between them is no other run. */
export function framedReader(
  start: RegExp,
  summary: RegExp,
  read: (lines: string[], summary: string, before: string[]) => TestReport,
): Reader {
  const marker = new RegExp(`${start.source}|${summary.source}`);
  return {
    marker,
    read({ lines, from, at }) {
      const hasStart = start.test(lines[at] ?? '');
      const last = hasStart ? findAfter(lines, at, marker) : at;
      const line = lines[last] ?? '';
      // A run that crashed has no summary.
      if (!summary.test(line)) return { report: { ...countTests([]), isPartial: true }, end: at + 1 };
      const first = hasStart ? at : from;
      return { report: read(lines.slice(first, last), line, lines.slice(from, first)), end: last + 1 };
    },
  };
}

export const indentOf = (line: string): number => line.length - line.trimStart().length;
