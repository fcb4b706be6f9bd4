// node:test. Its TAP and JUnit reporters end with the same summary as its spec reporter.

import { countTests, indentOf, loadError, type Outcome, type Reader, testAt, withSummary } from './reader';
import type { TestCase, TestReport } from './report';

const RESULT = /^ *([✔✖﹣⚠▶]) (.+?)(?: \([\d.]+ms\)( # .*)?)?$/;
const FILE_NAME = /^(?:\S+|.*[./_-](?:test|spec))\.[cm]?[jt]sx?$/;

/** node:test reports a file that has no tests, exits early or fails to load as one test named after the file. */
const isFile = ({ name, suite, file }: TestCase): boolean => !suite && (file ? file === name : FILE_NAME.test(name));

export function nodeReport(summary: string, listed: TestCase[]): TestReport {
  const count = (word: string): number => Number(new RegExp(` ${word} (\\d+)`).exec(summary)?.[1] ?? 0);
  const tests = listed.flatMap((test) => {
    if (!isFile(test)) return test;
    return test.outcome === 'failed' ? loadError(test.name) : [];
  });
  const emptyFiles = listed.filter((test) => test.outcome === 'passed' && isFile(test)).length;
  const counts = {
    passed: Math.max(0, count('pass') - emptyFiles),
    // The summary leaves out a suite that fails on its own.
    failed: Math.max(count('fail') + count('cancelled'), countTests(tests).failed),
    skipped: count('skipped') + count('todo'),
  };
  return withSummary(counts, tests);
}

function listedTests(lines: string[]): TestCase[] {
  const tests: TestCase[] = [];
  const suites: { name: string; failedBefore: number }[] = [];
  let failed = 0;
  for (const line of lines) {
    const [, mark, name, directive] = RESULT.exec(line) ?? [];
    const depth = indentOf(line) / 2;
    if (!name || !Number.isInteger(depth) || depth > suites.length) continue;
    const hasDuration = directive || line.endsWith('ms)');
    if (mark === '▶' && !hasDuration) suites.splice(depth, Infinity, { name, failedBefore: failed });
    // A cancelled test may have no duration. Other lines without one were printed by a test.
    if (mark === '▶' || (!hasDuration && mark !== '✖')) continue;
    const outcome: Outcome = directive || mark === '﹣' ? 'skipped' : mark === '✔' ? 'passed' : 'failed';
    const [closed] = suites[depth]?.name === name ? suites.splice(depth) : [];
    // A suite is listed only when it failed and none of its tests did.
    if (closed && (outcome !== 'failed' || failed > closed.failedBefore)) continue;
    if (outcome === 'failed') failed++;
    tests.push(testAt([...suites.slice(0, depth).map((suite) => suite.name), name], outcome));
  }
  return tests;
}

export const nodeSpec: Reader = {
  marker: /^ℹ tests \d+$/,
  read({ lines, from, at }) {
    let end = at + 1;
    while (/^ℹ (?!tests )/.test(lines[end] ?? '')) end++;
    const summary = lines.slice(at, end).join();
    if (!lines[end] && lines[end + 1] === '✖ failing tests:') end += 2;
    // The details give each failed test's place, and are the proof that it is a test at all.
    const details = new Map<string, Partial<TestCase>[]>();
    const hasDetails = lines[end - 1] === '✖ failing tests:';
    for (; hasDetails && /^(?:$| {2}|test at |[✖⚠] )/.test(lines[end] ?? 'end'); end++) {
      const line = lines[end] ?? '';
      const place = /^test at (.+):(\d+):\d+$/.exec(lines[end - 1] ?? '');
      // The next run's own results have no place above them.
      if (!place && /^(?:[✖⚠] | {2}\d+ passing )/.test(line)) break;
      const name = place && line.startsWith('✖') && RESULT.exec(line)?.[2];
      if (!name) continue;
      if (!details.has(name)) details.set(name, []);
      details.get(name)?.push({ file: place[1], line: Number(place[2]) });
    }
    const tests = listedTests(lines.slice(from, at)).flatMap((test) => {
      if (test.outcome !== 'failed') return test;
      const place = details.get(test.name)?.shift();
      if (place) return { ...test, ...place };
      return details.size === 0 && / (?:fail|cancelled) [1-9]/.test(summary) ? test : [];
    });
    return { report: nodeReport(summary, tests), end };
  },
};
