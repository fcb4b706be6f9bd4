// Finds the lines of a failed job's output that say why it failed.
import { counted, excerpt } from '../../shared/util/text';

const MAX_LINE_CHARS = 300;
const MAX_LINES = 40;
const LINES_AFTER = 11;
const LAST_LINES = 15;

/** How test runners name a test that failed. */
const FAILED_TEST = [
  /^\s*not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(.+)/i, // TAP, as node:test prints it into a pipe
  /^\s*✖ (.+) \([\d.]+ms\)$/, // node:test
  /^\s*[✕×] (.+?)(?: \(?[\d.]+ ?m?s\)?)?$/, // Jest, Vitest
  /^\s*● (?!Console|Test suite failed)(.+)/, // Jest
  /^\s*FAIL +.+ > (.+)/, // Vitest
  /^FAILED (\S+::\S+)/, // pytest
  /^(?:FAIL|ERROR): (test\w*) \(/, // unittest
  /^\s*--- FAIL: (\S+)/, // go test
  /^test (\S+) \.\.\. FAILED/, // cargo test
  /^\s+\d+\) (.+?):?$/, // Mocha, RSpec
];
const ERROR = /\b(?:error|fatal|failed|failure|exception|panic|denied|refused|not found|no such)\b|[a-z]Error\b/i;
/** What a wrapper such as npm adds after the real failure, and lines such as "0 errors". */
const NOISE =
  /^(?:\[[A-Z]+\] (?:.* \[FAILED\]$|.*package\.json|\*)|npm (?:ERR!|error) (?:code|path|errno|command|A complete log)|make(?:\[\d+\])?: \*\*\*| ?ELIFECYCLE|error Command failed|error: failed to push some refs)|\b(?:0|no) (?:errors?|failed|failures?)\b/i;

export interface Failure {
  summary?: string;
  failingLines?: string;
}

function withWhatFollows(lines: string[], starts: number[]): string {
  const shown = new Set(
    starts.slice(0, MAX_LINES).flatMap((start) => Array.from({ length: LINES_AFTER + 1 }, (_, by) => start + by)),
  );
  return lines
    .filter((_, at) => shown.has(at))
    .slice(0, MAX_LINES)
    .join('\n');
}

/** A linter names the file once, and indents what it finds there. */
const headingOf = (lines: string[], at: number): number =>
  /^\s+\d+:\d+\s/.test(lines[at] ?? '')
    ? Math.max(
        0,
        lines.slice(0, at).findLastIndex((line) => /^\S/.test(line)),
      )
    : at;

/** Makes paths relative to the job's folder, so that they are right in the agent's folder too. */
export const withRelativePaths = (output: string, cwd: string): string =>
  output.replaceAll(`file://${cwd}/`, '').replaceAll(`${cwd}/`, '');

export function failureIn(output: string): Failure {
  const lines = output.split('\n').flatMap((line) => (line.trim() ? line.slice(0, MAX_LINE_CHARS).trimEnd() : []));
  // A runner that names a test twice gives the details the second time.
  const tests = new Map<string, { name: string; at: number }>();
  for (const [at, line] of lines.entries()) {
    const name = FAILED_TEST.values()
      .map((pattern) => pattern.exec(line)?.[1])
      .find(Boolean);
    // A suite is reported as failed along with its tests, and must not be counted.
    const isSuite = name && lines.slice(at + 1, at + 7).some((next) => /^\s+failureType: 'subtestsFailed'/.test(next));
    if (!name || isSuite) continue;
    const short = name.split(/ [>›] /).at(-1) ?? name;
    // Mocha heads the details with the test's number and the name of its suite.
    const key = /^\s+(\d+)\) /.exec(line)?.[1] ?? short;
    tests.set(key, { name: tests.get(key)?.name ?? short, at });
  }
  const [first] = tests.values();
  if (first) {
    const more = tests.size > 1 ? ` and ${tests.size - 1} more` : '';
    return {
      summary: `${counted(tests.size, 'test')} failed: "${excerpt(first.name, 100)}"${more}`,
      failingLines: withWhatFollows(
        lines,
        [...tests.values()].map(({ at }) => at),
      ),
    };
  }
  const errors = lines.flatMap((line, at) => (ERROR.test(line) && !NOISE.test(line) ? at : []));
  if (errors.length > 0)
    return {
      summary: excerpt(lines[errors[0] ?? 0] ?? ''),
      failingLines: withWhatFollows(
        lines,
        errors.map((at) => headingOf(lines, at)),
      ),
    };
  const last = lines.findLast((line) => /[\p{L}\p{N}]{2}/u.test(line) && !NOISE.test(line));
  return { summary: last && excerpt(last), failingLines: lines.slice(-LAST_LINES).join('\n') || undefined };
}
