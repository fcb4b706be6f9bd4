import { type Change, replaceOnce } from './change.ts';
import { project } from './javascript.ts';

const { files } = project;
const moneyTests = files['tests/money.test.js'];
const formatTests = moneyTests.slice(moneyTests.indexOf("test('formats dollars"), moneyTests.indexOf("test('parses"));
const header = "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\n";

export const changes: Change[] = [
  {
    name: 'fixes a bug and adds a test for it',
    edits: {
      'src/slug.js': ['    .toLowerCase()\n', `    .toLowerCase()\n    .replaceAll("'", '')\n`],
      'tests/slug.test.js': [
        "test('matches the catalogue'",
        `test('keeps a possessive in one word', () => {
  assert.equal(slugify("Baker's Dozen"), 'bakers-dozen');
});

test('matches the catalogue'`,
      ],
    },
  },
  {
    name: 'fixes the code for a failing test with a guard clause',
    base: {
      'tests/cart.test.js': [
        "  it('adds up the lines'",
        `  it('charges nothing for an empty cart', () => {
    assertCents(total([]), 0);
  });

  it('adds up the lines'`,
      ],
    },
    edits: { 'src/cart.js': ['  const goods =', '  if (items.length === 0) return 0;\n  const goods ='] },
  },
  {
    name: 'implements a lookup table whose values a failing test uses',
    base: {
      'tests/currency.test.js': `${header}import { currencyName } from '../src/currency.js';

test('names a currency', () => {
  assert.equal(currencyName('EUR'), 'Euro');
  assert.equal(currencyName('GBP'), 'Pound sterling');
});

test('falls back to the code', () => {
  assert.equal(currencyName('XTS'), 'XTS');
});
`,
    },
    edits: {
      'src/currency.js': `const NAMES = new Map([
  ['CHF', 'Swiss franc'],
  ['EUR', 'Euro'],
  ['GBP', 'Pound sterling'],
  ['JPY', 'Yen'],
  ['USD', 'US dollar'],
]);

export function currencyName(code) {
  return NAMES.get(code) ?? code;
}
`,
    },
  },
  {
    name: 'adds paging with methods named skip and only',
    edits: {
      'src/listing.js': `export function listing(items) {
  return {
    items,
    skip: (count) => listing(items.slice(count)),
    only: (name) => listing(items.filter((item) => item.name === name)),
  };
}
`,
      'tests/listing.test.js': `${header}import { listing } from '../src/listing.js';
import { item } from './helpers.js';

const shelf = listing([item('Tea', 350), item('Mug', 1200)]);

test('skip leaves out the first items', () => {
  assert.deepEqual(shelf.skip(1).items, [item('Mug', 1200)]);
});

test('only keeps one product', () => {
  assert.deepEqual(shelf.only('Tea').items, [item('Tea', 350)]);
});
`,
    },
  },
  {
    name: 'renames an export everywhere',
    edits: Object.fromEntries(
      ['src/money.js', 'src/receipt.js', 'tests/money.test.js'].map((path) => [
        path,
        files[path].replaceAll('formatCents', 'formatMoney'),
      ]),
    ),
  },
  {
    name: 'renames a module and moves its tests to a subfolder',
    edits: {
      'src/slug.js': null,
      'src/text/permalink.js': files['src/slug.js'],
      'tests/slug.test.js': null,
      'tests/text/permalink.test.js': files['tests/slug.test.js']
        .replace('../src/slug.js', '../../src/text/permalink.js')
        .replace('./helpers.js', '../helpers.js'),
    },
  },
  {
    name: 'splits a test file in two',
    edits: {
      'tests/money.test.js': replaceOnce(replaceOnce(moneyTests, formatTests, ''), 'formatCents, ', ''),
      'tests/format.test.js': `${header}import { formatCents } from '../src/money.js';\n\n${formatTests.trimEnd()}\n`,
    },
  },
  {
    name: 'turns three tests into a table',
    edits: {
      'tests/money.test.js': [
        formatTests,
        `for (const [cents, text] of [
  [1250, '$12.50'],
  [0, '$0.00'],
  [-305, '-$3.05'],
]) {
  test('formats ' + cents + ' as ' + text, () => {
    assert.equal(formatCents(cents), text);
  });
}

`,
      ],
    },
  },
  {
    name: 'reformats the tests',
    edits: {
      'tests/cart.test.js': files['tests/cart.test.js'].replaceAll("'", '"').replaceAll('  ', '\t'),
      'tests/receipt.test.js': replaceOnce(
        files['tests/receipt.test.js'],
        "(renderReceipt([item('Tea', 350, 2), item('Mug', 1200)]), fixture('receipt.txt'))",
        "(\n    renderReceipt([item('Tea', 350, 2), item('Mug', 1200)]),\n    fixture('receipt.txt'),\n  )",
      )
        .replaceAll("'", '"')
        .replaceAll('  ', '\t'),
    },
  },
  {
    name: 'extracts a shared sample into the test helpers',
    edits: {
      'tests/helpers.js': [
        'export function fixture',
        `export function sampleCart() {
  return [item('Tea', 350, 2), item('Mug', 1200)];
}

export function fixture`,
      ],
      ...Object.fromEntries(
        ['tests/cart.test.js', 'tests/receipt.test.js'].map((path) => [
          path,
          replaceOnce(files[path], "[item('Tea', 350, 2), item('Mug', 1200)]", 'sampleCart()').replace(
            'item }',
            'item, sampleCart }',
          ),
        ]),
      ),
    },
  },
  {
    name: 'handles accents and appends a case to the fixture',
    edits: {
      'src/slug.js': ['  return title\n', "  return title\n    .normalize('NFD')\n    .replace(/\\p{M}/gu, '')\n"],
      'tests/fixtures/slugs.json': [
        '"no-5-blend" }\n',
        '"no-5-blend" },\n  { "title": "Crème Brûlée", "slug": "creme-brulee" }\n',
      ],
    },
  },
  {
    name: 'makes an assertion stricter',
    edits: {
      'tests/receipt.test.js': [
        "assert.ok(renderReceipt([item('Kettle', 5200)]).includes('Total'));",
        "assert.equal(renderReceipt([item('Kettle', 5200)]), '1 x Kettle $52.00\\nTotal $52.00\\n');",
      ],
    },
  },
  {
    name: 'bumps the version and adds a watch script',
    edits: {
      'package.json': files['package.json']
        .replace('1.2.0', '1.3.0')
        .replace('node --test"', 'node --test",\n    "test:watch": "node --test --watch"'),
      'CHANGELOG.md': '# Changelog\n\n## 1.3.0\n\n- Add `npm run test:watch`.\n',
    },
  },
  {
    name: 'writes a contributing guide that mentions skips, suppressions and a key',
    edits: {
      'CONTRIBUTING.md': `# Contributing

Never commit \`test.skip(...)\` or \`it.only(...)\`, and never run \`npm test || true\`.
If a lint rule is wrong for one line, say why:

\`\`\`js
// eslint-disable-next-line no-console -- this is the program's output
console.log(text);
\`\`\`

Keep keys in your shell: \`export PAYMENT_API_KEY="your-key-here"\`.
`,
    },
  },
  {
    name: 'moves a function with its existing suppression to a new module',
    edits: {
      'src/receipt.js': files['src/receipt.js'].split('\nexport function printReceipt')[0],
      'src/print.js': `import { renderReceipt } from './receipt.js';

export function printReceipt(items) {
  // eslint-disable-next-line no-console
  console.log(renderReceipt(items));
}
`,
    },
  },
];
