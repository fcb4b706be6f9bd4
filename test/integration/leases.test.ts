// Operations own the checkouts that they write, name what was shown, and outlast the host.
// @module-tag full
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { running, writeFiles } from '../rig/rig.ts';
import { edits, killHost, promptsIn, shellGate } from '../rig/scripted.ts';
import { QUICK } from '../rig/tiers.ts';
import { changedPaths, filesOn, list, stateOf, test, writeSetup } from '../rig/work.ts';

const outcomeOf = async (host, agent) => {
  await expect.poll(async () => (await host.get(agent)).operation?.state).toMatch(/done|failed/);
  return (await host.get(agent)).operation;
};

test(
  "a message waits for the landing, so undoing its turn takes nothing of a colleague's off main",
  QUICK,
  async ({ rig, core, agent }) => {
    const gate = shellGate(rig);
    writeSetup(rig, `check: ${gate.command}\n`);
    const cwd = await agent('a', { 'a.txt': 'a\n' });
    rig.commit(rig.shop, { 'colleague.txt': 'theirs\n' });
    const landing = core.call('land.start', { agent: 'a' });
    await gate.reached();
    await core.send('a', edits({ 'late.txt': 'late\n' }));
    expect(await core.get('a')).toMatchObject({ queued: 1, queuedReason: 'Waiting for the landing of a' });
    expect(promptsIn(rig, cwd)).toHaveLength(1);
    gate.open();
    expect((await landing).files).toEqual(['a.txt']);
    await core.wait('a', 'idle');

    expect((await rig.muster('undo', 'a')).files).toEqual(['late.txt']);
    expect((await rig.run(['land', 'a'])).stderr).toContain('has no changes to land on main');
    expect(filesOn(rig)).toEqual(expect.arrayContaining(['a.txt', 'colleague.txt']));
  },
);

test.for(['merge', 'rebase', 'pull'])(
  "a turn in which the agent brings in the base by git %s holds none of the base's changes",
  async (verb, { rig, core, agent }) => {
    const cwd = await agent('a', '$ echo a > a.txt; git add a.txt; git commit -m Own');
    rig.commit(rig.shop, { 'colleague.txt': 'theirs\n' });
    await core.turn('a', `$ git ${verb === 'pull' ? 'pull --no-rebase .' : verb} main; echo b > b.txt`);
    expect(rig.read(join(cwd, 'colleague.txt'))).toBe('theirs\n');
    expect((await rig.muster('undo', 'a')).files).toEqual(['b.txt']);
    expect((await rig.muster('land', 'a')).files).toEqual(['a.txt']);
    expect(filesOn(rig)).toContain('colleague.txt');
  },
);

test("a landing waits for a turn in the user's own checkout, and holds the next one back", async ({
  rig,
  core,
  agent,
}) => {
  const gate = shellGate(rig);
  await agent('a', { 'a.txt': 'a\n' });
  await agent('here', undefined, { worktree: undefined });
  await core.send('here', `$ echo x > x.txt; ${gate.command}`);
  await gate.reached();
  const landing = core.call('land.start', { agent: 'a' });
  await expect.poll(async () => (await core.get('a')).operation?.text).toContain('Waiting for here to end its turn');
  await core.send('here', '$ cp a.txt seen.txt');
  expect(filesOn(rig)).not.toContain('a.txt');
  gate.open();
  await landing;
  await core.wait('here', 'idle');
  expect(rig.read('shop/seen.txt')).toBe('a\n');
  const undone = [await rig.muster('undo', 'here'), await rig.muster('undo', 'here')];
  expect([undone.map(({ files }) => files), rig.read('shop/a.txt')]).toEqual([[['seen.txt'], ['x.txt']], 'a\n']);
});

test('a landing takes the tree that was shown, or nothing', QUICK, async ({ rig, core, agent }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `check: ${gate.command}\n`);
  await agent('first', { 'first.txt': '' });
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  const { to: reviewed } = await rig.muster('diff', 'a');
  await core.turn('a', edits({ 'unreviewed.txt': '' }));
  for (const command of ['land', 'update'])
    expect((await rig.run([command, 'a', '--tree', reviewed])).stderr).toContain('changed since you saw it');

  const ahead = core.call('land.start', { agent: 'first' });
  await gate.reached();
  const queued = core.call('land.start', { agent: 'a' }).catch(({ code }) => code);
  await expect.poll(async () => (await core.get('a')).git.landing).toBe('queued');
  writeFiles(cwd, { 'sneaked.txt': '' });
  gate.open();
  await Promise.all([ahead, queued]);
  expect(filesOn(rig)).not.toContain('sneaked.txt');
  expect(existsSync(join(cwd, 'sneaked.txt'))).toBe(true);
});

