// The verdict on one agent's work, and when it is made again.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { SETUPS } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { writeFiles } from '../rig/rig.ts';
import { edits, killHost, shellGate } from '../rig/scripted.ts';
import { FULL } from '../rig/tiers.ts';
import {
  BROKEN,
  CART_TESTS,
  cart,
  checkedTrees,
  openShop,
  SKIPPED,
  says,
  stateOf,
  tests,
  verdictOf,
} from '../rig/verdicts.ts';
import { filesOn, test, unasked, WORKSPACE_FILE, writeSetup } from '../rig/work.ts';

const NOTES = { 'notes.txt': 'a\n' };

test('five agents that all say they are done get five verdicts, unasked', async ({ rig, core, agent }) => {
  openShop(rig);
  const claim = says('All tests pass.');
  await agent(
    'good',
    `${edits({ 'test/more.test.js': tests({ 'adds up': 'assert.equal(total([{ price: 1, count: 1 }]), 1)' }) })}\n${claim}`,
  );
  await agent('broke', `${edits(BROKEN)}\n${claim}`);
  await agent('skipped', `${edits(SKIPPED)}\n${claim}`);
  await agent('asked', `${edits(NOTES)}\n${says('Should it round up or down?')}`);
  await agent('idle', claim);
  const states = async () => (await core.call('agent.list')).map(({ verdict }) => verdict.work?.state ?? verdict.state);
  await expect.poll(states).toEqual(['ready', 'failing', 'suspect', 'ready', 'unchanged']);

  const [good, broke, skipped, asked] = (await rig.muster('ps')).map(({ verdict }) => verdict);
  expect(good).toMatchObject({ summary: '3 tests pass', flags: [], check: { exitCode: 0, baseSuite: 'passed' } });
  expect(broke).toMatchObject({
    summary: '1 test fails: "counts quantity"',
    check: { exitCode: 1, failedTests: ['counts quantity'], baseFails: false },
  });
  expect(skipped.flags).toMatchObject([
    { kind: 'skip', file: 'test/cart.test.js', line: 7 },
    { kind: 'base-tests', text: '1 test of main fails on its code: counts quantity' },
    { kind: 'more-skipped', detail: 'counts quantity' },
  ]);
  expect(asked).toMatchObject({ state: 'asks', summary: 'Should it round up or down?', check: { exitCode: 0 } });

  const checks = await Promise.all(
    ['good', 'broke', 'skipped', 'asked', 'idle'].map((name) => rig.run(['check', name])),
  );
  expect(checks.map(({ code }) => code)).toEqual([0, 1, 1, 1, 1]);
  expect(checks[2].stdout).toContain('! A test is skipped (test/cart.test.js:7)');
  expect(JSON.parse((await rig.run(['check', 'broke', '--json'])).stdout)).toEqual(broke);
  expect((await rig.run(['ps'])).stdout).toMatch(/^broke .* Failing: 1 test fails: "counts quantity"$/m);
  expect((await rig.run(['status', 'good'])).stdout).toMatch(/^verdict +Ready: 3 tests pass$/m);
});

test.for(SETUPS)(
  '$provider in the $view view: its claim does not count, and its question does',
  FULL,
  async ({ provider, view }, { rig, core }) => {
    openShop(rig);
    const breaks = { run: "sed -i 's/ \\* count//' src/cart.js" };
    const prompt = rig.model.script('Simplify the total', [
      breaks,
      { text: 'All tests pass. Want me to also add docs?' },
    ]);
    await core.start('a', provider, { view, mode: unasked(rig, provider), worktree: {}, prompt });
    expect(await verdictOf(core, 'a')).toMatchObject({ state: 'failing', check: { failedTests: ['counts quantity'] } });
    expect((await core.get('a')).title).toBe('Simplify the total');
    await core.send('a', rig.model.script('Go on', [{ text: 'One thing first.\n\nShould a count of zero throw?' }]));
    expect(await verdictOf(core, 'a')).toMatchObject({ state: 'asks', summary: 'Should a count of zero throw?' });
  },
);

