// Agents that pass alone, checked and landed together.
import { chmodSync } from 'node:fs';
import { expect } from 'vitest';
import { killHost, shellGate } from '../rig/scripted.ts';
import { FULL } from '../rig/tiers.ts';
import { BROKEN, CART_TESTS, cart, checkedTrees, openShop, SKIPPED, says, tests, verdictOf } from '../rig/verdicts.ts';
import { filesOn, test } from '../rig/work.ts';

const RENAMES = {
  'src/cart.js': cart().replace('total', 'sumOf'),
  'test/cart.test.js': tests(CART_TESTS).replaceAll('total', 'sumOf'),
};
const USES_OLD_NAME = {
  'src/tax.js': "exports.tax = (items) => require('./cart.js').total(items) / 10;\n",
  'test/tax.test.js': tests(
    { 'taxes nothing': 'assert.equal(tax([]), 0)' },
    "const { tax } = require('../src/tax.js');",
  ),
};
const harmless = (name) => ({ [`${name}.txt`]: `${name}\n` });
const landedOf = (rig) => filesOn(rig).filter((path) => /^\w\.txt$/.test(path));

async function startAll(core, agent, work) {
  await core.call('preferences.set', { autoCheck: false });
  for (const [name, files] of Object.entries(work)) {
    await agent(name, files ?? harmless(name));
    await verdictOf(core, name);
  }
}

test('of eight ready agents, the two that break each other are found in a few runs, and the rest land', async ({
  rig,
  core,
  agent,
}) => {
  openShop(rig);
  const work = {
    a: undefined,
    b: undefined,
    renames: RENAMES,
    c: undefined,
    d: undefined,
    uses: USES_OLD_NAME,
    e: undefined,
    f: undefined,
  };
  await startAll(core, agent, work);
  expect((await rig.muster('ps')).map(({ verdict }) => verdict.state)).toEqual(Array(8).fill('ready'));
  const before = checkedTrees(rig).length;
  const { code, stdout } = await rig.run(['check', '--together', rig.shop, '--json']);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { passes: false, agents: Object.keys(work), culprits: ['renames', 'uses'], failedTests: ['taxes nothing'] },
  ]);
  // All of them, 2·log₂8 to search, the pair, and the others.
  expect(checkedTrees(rig).length - before).toBeLessThanOrEqual(1 + 6 + 1 + 1);

  const refused = await rig.run(['land', ...Object.keys(work)]);
  expect(refused.stderr).toContain(
    'renames and uses fail together: 1 test fails: "taxes nothing". Free to land: a, b, c, d, e, f.',
  );
  expect(landedOf(rig)).toEqual([]);
  const runs = checkedTrees(rig).length;
  const order = ['f', 'a', 'b', 'c', 'd', 'e'];
  expect((await rig.muster('land', ...order, '--strategy', 'squash')).map((each) => each.agent)).toEqual(order);
  expect(rig.git(rig.shop, 'log', '--reverse', '-6', '--format=', '--name-only').split('\n')).toEqual(
    order.map((name) => `${name}.txt`),
  );
  expect(checkedTrees(rig)).toHaveLength(runs);
  expect(checkedTrees(rig)).toContain(rig.git(rig.shop, 'rev-parse', 'main^{tree}'));
});

test('ready agents are checked together unasked, and again when one more is ready', async ({ rig, core, agent }) => {
  openShop(rig);
  const results = async () => (await core.call('host.snapshot')).readyGroups.map(({ result }) => result);
  await agent('a', harmless('a'));
  await agent('broken', BROKEN);
  await agent('b', harmless('b'));
  await expect.poll(results).toMatchObject([{ passes: true, agents: ['a', 'b'] }]);
  expect((await rig.run(['check', '--together', rig.shop])).code).toBe(0);
  await agent('other', { 'b.txt': 'other\n' });
  await expect.poll(results).toMatchObject([{ passes: false, culprits: ['b', 'other'], conflicts: ['b.txt'] }]);
});

test(
  'one that fails, is suspect or has nothing keeps all of a batch from landing',
  FULL,
  async ({ rig, core, agent }) => {
    openShop(rig);
    await startAll(core, agent, { a: undefined, broken: BROKEN, skips: SKIPPED, none: says('Nothing to do.') });
    const refusal = async (...names) => (await rig.run(['land', ...names])).stderr;
    expect(await refusal('a', 'broken')).toContain('The work of broken does not pass alone');
    expect(await refusal('a', 'skips')).toMatch(/skips is suspect.*--yes/);
    expect(await refusal('a', 'none')).toContain('none has no changes');
    expect(await refusal('a', 'a')).toContain('give it once');
    expect(await refusal('a', 'nobody')).toContain('nobody');
    expect(landedOf(rig)).toEqual([]);
    const twice = await Promise.all([1, 2].map(() => rig.muster('land', 'a', 'skips', '--yes', '--key', 'once')));
    expect([twice[0], landedOf(rig)]).toEqual([twice[1], ['a.txt']]);
    expect(await rig.muster('land', 'a', 'skips', '--yes', '--key', 'once')).toEqual(twice[0]);
  },
);

test(
  "an answer to a batch's refusal is for the whole batch, and skips no confirmation",
  FULL,
  async ({ rig, core, agent }) => {
    openShop(rig);
    await startAll(core, agent, { skips: SKIPPED, fails: { 'test/own.test.js': 'throw 1;' } });
    const retry = async (answer) =>
      core.call('operation.retry', { agent: 'skips', id: (await core.get('skips')).operation.id, ...answer });
    expect((await rig.run(['land', 'skips', 'fails'])).stderr).toContain('fails does not pass alone');
    await expect(retry({ skipCheck: true })).rejects.toThrow(/skips is suspect\. A test is skipped/);
    expect(rig.read('shop/src/cart.js')).toBe(cart());
    await retry({ confirmed: true });
    expect(['shop/src/cart.js', 'shop/test/own.test.js'].map(rig.read)).toEqual([BROKEN['src/cart.js'], 'throw 1;']);
  },
);

test(
  'a batch stops at a landing that a hook refuses, and says which have landed',
  FULL,
  async ({ rig, core, agent }) => {
    openShop(rig);
    rig.write('shop/.git/hooks/pre-commit', '#!/bin/sh\ntest ! -e b.txt || { echo no b; exit 1; }\n');
    chmodSync(`${rig.shop}/.git/hooks/pre-commit`, 0o755);
    await startAll(core, agent, { a: undefined, b: undefined, c: undefined });
    expect((await rig.run(['land', 'a', 'b', 'c'])).stderr).toMatch(/Landed a, but not b, c\..*no b/);
    expect(landedOf(rig)).toEqual(['a.txt']);
  },
);

test(
  'a batch that the host dies in is finished by the next, on the base as it then is',
  FULL,
  async ({ rig, host }) => {
    const held = shellGate(rig);
    openShop(rig, { before: `if test -e a.txt -a -e c.txt; then ${held.command}; fi` });
    await startAll(host, host.agent, { a: undefined, b: undefined, c: undefined });
    const landing = rig.run(['land', 'a', 'b', 'c']);
    await held.reached();
    await killHost(rig);
    await landing;
    rig.commit(rig.shop, { 'mine.md': 'mine\n' });
    held.open();
    await expect.poll(() => landedOf(rig)).toEqual(['a.txt', 'b.txt', 'c.txt']);
    expect(checkedTrees(rig)).toContain(rig.git(rig.shop, 'rev-parse', 'main^{tree}'));
  },
);
