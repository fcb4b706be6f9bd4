// go test prints no counts. Each package is a run, and is the `file` of its tests.

import { CUT_LINE, countTests, loadError, type Outcome, type Reader, testAt } from './reader';
import type { TestCase } from './report';

const PACKAGE = /^(ok {2}|FAIL|\? {3})\t(\S+)[\t ](.+)/;
const OUTCOMES: Record<string, Outcome> = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };

export const go: Reader = {
  marker: PACKAGE,
  read({ lines, from, at }) {
    const [, verdict, file = '', note = ''] = PACKAGE.exec(lines[at] ?? '') ?? [];
    const end = at + 1;
    if (/^\[(?:build|setup) failed\]/.test(note)) return { report: countTests([loadError(file)]), end };
    const own = lines.slice(from, at);
    const results = new Map<string, Outcome>();
    for (const line of own) {
      // A result may follow what a test printed without a line break.
      const [, word = '', path] = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line) ?? [];
      const outcome = OUTCOMES[word];
      if (path && outcome && (verdict === 'FAIL' || outcome !== 'failed')) results.set(path, outcome);
    }
    // A test with subtests is listed only when it failed and none of them did.
    const parents = new Set<string>();
    for (const [path, outcome] of results)
      for (let slash = path.indexOf('/'); slash > 0; slash = path.indexOf('/', slash + 1)) {
        const parent = path.slice(0, slash);
        if (outcome === 'failed' || results.get(parent) !== 'failed') parents.add(parent);
      }
    const tests: TestCase[] = [];
    for (const [path, outcome] of results) if (!parents.has(path)) tests.push(testAt(path.split('/'), outcome, file));
    // A timeout or an early exit fails the package without failing a test.
    if (verdict === 'FAIL' && !tests.some(({ outcome }) => outcome === 'failed'))
      tests.push(testAt([file], 'failed', file));
    const isComplete =
      note.includes('[no test') || (own.some((line) => line.startsWith('=== RUN ')) && !own.includes(CUT_LINE));
    return { report: { ...countTests(tests), ...(!isComplete && { isPartial: true }) }, end };
  },
};
