// The files in reports/ are the real output of each runner.
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isJunit, readReport } from '../../electron/jobs/reports/read-report.ts';

const FOLDER = new URL('reports/', import.meta.url);
const sample = (name) => readFileSync(new URL(name, FOLDER), 'utf8');
const countsOf = (report) => report && [report.passed, report.failed, report.skipped];
const titleOf = ({ suite, name, isLoadError }) => (isLoadError ? `load ${name}` : suite ? `${suite} | ${name}` : name);
const titlesOf = (report, outcome) =>
  report.tests
    .filter((each) => each.outcome === outcome)
    .map(titleOf)
    .sort();

const JS_FAILED = ['cart > tax | rounds', 'fails', 'load broken.test.js'];
const JS_PASSED = ['cart | adds', 'cart | after', 'top'];
const JS_ALL_PASSED = ['cart | adds', 'cart | after', 'other', 'top'];
const MOCHA_FAILED = ['cart > tax | rounds', 'db | "before all" hook for "x"', 'fails'];
const NODE_FAILED = ['cart > tax | rounds', 'load test/broken.test.js', 'parent | bad child', 'slow'];
const NODE_PASSED = ['cart | adds', 'parent | child', 'top # one'];
/** Only node:test's TAP reporter tells an empty suite from a test. */
const NODE_PASSED_AND_EMPTY = [...NODE_PASSED, 'empty'].sort();
const PYTEST_FAILED = ['TestCart | test_adds[a - b]', 'test_db'];
const PYTEST_PASSED = ['TestCart | test_adds[c::d]', 'test_lucky', 'test_top'];
const UNITTEST_FAILED = ['load test_broken', ...['db', 'rounds', 'sub'].map((name) => `test_a.Cart | test_${name}`)];
const GO_FAILED = ['TestTax | rounds', 'load shop/c'];

/** The files, the counts of passed, failed and skipped tests, the failed names, and the passed names. */
const RUNS = [
  ['bats.txt', [1, 1, 1], ['rounds'], ['adds']],
  ['tape.txt', [2, 1, 2], ['rounds'], ['adds', 'should be strictly equal']],
  ['node20-tap.txt node24-tap.txt', [3, 5, 4], NODE_FAILED, NODE_PASSED],
  ['node20-spec.txt node24-spec.txt node20-junit.txt node24-junit.txt', [3, 5, 4], NODE_FAILED, NODE_PASSED_AND_EMPTY],
  ['node24-empty.txt jest-none.txt vitest5-none.txt pytest9-none.txt', [0, 0, 0], [], []],
  ['jest.txt', [4, 3, 2], JS_FAILED, []],
  ['jest-one.txt', [3, 2, 2], JS_FAILED.slice(0, 2), JS_PASSED],
  ['vitest3.txt vitest5.txt vitest5-project.txt', [4, 3, 2], JS_FAILED, JS_PASSED],
  ['jest-verbose.txt vitest3-verbose.txt vitest5-verbose.txt vitest5.xml', [4, 3, 2], JS_FAILED, JS_ALL_PASSED],
  ['vitest5-tap.txt', [4, 3, 2], ['broken.test.js', ...JS_FAILED.slice(0, 2)], JS_ALL_PASSED],
  ['vitest5-hook.txt', [3, 1, 3], ['db'], ['cart | slow', 'ok | y (2)']],
  ['vitest5-load.txt mocha-load.txt', [0, 1, 0], ['load broken.test.js'], []],
  ['mocha.txt', [3, 3, 2], MOCHA_FAILED, JS_PASSED],
  ['mocha-dot.txt', [3, 3, 2], MOCHA_FAILED, []],
  [
    'mocha-tap.txt',
    [3, 3, 2],
    ['cart tax rounds', 'db "before all" hook for "x"', 'fails'],
    ['cart adds', 'cart after', 'top'],
  ],
  ['pytest7.txt pytest7-q.txt pytest9.txt pytest9-q.txt', [3, 2, 3], PYTEST_FAILED, []],
  ['pytest7-v.txt pytest9-v.txt', [3, 2, 3], PYTEST_FAILED, PYTEST_PASSED],
  ['pytest9.xml', [3, 2, 2], PYTEST_FAILED, PYTEST_PASSED],
  ['pytest9-load.txt pytest9-load.xml', [0, 1, 0], ['load tests/test_broken.py'], []],
  ['unittest.txt', [2, 4, 2], UNITTEST_FAILED, []],
  ['unittest-v.txt', [2, 4, 2], UNITTEST_FAILED, ['test_a.Cart | test_adds', 'test_a.Cart | test_doc']],
  ['go.txt', [0, 2, 0], GO_FAILED, []],
  ['go-v.txt', [3, 2, 1], GO_FAILED, ['TestAdds', 'TestAdds', 'TestTax | low_rate']],
  ['cargo.txt', [4, 1, 1], ['tests | rounds'], ['add', 'adds', 'tests | adds', 'tests | panics']],
  ['cargo-q.txt', [2, 1, 1], ['tests | rounds'], []],
  ['cargo-filter.txt', [2, 0, 3], [], ['adds', 'tests | adds']],
  ['cargo-load.txt', [0, 1, 0], ['load cart'], []],
  [
    'pnpm.txt turbo.txt',
    [6, 5, 4],
    [...MOCHA_FAILED, ...JS_FAILED.slice(0, 2)].sort(),
    [...JS_PASSED, ...JS_PASSED].sort(),
  ],
].flatMap(([files, counts, failed, passed]) => files.split(' ').map((file) => ({ file, counts, failed, passed })));

