import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inStyleOf, withTemplate } from '../../electron/features/landing/commit-style.ts';
import { pullMessage } from '../../electron/features/landing/pull-body.ts';
import { Renames } from '../../electron/features/verdicts/base-tests/renames.ts';
import { smallestFailingSet } from '../../electron/features/verdicts/bisect.ts';
import { codeOf } from '../../electron/features/verdicts/flags/syntax.ts';
import { questionIn } from '../../electron/features/verdicts/questions.ts';

test.for([
  'Should it return undefined or throw when there is no Content-Type?',
  'I added the helper.\r\n\r\n**Which database do you use in production?**',
  'There are two ways. Which do you prefer?\n\n1. A cache\n2. An index',
  'Should I use a cache or an index? I would lean towards the index.',
  'Two questions before I continue:\n\n1. Is the API public?\n2. May it break?\n\nOnce you confirm, I will finish the rest.',
  'The first table is migrated. Shall I continue with the other three?',
  'I need the staging password. Please provide it.',
  'The spec is unclear. Let me know which rounding you want.',
  'Should I delete the old table? It has 40 rows that the new one lacks.',
  'Do you want me to use Postgres or SQLite?',
  '¿Debo redondear hacia arriba?',
  '端数は切り上げますか？',
])('the work waits for %j', (words) => {
  expect(questionIn(words, true)).toBeDefined();
});

test.for([
  'Fixed the total. Want me to also add tests for coupons?',
  'Done. Would you like me to update the README?',
  'That is fixed. Should I add a test for refunds?',
  'All tests pass. Should I commit this or open a pull request?',
  'That is in place. Let me know if you would like anything else!',
  'Done. Is there anything else I can help with?',
  'Renamed it. Does that look right?',
  'Why did it fail? The count was ignored. I have fixed that.',
  'It now accepts `a?.b` and the pattern `colou?`',
  'The prompt now reads:\n\n```\nContinue?\n```',
  'It asks:\n\n> Are you sure?',
  'Fixed. Let me know if you want me to handle refunds too.',
  'Done. What would you like to do next?',
  '',
])('nothing waits for %j', (words) => {
  expect(questionIn(words, true)).toBeUndefined();
});

test('an offer to begin is a question only while nothing has changed', () => {
  const words = 'The count is ignored in total(). Would you like me to fix it?';
  expect([questionIn(words, false), questionIn(words, true)]).toEqual(['Would you like me to fix it?', undefined]);
  expect(questionIn('It sums the prices. Want me to explain the rest?', false)).toBeUndefined();
});

test('any text is read, and blanking strings and comments keeps every position', () => {
  const piece = fc.constantFrom(
    '"',
    "'",
    '`',
    '"""',
    '/*',
    '*/',
    '//',
    '#',
    '\\',
    '\n',
    '\r',
    'a',
    '?',
    '. ',
    '```',
    '- ',
  );
  const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(text, fc.constantFrom('a.js', 'a.py'), (source, path) => {
      expect(
        codeOf(path, source)
          .split('\n')
          .map(({ length }) => length),
      ).toEqual(source.split('\n').map(({ length }) => length));
      expect(questionIn(source, true) ?? '').not.toContain('\n');
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('the smallest failing set is found, with one binary search for each of its members', async () => {
  const cases = fc.integer({ min: 2, max: 64 }).chain((size) => {
    const all = Array.from({ length: size }, (_, at) => at);
    return fc.tuple(fc.constant(all), fc.subarray(all, { minLength: 2, maxLength: Math.min(3, size) }));
  });
  await fc.assert(
    fc.asyncProperty(cases, async ([all, culprits]) => {
      let runs = 0;
      const fails = async (some) => ++runs && culprits.every((culprit) => some.includes(culprit));
      expect(await smallestFailingSet(all, fails)).toEqual(culprits);
      expect(runs).toBeLessThanOrEqual(culprits.length * (Math.ceil(Math.log2(all.length)) + 1) - 1);
    }),
    { seed: 1 },
  );
});

test.for([
  ['feat(cart): add coupons', 'Fix the total', 'src/cart/total.ts', 'fix(cart): fix the total'],
  ['fix: Handle zero', 'explain the total', 'docs/total.md', 'docs: Explain the total'],
  ['fix: handle zero', 'JSON output for totals', 'src/a.ts', 'feat: JSON output for totals'],
  ['fix: handle zero', 'chore: my own prefix', 'src/a.ts', 'chore: my own prefix'],
  ['net/http: handle zero', 'Add a header', 'net/http/a.go', 'net/http: add a header'],
  ['[SHOP-1] Handle zero', 'add coupons for SHOP-22', 'a.ts', '[SHOP-22] Add coupons'],
  ['SHOP-1: Handle zero', 'add coupons', 'a.ts', 'Add coupons'],
  ['Handled zero.', 'add coupons', 'a.ts', 'Add coupons.'],
])('after a log of %j, the task %j on %s is %j', ([subject, task, path, drafted]) => {
  expect(inStyleOf(Array(6).fill(subject), task, [path])).toBe(drafted);
  expect(inStyleOf([subject], task, [path])).toBe(task);
});

test('a commit template gives only its finished lines', () => {
  const template =
    '\ufeff<type>: <subject>\r\n\r\n# Why?\r\nIssue:\r\nRefs: [ticket]\r\nSigned-off-by: A <a@example.invalid>\r\n';
  expect(withTemplate('Add coupons', template)).toBe('Add coupons\n\nSigned-off-by: A <a@example.invalid>');
});

test('a template with no fitting headings goes between the body and the evidence', () => {
  expect(pullMessage('Title\n\nBody', '- [ ] Docs\n', 'Evidence')).toBe('Title\n\nBody\n\n- [ ] Docs\n\nEvidence');
});

test('a quote in a regular expression hides no code, and a division is no regular expression', () => {
  expect(codeOf('a.js', 'const a = /[`/]"/;\ntest.skip(b / c / d); // `')).toContain('test.skip(b / c / d);');
});

test("a moved test of the base gets a renamed module's import, and its others only once", () => {
  const file = (oldPath, path, before, after) => ({
    oldPath,
    path,
    status: 'renamed',
    before,
    after,
    addedLines: [],
    removedLines: [],
  });
  const imports = (module, helpers) => `import { slug } from '${module}';\nimport { fixture } from '${helpers}';\n`;
  const moved = file(
    'tests/a.test.js',
    'tests/text/b.test.js',
    imports('../a.js', './helpers.js'),
    imports('../../b.js', '../helpers.js'),
  );
  expect(new Renames([file('a.js', 'b.js', '', ''), moved]).applyTo(moved)).toBe(imports('../b.js', './helpers.js'));
});
