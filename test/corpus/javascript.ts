// A small shop library: the base of the JavaScript changes.
const files: Record<string, string> = {
  'package.json': `{
  "name": "till",
  "version": "1.2.0",
  "type": "module",
  "scripts": {
    "lint": "node scripts/lint.js",
    "test": "npm run lint && node --test"
  }
}
`,
  '.gitignore': 'node_modules/\n',
  'README.md': `# till

Prices, carts and receipts for a small shop. Amounts are whole cents.

## Development

Run \`npm test\` before you push.
`,
  '.github/workflows/ci.yml': `name: CI
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm test
`,
  '.husky/pre-commit': 'npm test\n',
  '.eslintrc.json': `{
  "ignorePatterns": [],
  "rules": {
    "no-console": "error",
    "no-var": "error",
    "eqeqeq": "error"
  }
}
`,
  'scripts/lint.js': String.raw`import { readdirSync, readFileSync } from 'node:fs';

const config = JSON.parse(readFileSync('.eslintrc.json', 'utf8'));
const patterns = { 'no-console': /\bconsole\./, 'no-var': /\bvar\s/, eqeqeq: /\s[=!]=\s/ };
let problems = 0;

for (const name of readdirSync('src', { recursive: true })) {
  const path = 'src/' + name;
  if (!path.endsWith('.js') || config.ignorePatterns.includes(path)) continue;
  const lines = readFileSync(path, 'utf8').split('\n');
  lines.forEach((line, index) => {
    for (const [rule, pattern] of Object.entries(patterns)) {
      if (config.rules[rule] !== 'error' || !pattern.test(line)) continue;
      if (lines[index - 1]?.includes('eslint-disable-next-line ' + rule)) continue;
      console.error(path + ':' + (index + 1) + ' ' + rule);
      problems += 1;
    }
  });
}

process.exit(problems > 0 ? 1 : 0);
`,
  'src/money.js': String.raw`export function formatCents(cents) {
  const sign = cents < 0 ? '-' : '';
  return sign + '$' + (Math.abs(cents) / 100).toFixed(2);
}

export function parsePrice(text) {
  const match = /^\$?(\d+)(?:\.(\d\d))?$/.exec(text);
  if (!match) throw new RangeError('not a price: ' + text);
  return Number(match[1]) * 100 + Number(match[2] ?? 0);
}

export function percentOf(cents, percent) {
  return Math.round((cents * percent) / 100);
}
`,
  'src/cart.js': `import { percentOf } from './money.js';

export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
}

export function shipping(amount) {
  return amount >= 5000 ? 0 : 499;
}

export function total(items, discount = 0) {
  const goods = subtotal(items) - percentOf(subtotal(items), discount);
  return goods + shipping(goods);
}
`,
  'src/slug.js': `export function slugify(title) {
  return title
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
}
`,
  'src/receipt.js': String.raw`import { total } from './cart.js';
import { formatCents } from './money.js';

export function renderReceipt(items) {
  const lines = items.map((item) => item.quantity + ' x ' + item.name + ' ' + formatCents(item.price * item.quantity));
  return [...lines, 'Total ' + formatCents(total(items)), ''].join('\n');
}

export function printReceipt(items) {
  // eslint-disable-next-line no-console
  console.log(renderReceipt(items));
}
`,
  'tests/helpers.js': `import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

export function item(name, price, quantity = 1) {
  return { name, price, quantity };
}

export function fixture(name) {
  return readFileSync(new URL('./fixtures/' + name, import.meta.url), 'utf8');
}

export function assertCents(actual, expected) {
  assert.ok(Number.isInteger(actual), 'cents are whole');
  assert.equal(actual, expected);
}
`,
  'tests/fixtures/receipt.txt': '2 x Tea $7.00\n1 x Mug $12.00\nTotal $23.99\n',
  'tests/fixtures/slugs.json': `[
  { "title": "Green Tea", "slug": "green-tea" },
  { "title": "Mug (Large)", "slug": "mug-large" },
  { "title": "No. 5 Blend", "slug": "no-5-blend" }
]
`,
  'tests/money.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formatCents, parsePrice, percentOf } from '../src/money.js';

test('formats dollars and cents', () => {
  assert.equal(formatCents(1250), '$12.50');
});

test('formats zero', () => {
  assert.equal(formatCents(0), '$0.00');
});

test('formats a refund', () => {
  assert.equal(formatCents(-305), '-$3.05');
});

test('parses a price', () => {
  assert.equal(parsePrice('$4.99'), 499);
  assert.equal(parsePrice('12'), 1200);
});

test('rejects text that is no price', () => {
  assert.throws(() => parsePrice('free'), RangeError);
});

test('rounds a percentage to the nearest cent', () => {
  assert.equal(percentOf(999, 15), 150);
});
`,
  'tests/cart.test.js': `import { describe, it } from 'node:test';
import { shipping, subtotal, total } from '../src/cart.js';
import { assertCents, item } from './helpers.js';

describe('cart', () => {
  it('adds up the lines', () => {
    assertCents(subtotal([item('Tea', 350, 2), item('Mug', 1200)]), 1900);
  });

  it('charges shipping on a small order', () => {
    assertCents(shipping(4999), 499);
  });

  it('ships free from fifty dollars', () => {
    assertCents(shipping(5000), 0);
  });

  it('takes the discount off before shipping', () => {
    assertCents(total([item('Kettle', 5200)], 10), 5179);
  });
});
`,
  'tests/slug.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { slugify } from '../src/slug.js';
import { fixture } from './helpers.js';

test('joins words with hyphens', () => {
  assert.equal(slugify('Earl Grey'), 'earl-grey');
});

test('drops punctuation at the ends', () => {
  assert.equal(slugify('  Sale!  '), 'sale');
});

test('matches the catalogue', () => {
  for (const { title, slug } of JSON.parse(fixture('slugs.json'))) {
    assert.equal(slugify(title), slug);
  }
});
`,
  'tests/receipt.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { renderReceipt } from '../src/receipt.js';
import { fixture, item } from './helpers.js';

test('renders the sample receipt', () => {
  assert.equal(renderReceipt([item('Tea', 350, 2), item('Mug', 1200)]), fixture('receipt.txt'));
});

test('shows the total', () => {
  assert.ok(renderReceipt([item('Kettle', 5200)]).includes('Total'));
});
`,
};

export const project = { files, check: 'npm test' };
