// Reads test results from a check's output and from the JUnit XML files that it wrote.
import { cargo, cargoBuild } from './cargo';
import { go } from './go';
import { jest } from './jest';
import { printedJunit, readJunit } from './junit';
import { mocha } from './mocha';
import { nodeSpec } from './node';
import { pytest, quietPytest } from './pytest';
import { CUT_LINE, type Reader } from './reader';
import type { TestReport } from './report';
import { tap } from './tap';
import { unittest } from './unittest';
import { vitest } from './vitest';

const MAX_LINE_CHARS = 500;
const READERS: Reader[] = [
  cargo,
  cargoBuild,
  go,
  jest,
  mocha,
  nodeSpec,
  printedJunit,
  pytest,
  quietPytest,
  tap,
  unittest,
  vitest,
];
const ANY_MARKER = new RegExp(READERS.map(({ marker }) => marker.source).join('|'));
/** What pnpm ("packages/a test: ") and turbo ("a:test: ") put before each line of a package's output. */
const PREFIX = /^[\w@./-]{1,100}[ :][a-z][\w:-]{0,50}:(?= |$)/;

const totalOf = ({ passed, failed, skipped }: TestReport): number => passed + failed + skipped;

function readRuns(fullLines: string[]): TestReport[] {
  const lines = fullLines.map((line) => line.slice(0, MAX_LINE_CHARS));
  const reports: TestReport[] = [];
  let from = 0;
  let previous: Reader | undefined;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    if (at < from || !ANY_MARKER.test(line)) continue;
    const reader = READERS.find(({ marker }) => marker.test(line));
    const run = reader?.read({ lines, fullLines, from, at });
    if (!run) continue;
    // XML that is printed next to a text report with the same counts describes the same run.
    const last = reports.at(-1);
    const isRepeat =
      (reader === printedJunit) !== (previous === printedJunit) &&
      !run.report.isPartial &&
      last?.passed === run.report.passed &&
      last.failed === run.report.failed;
    if (!isRepeat) reports.push(run.report);
    else if (reader === printedJunit && totalOf(run.report) >= totalOf(last)) reports.splice(-1, 1, run.report);
    [from, previous] = [run.end, reader];
  }
  return reports;
}

/** Packages run at the same time and their lines are mixed, so each prefix is read on its own. */
function readOutput(lines: string[]): TestReport[] {
  const prefixes = lines.map((line) => PREFIX.exec(line)?.[0]);
  const packages = new Map<string, string[]>();
  for (const [at, prefix] of prefixes.entries()) {
    if (!prefix) continue;
    if (!packages.has(prefix)) packages.set(prefix, []);
    packages.get(prefix)?.push(lines[at]?.slice(prefix.length + 1) ?? '');
  }
  const reports = [...packages].flatMap(([prefix, own]) => {
    const runs = readRuns(own);
    // Ordinary lines can look like a prefix, and stay with the rest of the output.
    if (runs.length === 0) packages.delete(prefix);
    return runs;
  });
  return [...readRuns(lines.filter((_, at) => !packages.has(prefixes[at] ?? ''))), ...reports];
}

function addUp(reports: TestReport[], mayLackRuns = false): TestReport | undefined {
  const sum: TestReport = { passed: 0, failed: 0, skipped: 0, tests: reports.flatMap(({ tests }) => tests) };
  for (const report of reports) {
    sum.passed += report.passed;
    sum.failed += report.failed;
    sum.skipped += report.skipped;
    if (report.isPartial || mayLackRuns) sum.isPartial = true;
  }
  // Zeros would say that there are no tests, when they were only not counted.
  return reports.length === 0 || (sum.isPartial && totalOf(sum) === 0) ? undefined : sum;
}

/** Gives undefined when no test runner is recognised. */
export function readReport(output: string, junitFiles: string[] = []): TestReport | undefined {
  // Every character that "." does not match ends a line, so that no pattern backtracks from one.
  const lines = output
    .replace(/\r+\n?|[\u2028\u2029]/g, '\n')
    .split('\n')
    .map((line) => line.trimEnd());
  const runs = readOutput(lines);
  const printed = addUp(runs, runs.length > 1 && lines.includes(CUT_LINE));
  const written = addUp([...new Set(junitFiles)].flatMap((xml) => readJunit(xml) ?? []));
  return printed && (!written || totalOf(printed) > totalOf(written)) ? printed : written;
}

/** Says from a file's first 1,000 characters whether it is JUnit XML. */
export const isJunit = (start: string): boolean =>
  /^\s*<testsuites?[\s>/]/.test(start.slice(0, 1000).replace(/<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>/gs, ''));