test.for(RUNS)('$file is read, also with CRLF', ({ file, counts, failed, passed }) => {
  const report = readReport(sample(file));
  expect([countsOf(report), titlesOf(report, 'failed'), titlesOf(report, 'passed')]).toEqual([counts, failed, passed]);
  expect(report.isPartial).toBe(file === 'go.txt' || undefined);
  expect(readReport(sample(file).replaceAll('\n', '\r\n'))).toEqual(report);
});

test('any two runs add up, one after the other or with prefixes', () => {
  const runs = RUNS.filter(({ file }) => !/pnpm|turbo/.test(file)).map((run) => ({ ...run, text: sample(run.file) }));
  const prefixed = (prefix, text) => text.replace(/^/gm, prefix);
  const wrong = [];
  for (const a of runs)
    for (const b of runs) {
      const expected = [a.counts.map((count, at) => count + b.counts[at]), [...a.failed, ...b.failed].sort()];
      const outputs = [`${prefixed('packages/a test: ', a.text)}\n${prefixed('@shop/b:test:unit: ', b.text)}`];
      // XML next to a text report with the same counts is taken for the same run.
      const isXml = ({ text }) => isJunit(text);
      if (isXml(a) === isXml(b) || `${a.counts.slice(0, 2)}` !== `${b.counts.slice(0, 2)}`)
        outputs.push(`${a.text.trimEnd()}\n${b.text}`);
      for (const report of outputs.map((output) => readReport(output)))
        if (`${[countsOf(report), titlesOf(report, 'failed')]}` !== `${expected}`) wrong.push(`${a.file} ${b.file}`);
    }
  expect(wrong).toEqual([]);
});

test.for([
  ['node24-spec.txt', { name: 'rounds', suite: 'cart > tax', file: 'test/a.test.js', line: 3, outcome: 'failed' }],
  ['jest-verbose.txt', { name: 'some day', suite: 'cart > tax', file: 'a.test.js', outcome: 'skipped' }],
  ['pytest9.xml', { name: 'test_adds[a - b]', suite: 'TestCart', file: 'tests/test_a.py', outcome: 'failed' }],
  ['cargo.txt', { name: 'add', file: 'src/lib.rs', line: 1, outcome: 'passed' }],
  ['go.txt', { name: 'shop/c', file: 'shop/c', outcome: 'failed', isLoadError: true }],
])('%s gives the place of a test', ([file, expected]) => {
  expect(readReport(sample(file)).tests).toContainEqual(expected);
});

test('output without counts gives no report', () => {
  for (const output of ['', 'ok 1 - built\n5 passed\n3 files compiled in 0.3s', '1..5', sample('go-pass.txt')])
    expect(readReport(output)).toBeUndefined();
});

test('a report is partial when some passed tests were not counted', () => {
  const cut = `${sample('jest.txt')}… output was cut here\n${sample('mocha.txt')}`;
  const stopped = sample('bats.txt').replace('1..3', '1..4');
  for (const output of [sample('go-pass.txt') + sample('jest.txt'), cut, stopped])
    expect(readReport(output).isPartial).toBe(true);
});

test('a run that is both printed and in XML counts once', () => {
  const [text, xml] = [sample('vitest5.txt'), sample('vitest5.xml')];
  expect(readReport(text, [xml])).toEqual(readReport('', [xml]));
  expect(readReport(text + xml)).toEqual(readReport('', [xml]));
  expect(readReport(sample('pytest9.txt'), [sample('pytest9.xml')])).toEqual(readReport(sample('pytest9.txt')));
  expect(readReport(text, [xml.slice(0, 400)])).toEqual(readReport(text));
});

test('entities that a document defines are not expanded', () => {
  const xml = '<!DOCTYPE x [<!ENTITY a "long">]><testsuite><testcase name="&a; &lt;&#65;&#x42;"/></testsuite>';
  expect(readReport('', [xml]).tests).toEqual([{ name: '&a; <AB', outcome: 'passed' }]);
});

test('JUnit XML is known by its first element', () => {
  expect([sample('pytest9.xml'), '\ufeff<!-- a -->\n<testsuite>'].map(isJunit)).toEqual([true, true]);
  expect(['<project><testsuites>', '<testsuitesx>', 'see <testsuite>'].some(isJunit)).toBe(false);
});

test('any text is read without a throw, and gives whole counts', () => {
  const pieces = fc
    .tuple(fc.constantFrom(...readdirSync(FOLDER).map(sample)), fc.nat(6000), fc.nat(3000))
    .map(([text, start, length]) => text.slice(start % text.length).slice(0, length));
  const text = fc.array(fc.oneof(pieces, fc.string({ unit: 'binary' }))).map((parts) => parts.join('\n'));
  fc.assert(
    fc.property(text, text, (output, xml) => {
      const counts = countsOf(readReport(output, [xml])) ?? [];
      expect(counts.every((count) => Number.isInteger(count) && count >= 0)).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});