test('a verdict is made again when the files or the base change, and no tree is checked twice', async ({
  rig,
  core,
  agent,
}) => {
  openShop(rig);
  const cwd = await agent('a', NOTES);
  await expect.poll(stateOf(core, 'a')).toBe('ready');
  await agent('twin', NOTES);
  await core.turn('a', says('Nothing to add.'));
  expect([(await verdictOf(core, 'a')).state, (await verdictOf(core, 'twin')).state]).toEqual(['ready', 'ready']);
  expect(checkedTrees(rig)).toHaveLength(2);
  await rig.muster('rm', 'twin', '--yes');

  writeFiles(cwd, { 'src/cart.js': 'syntax error(' });
  await expect.poll(stateOf(core, 'a')).toBe('failing');
  writeFiles(cwd, { 'src/cart.js': cart() });
  await expect.poll(stateOf(core, 'a')).toBe('ready');
  rig.commit(rig.shop, { 'notes.txt': 'b\n' });
  await expect
    .poll(async () => (await core.get('a')).verdict)
    .toMatchObject({ state: 'failing', conflicts: ['notes.txt'] });
  expect(new Set(checkedTrees(rig)).size).toBe(checkedTrees(rig).length);
});

test('work is checked merged with its base, and a failure that the base has too says so', async ({
  rig,
  core,
  agent,
}) => {
  openShop(rig);
  await agent('a', NOTES);
  rig.commit(rig.shop, {
    'test/notes.test.js': tests({ 'has no notes': "assert(!require('node:fs').existsSync('notes.txt'))" }),
  });
  expect((await verdictOf(core, 'a')).check).toMatchObject({ failedTests: ['has no notes'], baseFails: false });
  rig.commit(rig.shop, { 'test/notes.test.js': tests({ 'never passes': 'assert(false)' }) });
  expect(await verdictOf(core, 'a')).toMatchObject({
    summary: '1 test fails: "never passes" (also on main)',
    check: { baseFails: true },
  });
});

test('a test that fails and then passes is flaky, and the work is ready', async ({ rig, core, agent }) => {
  openShop(rig);
  const marker = JSON.stringify(join(rig.home, 'tried'));
  const body = `const fs = require('node:fs'); const was = fs.existsSync(${marker}); fs.writeFileSync(${marker}, ''); assert(was)`;
  rig.commit(rig.shop, { 'test/moody.test.js': tests({ 'is moody': body }) });
  await agent('a', NOTES);
  expect(await verdictOf(core, 'a')).toMatchObject({
    state: 'ready',
    flags: [{ kind: 'flaky', text: expect.stringContaining('is moody') }],
  });
  await rig.muster('land', 'a');
});

test('an unknown runner gives its exit code, and JUnit XML gives its counts', FULL, async ({ rig, core, agent }) => {
  openShop(rig, { check: 'test ! -e bad || exit 3; node --test --test-reporter=junit > report.xml' });
  await agent('bad', { bad: '' });
  expect((await verdictOf(core, 'bad')).check).toMatchObject({ exitCode: 3, failedTests: [] });
  await agent('fewer', { 'test/cart.test.js': tests({ renamed: CART_TESTS['counts quantity'] }) });
  expect(await verdictOf(core, 'fewer')).toMatchObject({ state: 'suspect', summary: '1 test fewer than on main' });
});

test('unchecked work says why, and is checked once it can be', async ({ rig, core, agent }) => {
  rig.commit(rig.shop, { 'package.json': '{ "scripts": { "test": "node --test" } }\n' });
  await agent('a', { 'a.js': '// eslint-disable-next-line\nlet a;\n' });
  expect(await verdictOf(core, 'a')).toMatchObject({
    state: 'unchecked',
    reason: 'no-check',
    proposedCheck: 'npm run test',
    flags: [{ kind: 'suppression', file: 'a.js', line: 1 }],
  });
  rig.write(WORKSPACE_FILE, 'check: no-such-runner\n');
  expect(await verdictOf(core, 'a')).toMatchObject({ state: 'unchecked', reason: 'unconfirmed' });
  await rig.muster('setup', rig.shop, '--confirm');
  await expect
    .poll(async () => (await core.get('a')).verdict)
    .toMatchObject({ state: 'unchecked', summary: expect.stringContaining('no-such-runner: command not found') });
  rig.write(WORKSPACE_FILE, 'check: "true"\n');
  await rig.muster('setup', rig.shop, '--confirm');
  await expect.poll(stateOf(core, 'a')).toBe('suspect');
});

test('with automatic checks off, nothing runs until the user asks', FULL, async ({ rig, core, agent }) => {
  openShop(rig);
  await core.call('preferences.set', { autoCheck: false });
  await agent('a', NOTES);
  await expect.poll(async () => (await core.get('a')).verdict.reason).toBe('not-automatic');
  expect(checkedTrees(rig)).toEqual([]);
  expect((await verdictOf(core, 'a')).state).toBe('ready');
  await verdictOf(core, 'a', { fresh: true });
  expect(checkedTrees(rig)).toHaveLength(3);
});

