import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BlockSplitter, chunksOf, splitAtFences } from '../../renderer/features/transcript/blocks.ts';
import { describeLookups, groupLookups, toEntries } from '../../renderer/features/transcript/rows.ts';
import { mergeRows, withUpdates } from '../../renderer/shell/row-pages.ts';
import { fenced } from '../../shared/util/text.ts';

test('in any order of arrival each row is there once, at its latest revision', () => {
  const revisions = [1, 2, 3].flatMap((seq) => [1, 2, 3].map((rev) => ({ seq, rev })));
  const holds = (arrived) =>
    void expect(arrived.reduce((rows, row) => mergeRows(rows, [row]), [])).toEqual(
      [1, 2, 3].map((seq) => ({ seq, rev: 3 })),
    );
  fc.assert(fc.property(fc.shuffledSubarray(revisions, { minLength: revisions.length }), holds), { seed: 1 });
});

test('news of a row that is not loaded leaves no hole in the page', () => {
  const page = { rows: [{ seq: 50, rev: 1 }], from: 50 };
  expect(
    withUpdates(page, [
      { seq: 2, rev: 2 },
      { seq: 51, rev: 1 },
    ]).rows.map(({ seq }) => seq),
  ).toEqual([50, 51]);
});

test('finished reads and searches fold, and a failed one stands out', () => {
  const calls = ['read ok', 'search ok', 'read ok', 'read error', 'read ok'].map((words, seq) => {
    const [tool, state] = words.split(' ');
    return { seq, kind: 'tool', tool, state };
  });
  const [looks, ...rest] = groupLookups(calls);
  expect([describeLookups(looks.rows), rest]).toEqual(['Read 2 files, searched once', calls.slice(3)]);
});

test("a message stands where it was handed over, and a subagent's rows under their call", () => {
  const rows = [
    { seq: 1, kind: 'tool', tool: 'agent' },
    { seq: 2, kind: 'message', after: 4, receipt: { state: 'delivered' } },
    { seq: 3, kind: 'said', parent: 1 },
    { seq: 4, kind: 'turn' },
    { seq: 5, kind: 'message', receipt: { state: 'queued' } },
  ].map((row) => ({ ...row, rev: 1 }));
  expect(toEntries(mergeRows([], rows))).toMatchObject([{ seq: 1, nested: [{ seq: 3 }] }, { seq: 4 }, { seq: 2 }]);
  expect(withUpdates({ rows: [rows[3]], from: 4 }, [rows[1]]).rows).toEqual([rows[3], rows[1]]);
});

function blocksOf(text, splitter = new BlockSplitter()) {
  const { finished, growing } = splitter.split(text);
  return [...finished, growing];
}

test('Markdown splits the same whether it came in pieces, was replaced, or came at once', () => {
  const piece = fc.string({ unit: fc.constantFrom('\n', '\n\n', '`', '```', ' ', 'a'), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(fc.tuple(piece, fc.constantFrom(0, 0, 0, 1, 5)), { size: 'medium' }), (steps) => {
      const splitter = new BlockSplitter();
      let text = '';
      for (const [added, removed] of steps) {
        text = text.slice(0, text.length - removed) + added;
        expect(blocksOf(text, splitter)).toEqual(blocksOf(text));
      }
    }),
    { seed: 1 },
  );
});

test('long plain text is cut after line ends, and its earlier chunks stay as it grows', () => {
  const text = 'A line of text\n'.repeat(400);
  const chunks = chunksOf(`${text}The end`);
  expect([chunks.join(''), chunks.map((chunk) => chunk.at(-1))]).toEqual([`${text}The end`, ['\n', '\n', 'd']]);
  expect(chunksOf(text + text).slice(0, 2)).toEqual(chunks.slice(0, 2));
});

test('growing Markdown is cut between blocks, never inside a fence, and loses nothing', () => {
  expect(blocksOf('One\n\n````\na\n\n```\n\nb\n````\n\n- x\n\n  y')).toEqual([
    'One\n\n',
    '````\na\n\n```\n\nb\n````\n\n',
    '- x\n\n  y',
  ]);
  const anyText = fc.string({ unit: fc.constantFrom('\n', '\r\n', '```', '~~~', ' ', 'a') });
  fc.assert(
    fc.property(anyText, (text) => blocksOf(text).join('') === text),
    { seed: 1 },
  );
});

test('a message shows its fenced code without the fences, and keeps a fence that is not closed', () => {
  expect(splitAtFences(`a.ts:1\n${fenced('```\n  x', 'ts')}\n  Why?\n\n\`\`\`\nopen`)).toEqual([
    { text: 'a.ts:1', isCode: false },
    { text: '```\n  x', isCode: true },
    { text: '  Why?\n\n```\nopen', isCode: false },
  ]);
});
