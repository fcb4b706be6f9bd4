import { structuredPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { markedLines } from '../../electron/git/conflict-lines.ts';
import { withoutHunk } from '../../electron/git/revert.ts';
import { editorArguments } from '../../electron/workspaces/open-file.ts';
import { diffRows } from '../../renderer/features/review/diff-rows.ts';
import { filePlaces } from '../../shared/util/files.ts';

const text = fc
  .array(fc.constantFrom('a\n', 'b\n', 'c\n', 'd\n', '\n', 'e'), { maxLength: 40 })
  .map((parts) => parts.join(''));
const hunksOf = (before, after) => structuredPatch('f', 'f', before, after, '', '', { context: 1 }).hunks;

test('reverting every hunk, last first, gives the old text', () => {
  const property = fc.property(text, text, (before, after) => {
    expect(hunksOf(before, after).reduceRight((now, hunk) => withoutHunk(before, now, hunk), after)).toBe(before);
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test('each side of a split diff has its own lines once, in order and rightly numbered', () => {
  const property = fc.property(text, text, (before, after) => {
    const hunks = hunksOf(before, after);
    for (const [side, whole, number, sign] of [
      [0, before, 'oldNumber', '-'],
      [1, after, 'number', '+'],
    ]) {
      const shown = diffRows(hunks, true).flatMap(({ sides }) => sides?.[side] ?? []);
      const wanted = hunks.flatMap(({ lines }) =>
        lines.flatMap((line) => ([sign, ' '].includes(line[0]) ? line.slice(1) : [])),
      );
      expect(shown.map((line) => line.text)).toEqual(wanted);
      expect(shown.map((line) => whole.split('\n')[line[number] - 1])).toEqual(wanted);
    }
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test('conflicts are numbered as our side has them', () => {
  const text = '1\n<<<<<<< a\n2\n3\n=======\nx\n>>>>>>> b\n4\n<<<<<<< a\n=======\ny\n>>>>>>> b\n';
  expect(markedLines(text.split('\n').map((line, at) => [at + 1, line]))).toEqual([
    [2, 3],
    [5, 5],
  ]);
});

test('file:line is found in prose and stack traces, and not in addresses or times', () => {
  const found = filePlaces(
    'See src/a.ts:12, (./b.test.js:3:9) at file:///x/c.mjs:7 but not http://a.dev:80/d.js:1 or 12.30:15.',
  );
  expect(found.map(({ path, line }) => `${path} ${line}`)).toEqual(['src/a.ts 12', './b.test.js 3', '/x/c.mjs 7']);
});

test.for([
  [['/usr/bin/subl'], ['/a b:4']],
  [
    ['gvim', '--remote'],
    ['--remote', '+4', '/a b'],
  ],
  [
    ['mine', '-l{line}', '{file}'],
    ['-l4', '/a b'],
  ],
  [['mine'], ['/a b']],
])('the editor %s is told the line its own way', ([editor, args]) => {
  expect(editorArguments(editor, '/a b', 4)).toEqual(args);
});
