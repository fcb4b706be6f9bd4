import {
  countOf,
  framedReader,
  loadError,
  type Outcome,
  type Reader,
  testAt,
  withDetails,
  withSummary,
} from './reader';
import type { TestCase, TestReport } from './report';

const VERBOSE = /^([^ :]+::.+?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: |$)/;
const SHORT_SUMMARY = /^(PASSED|FAILED|ERROR|XFAIL|XPASS) ([^[]+?(?:\[.*?\])?)(?: - |$)/;
const COUNTS =
  /(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)\b[\w ,]*?) in [\d.]+s(?: \([\d:]+\))?/;

function testOf(id: string, word: string): TestCase {
  // Parameters may hold "::" too.
  const [path = ''] = id.split('[', 1);
  const [file = '', ...titles] = path.split('::');
  const name = titles.pop();
  if (!name) return loadError(file);
  const outcome: Outcome = word.includes('PASS') ? 'passed' : /^(?:FAILED|ERROR)/.test(word) ? 'failed' : 'skipped';
  return testAt([...titles, name + id.slice(path.length)], outcome, file);
}

function read(lines: string[], summary: string): TestReport {
  const listed: TestCase[] = [];
  const details: TestCase[] = [];
  // The sections between the list and the short summary hold what the tests printed.
  let section = 'test session starts';
  for (const line of lines) {
    section = /^=+ ([\w ]+) =+$/.exec(line)?.[1] ?? section;
    const verbose = section === 'test session starts' && VERBOSE.exec(line);
    if (verbose) listed.push(testOf(verbose[1] ?? '', verbose[2] ?? ''));
    const short = section === 'short test summary info' && SHORT_SUMMARY.exec(line);
    if (short) details.push(testOf(short[2] ?? '', short[1] ?? ''));
  }
  const counts = {
    passed: countOf(summary, 'passed|xpassed'),
    failed: countOf(summary, 'failed|errors?'),
    skipped: countOf(summary, 'skipped|deselected|xfailed'),
  };
  return withSummary(counts, withDetails(listed, details));
}

export const pytest: Reader = framedReader(/^=+ test session starts =+$/, new RegExp(`^=+ ${COUNTS.source} =+$`), read);

/** With -q, pytest prints no first line and no frame around its summary. */
export const quietPytest: Reader = {
  marker: new RegExp(`^${COUNTS.source}$`),
  read: ({ lines, from, at }) => ({ report: read(lines.slice(from, at), lines[at] ?? ''), end: at + 1 }),
};
