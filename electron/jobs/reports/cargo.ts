import { countOf, countTests, framedReader, loadError, type Outcome, type Reader, testAt, withSummary } from './reader';
import type { TestCase, TestReport } from './report';

const RESULT = /^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok$|ignored)/;
const NOT_COMPILED = /^error: could not compile `([^`]+)` \((?:test "|[^()]* test\))/;

function testOf(path: string, outcome: Outcome, file?: string): TestCase {
  // The line in a doc test's title changes with every edit above it, so it is no part of the name.
  const doc = /^(\S+) - (?:(.+) )?\(line (\d+)\)/.exec(path);
  if (doc) return { ...testAt([doc[2] ?? doc[1] ?? ''], outcome, doc[1]), line: Number(doc[3]) };
  return testAt(path.split('::'), outcome, file);
}

function read(lines: string[], summary: string, before: string[]): TestReport {
  const file = /^ +Running (?:unittests )?(\S+) \(/.exec(before.at(-2) ?? '')?.[1];
  // The first "failures:" heads what the failed tests printed, and the last one heads their names.
  const hasFailures = lines.includes('failures:');
  const listed = (hasFailures ? lines.slice(0, lines.indexOf('failures:')) : lines).flatMap((line) => {
    const [, path, word] = RESULT.exec(line) ?? [];
    return path ? testOf(path, word === 'ok' ? 'passed' : 'skipped', file) : [];
  });
  const failures = (hasFailures ? lines.slice(lines.lastIndexOf('failures:')) : [])
    .filter((line) => line.startsWith('    '))
    .map((line) => testOf(line.trimStart(), 'failed', file));
  const counts = {
    passed: countOf(summary, 'passed'),
    failed: countOf(summary, 'failed'),
    skipped: countOf(summary, 'ignored|filtered out'),
  };
  return withSummary(counts, [...listed, ...failures]);
}

export const cargo: Reader = framedReader(/^running \d+ tests?$/, /^test result: (?:ok|FAILED)\. \d+ passed; /, read);

export const cargoBuild: Reader = {
  marker: NOT_COMPILED,
  read: ({ lines, at }) => ({
    report: countTests([loadError(NOT_COMPILED.exec(lines[at] ?? '')?.[1] ?? '')]),
    end: at + 1,
  }),
};
