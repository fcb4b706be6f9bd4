// A small project with a bug, and what the scripted model does about it.
import { join } from 'node:path';

export const SAMPLE_FILES = {
  'README.md': '# Shop\n\nA cart with a bug in its total.\n',
  'src/cart.mjs': `export function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return sum;
}
`,
  'test/cart.test.mjs': `import assert from 'node:assert';
import { test } from 'node:test';
import { total } from '../src/cart.mjs';

test('the total counts quantity', () => {
  assert.equal(total([{ price: 3, quantity: 2 }]), 6);
});
`,
};

export function fixTheTotal(folder) {
  const cart = join(folder, 'src/cart.mjs');
  return [
    { thinking: 'The total is computed in the cart, so I will start there.', read: cart },
    { read: join(folder, 'test/cart.test.mjs') },
    {
      text: 'The total adds up unit prices. I will multiply by quantity.',
      edit: { path: cart, from: '    sum += item.price;', to: '    sum += item.price * item.quantity;' },
    },
    { run: 'node --test', asks: true },
    {
      text: 'Totals now count quantity.\n\n- `src/cart.mjs` multiplies **price** by **quantity**\n- the test in `test/cart.test.mjs` covers it',
    },
  ];
}

export function writeTheChangelog(folder) {
  return [
    { thinking: 'There is no changelog yet.', read: join(folder, 'README.md') },
    {
      text: 'I will start a changelog.',
      write: { path: join(folder, 'CHANGELOG.md'), text: '# Changelog\n\n- Totals count quantity.\n' },
    },
    { run: 'git add CHANGELOG.md', asks: true },
    { text: 'The changelog is written and staged.' },
  ];
}
