import { countOf, indentOf, loadError, type Outcome, type Reader, testAt, withDetails, withSummary } from './reader';
import type { TestCase } from './report';

/** A project's display name may come before the path. */
const FILE = /^ ?(PASS|FAIL) +(?:[\w@-]+(?:\/[\w-]+)? +)??(?:\.\/)?([^ ]*\.\w.*?)(?: \(\d[^()]*\))?$/;
const RESULT = /^(?:([✓√✕×])|○ skipped|✎ todo) (.+?)(?: \([\d.]+ m?s\))?$/;

function outcomeOf(mark: string | undefined): Outcome {
  if (!mark) return 'skipped';
  return '✓√'.includes(mark) ? 'passed' : 'failed';
}

export const jest: Reader = {
  marker: /^Tests: +(?:\d+ [a-z]+, )*\d+ total$|^No tests found, exiting with code \d$/,
  read({ lines, from, at }) {
    const listed: TestCase[] = [];
    const details: TestCase[] = [];
    let file: string | undefined;
    let hasFailed = false;
    /** The open suites, while the lines are a file's list of tests. */
    let suites: string[] | undefined;
    for (const line of lines.slice(from, at)) {
      const header = FILE.exec(line);
      if (header) {
        [file, hasFailed, suites] = [header[2], header[1] === 'FAIL', []];
      } else if (/^ {2}● \S/.test(line)) {
        suites = undefined;
        const title = line.slice(4);
        if (!file || !hasFailed || title === 'Console') continue;
        details.push(
          title === 'Test suite failed to run' ? loadError(file) : testAt(title.split(' › '), 'failed', file),
        );
      } else if (suites && line.startsWith('  ')) {
        suites = suites.slice(0, indentOf(line) / 2 - 1);
        const [, mark, name] = RESULT.exec(line.trimStart()) ?? [];
        if (name) listed.push(testAt([...suites, name], outcomeOf(mark), file));
        else suites.push(line.trimStart());
      } else suites = undefined;
    }
    const tests = withDetails(listed, details);
    const summary = lines[at] ?? '';
    const counts = {
      passed: countOf(summary, 'passed'),
      failed: countOf(summary, 'failed') + tests.filter((test) => test.isLoadError).length,
      skipped: countOf(summary, 'skipped|todo'),
    };
    return { report: withSummary(counts, tests), end: at + 1 };
  },
};
