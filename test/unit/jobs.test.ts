import fc from 'fast-check';
import { expect, test } from 'vitest';
import { failureIn } from '../../electron/jobs/failure.ts';
import { Leases } from '../../electron/jobs/leases.ts';

test.for([
  [
    '✔ fine (1ms)\n✖ adds up (1.2ms)\nℹ fail 1\n✖ failing tests:\n✖ adds up (1.2ms)\n  2 !== 3\n}',
    '1 test failed: "adds up"',
    '2 !== 3',
  ],
  [
    'ok 1 - fine\nnot ok 2 - later # TODO\nnot ok 3 - adds up\n  expected: 3',
    '1 test failed: "adds up"',
    'expected: 3',
  ],
  ['  × adds up 3ms\n FAIL  a.test.ts > sums > adds up\nexpected 2 to be 3', '1 test failed: "adds up"', 'expected 2'],
  [
    'FAILED a.py::test_sum - assert 2 == 3\nFAILED a.py::test_tax\n2 failed',
    '2 tests failed: "a.py::test_sum" and 1 more',
    'assert 2',
  ],
  ['  sums\n    1) adds up\n  1 failing\n  1) sums\n     adds up:\n   2 == 3', '1 test failed: "adds up"', '2 == 3'],
  ['--- FAIL: TestSum (0.00s)\n    got 2\nFAIL', '1 test failed: "TestSum"', 'got 2'],
  [
    '[FAILED] eslint --fix [FAILED]\n✖ eslint --fix:\nlib/a.js\n  13:7  error  unused\n✖ 1 problem',
    '13:7 error unused',
    'lib/a.js',
  ],
  ['0 errors\nsrc/a.ts(1,2): error TS2304: No x.\nnpm error code 2', 'src/a.ts(1,2): error TS2304: No x.', 'TS2304'],
  ['Found a key in config.js\n}\n', 'Found a key in config.js', 'Found a key'],
])('the failure is found in output %#', ([output, summary, line]) => {
  expect(failureIn(output)).toEqual({ summary, failingLines: expect.stringContaining(line) });
});

test('whatever keys they want, leases never share one, keep their order, and all get their turn', async () => {
  const wanted = fc.array(fc.subarray(['/a', '/b', '/c']), { maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(fc.scheduler(), wanted, async (scheduler, all) => {
      const leases = new Leases();
      const unfinished = new Set(all.keys());
      const holding = all.map((keys, at) =>
        leases.hold(keys, 'a test', async () => {
          expect([...unfinished].filter((other) => other < at && all[other].some((key) => keys.includes(key)))).toEqual(
            [],
          );
          await scheduler.schedule(Promise.resolve());
          unfinished.delete(at);
        }),
      );
      await scheduler.waitFor(Promise.all(holding));
      expect([unfinished.size, leases.covering('/a/b')]).toEqual([0, undefined]);
    }),
    { seed: 1 },
  );
});

test('an urgent lease goes ahead of those that wait, but not of the holder or of another urgent one', async () => {
  const leases = new Leases();
  const order = [];
  const hold = (name, isUrgent) => leases.hold(['/a'], name, async () => order.push(name), undefined, isUrgent);
  await Promise.all([hold('holder'), hold('late'), hold('urgent', true), hold('later'), hold('urgent too', true)]);
  expect(order).toEqual(['holder', 'urgent', 'urgent too', 'late', 'later']);
});
