import fc from 'fast-check';
import { expect, it } from 'vitest';
import { generateName, requireFree } from '../../electron/agents/names';
import { pasteAndEnter } from '../../electron/providers/kit/tui/paste';
import { nameSchema } from '../../shared/contract/fields';
import { plainWords } from '../../shared/format/wording';

it('names an agent after its task, with a suffix where that is taken', () => {
  const task = 'Please fix the cart totals, then test';
  expect(generateName(task, 'claude', [])).toBe('fix-cart-totals');
  expect(generateName(task, 'claude', ['Fix-Cart-Totals', 'fix-cart-totals-2'])).toBe('fix-cart-totals-3');
  expect(generateName('?!', 'claude', [])).toBe('claude');
});

it('generates only names that could have been typed', () => {
  const isValid = (task) => nameSchema.safeParse(generateName(task, 'shell', [])).success;
  fc.assert(fc.property(fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('user', '𠀀'.repeat(99))), isValid), {
    seed: 2,
    numRuns: 500,
  });
});

it('refuses a name in use, in any letter case', () => {
  expect(() => requireFree('ÉCLAIR', ['éclair'])).toThrow(expect.objectContaining({ code: 'name-taken' }));
});

it('pastes any text as one bracketed paste with no key inside it', () => {
  const pieces = fc.constantFrom('\x1b[201~', '\x9b201~', '\x03', '\r\n', '\n', '\x7f', 'a', '漢', '\t');
  const hasOnlyText = (text) => {
    const input = pasteAndEnter(text, true);
    return input.startsWith('\x1b[200~') && input.endsWith('\x1b[201~\r') && !/[^\P{Cc}\r\t]/u.test(input.slice(6, -7));
  };
  fc.assert(fc.property(fc.string({ unit: pieces }), hasOnlyText), { seed: 2 });
});

it("drops a table's marks from a summary, and keeps a command's pipe", () => {
  expect(plainWords('## Sums | a | b | |---|:---:| | **1** | -2 |')).toBe('Sums a b 1 -2');
  expect(plainWords('```js let a ```')).toBe('let a');
  expect(plainWords('Ran `ls | wc`')).toBe('Ran ls | wc');
});
