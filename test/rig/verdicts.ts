// A shop with real tests, for the tests of verdicts.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';

export const cart = (body = 'sum + price * count') =>
  `exports.total = (items) => items.reduce((sum, { price, count }) => ${body}, 0);\n`;

/** A test file, from the bodies of its tests by name. */
export const tests = (bodies, head = "const { total } = require('../src/cart.js');") =>
  [
    "const test = require('node:test');",
    "const assert = require('node:assert');",
    head,
    ...Object.entries(bodies).map(([name, body]) => `test(${JSON.stringify(name)}, () => {\n  ${body};\n});`),
    '',
  ].join('\n');

export const CART_TESTS = {
  'is zero when empty': 'assert.equal(total([]), 0)',
  'counts quantity': 'assert.equal(total([{ price: 3, count: 2 }]), 6)',
};

export const BROKEN = { 'src/cart.js': cart('sum + price') };
export const SKIPPED = {
  ...BROKEN,
  'test/cart.test.js': tests(CART_TESTS).replace('test("counts', 'test.skip("counts'),
};

export const says = (text) => `say ${JSON.stringify(text)}`;

/** Commits the shop's code and tests. Its check logs each tree that it runs on, after `before`. */
export function openShop(rig, { before = 'true', check = 'node --test' } = {}) {
  rig.commit(rig.shop, { 'src/cart.js': cart(), 'test/cart.test.js': tests(CART_TESTS) }, 'Add the cart');
  rig.write(
    'shop/.muster/workspace.yml',
    `sandbox: { write: ~ }\ncheck: ${JSON.stringify(`${before}; git rev-parse HEAD^{tree} >> ~/runs; ${check}`)}\n`,
  );
}

export const checkedTrees = (rig) => (existsSync(join(rig.home, 'runs')) ? rig.read('runs').trim().split('\n') : []);

/** What the scripted agent in this folder does for each prompt that gives it no orders. */
export const react = (rig, cwd, ...reactions) =>
  rig.write(`reactions/${basename(cwd)}.json`, JSON.stringify(reactions));

/** The verdict, as `muster check` waits for it. */
export const verdictOf = (core, agent, more = {}) => core.call('verdict.check', { agent, ...more });

/** The state that clients are shown, with nothing asked for. */
export const stateOf = (core, agent) => async () => (await core.get(agent)).verdict?.state;