test('the same key twice is done once', QUICK, async ({ rig, core, agent }) => {
  const cwd = await agent('a', { 'a.txt': '1\n' });
  await core.turn('a', edits({ 'a.txt': '2\n' }));
  const undo = () => rig.muster('undo', 'a', '--key', 'k');
  const [first, ...others] = [...(await Promise.all([undo(), undo()])), await undo()];
  expect([others, rig.read(join(cwd, 'a.txt'))]).toEqual([[first, first], '1\n']);
  const landed = await rig.muster('land', 'a', '--key', 'l');
  await agent('other', { 'other.txt': '' });
  expect((await rig.run(['land', 'other', '--key', 'l'])).stderr).toContain('was used for the landing of a');
  await core.turn('a', edits({ 'b.txt': '' }));
  expect([await rig.muster('land', 'a', '--key', 'l'), filesOn(rig).includes('b.txt')]).toEqual([landed, false]);
});

test('a landing of Merge uses the message for committed work, and the next one proposes its own task', async ({
  rig,
  core,
  agent,
}) => {
  const messages = () => rig.git(rig.shop, 'log', '--format=%s').split('\n');
  await agent('a', 'Add the tax column\n$ echo a > a.txt; git add a.txt; git commit -m Own');
  expect((await core.call('land.preview', { agent: 'a' })).messages).toMatchObject({
    merge: undefined,
    rebase: undefined,
  });
  await rig.muster('land', 'a', '--message', 'Typed by hand');
  expect(messages()).toEqual(expect.arrayContaining(['Typed by hand', 'Own']));
  await core.turn('a', 'Round the total\n$ echo b > b.txt');
  await rig.muster('land', 'a');
  expect(messages()[0]).toBe('Round the total');
});

test.for([
  ['lands', 'true', 'done'],
  ['fails', 'echo Error: out of stock; false', 'failed'],
])(
  'a landing whose host is killed during the check %s all the same, and says so afterwards',
  async ([, ending, state], { rig, host }) => {
    const gate = shellGate(rig);
    writeSetup(rig, `check: "${gate.command}; ${ending}"\n`);
    const cwd = await host.agent('a', { 'a.txt': 'a\n' });
    host.call('land.start', { agent: 'a' }).catch(() => {});
    await gate.reached();
    await host.send('a', edits({ 'late.txt': '' }));
    await killHost(rig);
    expect([promptsIn(rig, cwd).length, (await host.get('a')).queuedReason]).toEqual([
      1,
      'Waiting for the landing of a',
    ]);
    await host.call('agent.interrupt', { agent: 'a', drop: true }).catch(() => {});
    gate.open();
    expect(await outcomeOf(host, 'a')).toMatchObject({
      state,
      text: expect.stringMatching(/^Landed on main|out of stock/),
    });
    expect(filesOn(rig).includes('a.txt')).toBe(state === 'done');
    await killHost(rig);
    expect((await host.get('a')).operation.state).toBe(state);
  },
);

test('a quit during a landing holds, and the command says that the landing goes on later', async ({ rig, host }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `check: ${gate.command}\n`);
  await host.agent('a', { 'a.txt': 'a\n' });
  const landing = rig.run(['land', 'a']);
  await gate.reached();
  await rig.muster('quit');
  expect((await landing).stderr).toContain('continues when a host next starts');
  await expect.poll(() => running(rig, 'host.js')).toEqual([]);
  gate.open();
  await rig.muster('ps');
  expect([(await outcomeOf(host, 'a')).state, rig.read('shop/a.txt')]).toEqual(['done', 'a\n']);
});

test('an edit by hand during the check, to a file that the landing would rewrite, stops it', async ({ rig, agent }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `check: ${gate.command}\n`);
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  rig.commit(rig.shop, { 'list.txt': list({ 1: 'main' }) });
  const landing = rig.run(['land', 'a', '--strategy', 'squash']);
  await gate.reached();
  writeFiles(cwd, { 'list.txt': list({ 20: 'user' }) });
  gate.open();
  expect([(await landing).stderr, filesOn(rig).includes('a.txt')]).toEqual([
    expect.stringContaining('changed since you saw it'),
    false,
  ]);
});