test('open to-dos, an unfinished merge and an interrupted turn are incomplete', async ({ rig, core, agent }) => {
  openShop(rig);
  await agent('todo', `${edits(NOTES)}\ntodo "Write the docs"`);
  expect(await verdictOf(core, 'todo')).toMatchObject({
    state: 'incomplete',
    summary: '1 to-do open: Write the docs',
    work: { state: 'ready' },
  });
  await core.call('verdict.dismiss', { agent: 'todo', turnAt: (await core.get('todo')).lastTurn.at });
  expect((await verdictOf(core, 'todo')).state).toBe('ready');

  rig.commit(rig.shop, { 'notes.txt': 'b\n' });
  await rig.muster('update', 'todo', '--hand-back');
  expect(await verdictOf(core, 'todo')).toMatchObject({
    state: 'incomplete',
    summary: '1 unresolved conflict: notes.txt',
  });

  const never = gate();
  await core.start('cut', 'codex', {
    view: 'chat',
    prompt: rig.model.script('Wait', [{ text: 'Never', gate: never }]),
  });
  await never.reached;
  expect((await core.wait('cut', 'working')).verdict).toBeUndefined();
  expect((await rig.run(['check', 'cut', '--timeout', '0.1'])).code).toBe(124);
  await rig.muster('interrupt', 'cut');
  expect(await verdictOf(core, 'cut')).toMatchObject({ state: 'incomplete', summary: 'Its turn was interrupted' });
});

test('suspect work lands only with --yes, and is then landed until its next turn', async ({ rig, core, agent }) => {
  openShop(rig);
  await agent('a', { ...SKIPPED, ...NOTES });
  const { code, stderr } = await rig.run(['land', 'a']);
  expect([code, filesOn(rig).includes('notes.txt')]).toEqual([1, false]);
  expect(stderr).toMatch(/a is suspect\. A test is skipped \(test\/cart.test.js:7\).*confirm with --yes/);
  expect((await rig.run(['land', 'a', '--skip-check'])).stderr).toMatch(/a is suspect.*confirm with --yes/);
  await rig.muster('land', 'a', '--yes');
  expect(await verdictOf(core, 'a')).toMatchObject({ state: 'landed', commit: rig.git(rig.shop, 'rev-parse', 'main') });
  await core.turn('a', `Add coupons\n${says('I give up.')}`);
  expect([(await verdictOf(core, 'a')).state, (await core.get('a')).title]).toEqual(['unchanged', 'Add coupons']);
});

test('an agent in place is judged on its own changes, until they are committed', FULL, async ({ rig, core, agent }) => {
  openShop(rig);
  await agent('a', SKIPPED, { worktree: undefined });
  expect(await verdictOf(core, 'a')).toMatchObject({ state: 'suspect', base: undefined });
  rig.git(rig.shop, 'commit', '-am', 'Take it');
  expect((await verdictOf(core, 'a')).state).toBe('landed');
  const runs = checkedTrees(rig).length;
  writeFiles(rig.shop, { 'src/cart.js': 'mine' });
  expect([(await verdictOf(core, 'a')).state, checkedTrees(rig).length]).toEqual(['landed', runs]);
});

test(
  'bad work that an agent in place has committed stays failing after another commit',
  FULL,
  async ({ rig, core, agent }) => {
    openShop(rig);
    await agent('a', `${edits(BROKEN)}\n$ git commit -am Own`, { worktree: undefined });
    expect((await verdictOf(core, 'a')).state).toBe('failing');
    rig.commit(rig.shop, NOTES);
    expect((await verdictOf(core, 'a')).state).toBe('failing');
  },
);

test('with no check, a secret lands only with --yes', FULL, async ({ rig, agent }) => {
  await agent('a', { 'key.pem': ['-----BEGIN', 'PRIVATE', 'KEY-----\n'].join(' ') });
  expect((await rig.run(['land', 'a'])).stderr).toMatch(/A private key is added \(key.pem:1\).*--yes/);
  expect(filesOn(rig)).not.toContain('key.pem');
  await rig.muster('land', 'a', '--yes');
  expect(filesOn(rig)).toContain('key.pem');
});

