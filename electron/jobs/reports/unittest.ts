import { loadError, type Outcome, type Reader, testAt, withDetails, withSummary } from './reader';
import type { TestCase } from './report';

const TITLE = /^(FAIL: |ERROR: |UNEXPECTED SUCCESS: )?([\w.]+) \(([\w.]+)\)/;
const RESULT = /(?:^|\.\.\. )(?:(ok)$|skipped ['"]|expected failure$)/;

function testOf(name: string, path: string, outcome: Outcome): TestCase {
  if (path.startsWith('unittest.loader._FailedTest')) return loadError(name);
  // Since Python 3.11 the path ends with the test's name.
  return testAt([path.endsWith(`.${name}`) ? path.slice(0, -name.length - 1) : path, name], outcome);
}

export const unittest: Reader = {
  marker: /^Ran \d+ tests? in [\d.]+s$/,
  read({ lines, from, at }) {
    const listed: TestCase[] = [];
    const details: TestCase[] = [];
    // A docstring, or what a test prints, moves its result to a later line.
    let running: [name: string, path: string] | undefined;
    for (let next = from; next < at; next++) {
      const line = lines[next] ?? '';
      const [, failure, name, path] = TITLE.exec(line) ?? [];
      if (name && path && !failure) running = [name, path];
      if (name && path && failure && lines[next - 1]?.startsWith('=====')) details.push(testOf(name, path, 'failed'));
      const result = running && details.length === 0 && RESULT.exec(line);
      if (!running || !result) continue;
      listed.push(testOf(...running, result[1] ? 'passed' : 'skipped'));
      running = undefined;
    }
    const verdict = lines[at + 2] ?? '';
    const count = (word: string): number => Number(new RegExp(`(?:\\(|, )${word}=(\\d+)`).exec(verdict)?.[1] ?? 0);
    const failures = withDetails([], details);
    // The verdict counts each failed subtest, and also failed fixtures, which are not among the tests that ran.
    const repeats = details.length - failures.length;
    const fixtures = failures.filter(({ name }) => /^(?:setUp|tearDown)(?:Class|Module)$/.test(name)).length;
    const failed = Math.max(0, count('failures') + count('errors') + count('unexpected successes') - repeats);
    const skipped = count('skipped') + count('expected failures');
    const passed = Math.max(0, Number(lines[at]?.split(' ')[1]) + fixtures - failed - skipped);
    return { report: withSummary({ passed, failed, skipped }, [...listed, ...failures]), end: at + 1 };
  },
};