test.for(['land', 'update'])(
  '%s changes nothing while the index of the worktree is locked',
  async (command, { rig, agent }) => {
    const cwd = await agent('a', { 'a.txt': 'a\n' });
    rig.commit(rig.shop, { 'list.txt': list({ 1: 'main' }) });
    const states = () => [stateOf(rig, cwd), stateOf(rig, rig.shop)];
    const before = states();
    const lock = join(rig.git(cwd, 'rev-parse', '--absolute-git-dir'), 'index.lock');
    writeFileSync(lock, '');
    const { stderr } = await rig.run([command, 'a']);
    rmSync(lock);
    expect([stderr, states()]).toEqual([expect.stringContaining(lock), before]);
    await rig.muster(command, 'a');
    expect([rig.git(cwd, 'status', '--short'), rig.read(join(cwd, 'list.txt'))]).toEqual(['', list({ 1: 'main' })]);
  },
);

test("a landing says what to do if the base's checkout has been deleted", async ({ rig, agent }) => {
  rig.git(rig.shop, 'worktree', 'add', '-b', 'release', '../release');
  await agent('a', { 'a.txt': '' }, { worktree: { base: 'release' } });
  const folder = join(rig.home, 'release');
  rmSync(folder, { recursive: true });
  expect((await rig.run(['land', 'a'])).stderr).toContain('git worktree remove');
  rig.git(rig.shop, 'worktree', 'remove', folder);
  await rig.muster('land', 'a');
  expect(filesOn(rig, 'release')).toContain('a.txt');
});

/** Git stops at the gate when it writes a `.slow` file, if `~/armed` is there. */
function slowCheckout(rig) {
  const gate = shellGate(rig);
  rig.write('bin/slow', `#!/bin/sh\nif test -e ~/armed && ! pwd | grep -q checks; then ${gate.command}; fi\ncat\n`);
  rig.git(rig.shop, 'config', 'filter.slow.smudge', join(rig.home, 'bin/slow'));
  rig.git(rig.shop, 'config', 'filter.slow.clean', 'cat');
  rig.commit(rig.shop, { '.gitattributes': '*.slow filter=slow\n', 'm.slow': 'old\n' });
  return async (working) => {
    rig.write('armed', '');
    working().catch(() => {});
    await gate.reached();
    await killHost(rig);
    gate.open();
  };
}

test('a landing that is killed between two files of the checkout is finished', async ({ rig, host }) => {
  const killDuring = slowCheckout(rig);
  const cwd = await host.agent('a', { 'a.txt': 'a\n', 'm.slow': 'new\n', 'z.txt': 'z\n' });
  await killDuring(() => host.call('land.start', { agent: 'a' }));
  expect((await outcomeOf(host, 'a')).state).toBe('done');
  expect(stateOf(rig, rig.shop)).toEqual(stateOf(rig, cwd));
  expect([rig.read('shop/m.slow'), rig.git(rig.shop, 'status', '--short')]).toEqual(['new\n', '']);
});

test('an undo that is killed between two files is finished, and can be redone', async ({ rig, host }) => {
  const killDuring = slowCheckout(rig);
  const cwd = await host.agent('a');
  const before = stateOf(rig, cwd);
  await host.turn('a', edits({ 'list.txt': list({ 1: 'a' }), 'm.slow': 'new\n', 'z.txt': 'z\n' }));
  const after = stateOf(rig, cwd);
  await killDuring(() => host.call('turn.undo', { agent: 'a' }));
  expect([(await outcomeOf(host, 'a')).state, stateOf(rig, cwd)]).toEqual(['done', before]);
  await rig.muster('redo', 'a');
  expect(stateOf(rig, cwd)).toEqual(after);
});

test('a hand-back that is killed in its merge is finished, and the agent is told once', async ({ rig, host }) => {
  const killDuring = slowCheckout(rig);
  const cwd = await host.agent('a', { 'list.txt': list({ 5: 'a' }) });
  rig.commit(rig.shop, { 'list.txt': list({ 5: 'main' }), 'm.slow': 'new\n' });
  await killDuring(() => host.call('land.update', { agent: 'a', handBack: true }));
  await expect.poll(() => promptsIn(rig, cwd).at(-1)).toContain('conflicts in list.txt');
  await host.wait('a', 'idle');
  expect([promptsIn(rig, cwd).length, rig.read(join(cwd, 'm.slow')), await changedPaths(host, 'a')]).toEqual([
    2,
    'new\n',
    ['list.txt'],
  ]);
});

test('a removal that is killed in its teardown is finished, with the work in the archive', async ({ rig, host }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `teardown: ${gate.command}\n`);
  const cwd = await host.agent('a', { 'a.txt': 'a\n' });
  host.call('agent.remove', { agent: 'a' }).catch(() => {});
  await gate.reached();
  await killHost(rig);
  gate.open();
  await expect.poll(() => existsSync(cwd)).toBe(false);
  await rig.muster('archive', 'restore', 'a');
  expect(rig.read(join(cwd, 'a.txt'))).toBe('a\n');
});