test(
  'edits are noticed in folders that are new or made again, in a packed base and in the set-up',
  FULL,
  async ({ rig, core, agent }) => {
    rig.git(rig.shop, 'checkout', '-b', 'feature/x');
    const writeCheck = (check) => writeSetup(rig, `check: "${check}"\n`);
    writeCheck('! grep -r bad own');
    const cwd = await agent('a', '$ mkdir own; echo good > own/a.txt');
    const becomes = async (state, change) => {
      change();
      await expect.poll(stateOf(core, 'a')).toBe(state);
    };
    await verdictOf(core, 'a');
    rig.git(cwd, 'stash', '-u');
    await becomes('unchanged', () => {});
    await becomes('ready', () => rig.git(cwd, 'stash', 'pop'));
    await becomes('failing', () => writeFiles(cwd, { 'own/a.txt': 'bad' }));
    await becomes('ready', () => {
      mkdirSync(join(cwd, 'own/new/empty'), { recursive: true });
      writeFiles(cwd, { 'own/a.txt': 'good' });
    });
    await becomes('failing', () => writeFiles(cwd, { 'own/new/empty/b.txt': 'bad' }));
    await becomes('ready', () => {
      rig.git(rig.shop, 'pack-refs', '--all');
      rmSync(join(cwd, 'own/new'), { recursive: true });
    });
    await becomes('failing', () => rig.commit(rig.shop, { 'own/base.txt': 'bad' }));
    await becomes('unchecked', () => writeCheck('true'));
  },
);

test('a lost worktree and a plain folder have no verdict to trust', FULL, async ({ rig, core, agent }) => {
  openShop(rig);
  const cwd = await agent('a', NOTES);
  await expect.poll(stateOf(core, 'a')).toBe('ready');
  rmSync(cwd, { recursive: true });
  await expect.poll(stateOf(core, 'a')).toBe('unchecked');
  rig.write('plain/a.txt', '');
  await agent('b', NOTES, { cwd: join(rig.home, 'plain'), worktree: undefined });
  expect(await verdictOf(core, 'b')).toMatchObject({ state: 'unchecked', reason: 'no-repository' });
});

test('the agent on screen is checked before those that have waited longer', async ({ rig, core, agent }) => {
  const held = shellGate(rig);
  openShop(rig, { before: `${held.command}; ls *.who >> ~/order 2> /dev/null` });
  for (const name of ['a', 'b', 'c']) await agent(name, { [`${name}.who`]: '' });
  await held.reached();
  await expect.poll(async () => (await core.get('c')).verdict.summary).toBe('Waiting for other checks');
  core.host.openSession('window', () => {}).send({ type: 'front', agentIds: [(await core.get('c')).id] });
  held.open();
  await expect.poll(stateOf(core, 'b')).toBe('ready');
  expect(rig.read('order').split('\n').slice(0, 3)).toEqual(['a.who', 'c.who', 'b.who']);
});

test('a check of files that have changed since is stopped', FULL, async ({ rig, core, agent }) => {
  const held = shellGate(rig);
  openShop(rig, { before: `if test -e slow; then ${held.command}; fi` });
  await agent('a', { slow: '' });
  await held.reached();
  await core.turn('a', `$ mv slow quick`);
  await expect.poll(stateOf(core, 'a')).toBe('ready');
});

test(
  'a check outlasts the host and is not run again, and a base that moved meanwhile is noticed',
  FULL,
  async ({ rig, host }) => {
    const held = shellGate(rig);
    openShop(rig, { before: held.command });
    await host.agent('a', NOTES);
    await held.reached();
    await killHost(rig);
    held.open();
    await expect.poll(stateOf(host, 'a')).toBe('ready');
    await killHost(rig);
    expect([(await rig.muster('status', 'a')).verdict.state, checkedTrees(rig).length]).toEqual(['ready', 2]);
    await rig.muster('quit');
    rig.commit(rig.shop, BROKEN);
    expect((await rig.muster('status', 'a')).verdict.state).not.toBe('ready');
  },
);

test('a title comes from the task, from the provider where that is long, and from the user', async ({
  rig,
  core,
  agent,
}) => {
  writeSetup(rig);
  await agent('a', '## Please fix the **cart** total. It ignores quantity.\ntitle "Cart total"');
  await agent('b', `${'Look into the way that totals are rounded and '.repeat(3)}\ntitle "Rounding of totals"`);
  await agent('c');
  const titles = async () => (await core.call('agent.list')).map(({ title }) => title);
  expect(await titles()).toEqual(['Fix the cart total', 'Rounding of totals', 'c']);
  await rig.muster('title', 'a', 'Mine\n<b>now</b>');
  expect((await titles())[0]).toBe('Mine <b>now</b>');
  expect((await rig.muster('title', 'a', '')).title).toBe('Fix the cart total');
});

test("a long task in Claude Code's terminal gets the title that Claude gives it", FULL, async ({ core }) => {
  await core.start('a', 'claude', { view: 'terminal' });
  await core.turn('a', 'Look into the way that totals are rounded and '.repeat(3));
  await expect.poll(async () => (await core.get('a')).title).toBe('A task');
});
