// A merge that is handed back is a state of its own, and no comparison shows the base's work as the agent's.
// @module-tag full
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { edits, promptsIn } from '../rig/scripted.ts';
import { someQuick } from '../rig/tiers.ts';
import { changedPaths, filesOn, list, test } from '../rig/work.ts';

const RESOLVE = "$ sed -i '/^[<=>]/d' list.txt";

/** `one` and `two` change the same line, and `one` adds a file and lands. Returns the folder of `two`, with the conflict in it. */
async function handBack({ rig, core, agent }) {
  await agent('one', { 'list.txt': list({ 5: 'one' }), 'feature.txt': 'feature\n' });
  const cwd = await agent('two', { 'list.txt': list({ 5: 'two' }) });
  await rig.muster('land', 'one');
  await rig.muster('update', 'two', '--hand-back');
  await core.wait('two', 'idle');
  return cwd;
}

async function revert(core, agent, path, scope = 'base') {
  const { from, to } = await core.call('review.changes', { agent, scope });
  return core.call('review.revert', { agent, from, to, path });
}

someQuick(test, ['merge', 'squash', 'rebase'])(
  'a hand-back that is resolved shows as resolved, lists its own work, and lands by %s',
  async (strategy, { rig, core, agent }) => {
    const cwd = await handBack({ rig, core, agent });
    expect((await core.get('two')).git.merge.conflicts).toEqual([{ path: 'list.txt', kind: 'markers' }]);
    await core.turn('two', RESOLVE);
    expect([await changedPaths(core, 'two'), await rig.muster('radar')]).toEqual([['list.txt'], []]);
    expect((await core.get('two')).git).toMatchObject({ behind: 0, merge: { isOpen: true, conflicts: [] } });
    await expect(revert(core, 'two', 'feature.txt')).rejects.toThrow();

    expect((await rig.muster('land', 'two', '--strategy', strategy)).files).toEqual(['list.txt']);
    expect([rig.read('shop/feature.txt'), rig.read('shop/list.txt')]).toEqual(['feature\n', list({ 5: 'two\none' })]);
    expect([rig.git(cwd, 'status', '--short'), (await core.get('two')).git.merge]).toEqual(['', undefined]);
  },
);

test('an open merge is asked for again, and comes back from the archive still open', async ({ rig, core, agent }) => {
  const cwd = await handBack({ rig, core, agent });
  await rig.muster('update', 'two', '--hand-back');
  await core.wait('two', 'idle');
  expect(promptsIn(rig, cwd).at(-1)).toContain('still conflicts in list.txt');
  await rig.muster('rm', 'two');
  await rig.muster('archive', 'restore', 'two');
  expect([rig.git(cwd, 'rev-parse', 'MERGE_HEAD'), await changedPaths(core, 'two')]).toEqual([
    rig.git(rig.shop, 'rev-parse', 'main'),
    ['list.txt'],
  ]);
  expect((await rig.run(['land', 'two'])).stderr).toContain('conflict markers in list.txt');
  await core.turn('two', RESOLVE);
  expect((await rig.muster('land', 'two')).files).toEqual(['list.txt']);
});

someQuick(test, [
  ['left in the files', "sed -i '/^[<=]/d' list.txt"],
  ['staged', "sed -i '/^[<=]/d' list.txt; git add list.txt"],
  ['committed', "sed -i '/^[=>]/d' list.txt; git commit -am Merged"],
])('one marker that is %s is refused by name', async ([, command], { rig, core, agent }) => {
  await handBack({ rig, core, agent });
  await core.turn('two', `$ ${command}`);
  for (const way of ['land', 'update'])
    expect((await rig.run([way, 'two'])).stderr).toContain('conflict markers in list.txt');
  expect(rig.read('shop/list.txt')).toBe(list({ 5: 'one' }));
});

const KINDS = {
  binary: ["printf 'agent\\0' > logo.bin", { 'logo.bin': 'main\0' }, 'logo.bin'],
  'modify and delete': ['echo more >> old.txt', 'old.txt', 'old.txt'],
  'delete and modify': ['rm old.txt', { 'old.txt': 'changed on main\n' }, 'old.txt'],
  rename: ['mv old.txt mine.txt', ['mv', 'old.txt', 'theirs.txt'], 'mine.txt'],
  mode: ['echo "#!/bin/sh" > tool; chmod -x tool', { tool: '#!/bin/sh\n' }, 'tool'],
};

someQuick(
  test,
  Object.keys(KINDS).flatMap((kind) => ['mine', 'theirs'].map((side) => [kind, side])),
)('a conflict of %s blocks the landing by name, until %s is taken', async ([kind, side], { rig, core, agent }) => {
  const [command, onMain, path] = KINDS[kind];
  rig.commit(rig.shop, { 'logo.bin': 'old\0', 'old.txt': list() });
  const cwd = await agent('a', `$ ${command}; echo own > own.txt`);
  const conflicted = (folder, commit) =>
    rig.git(folder, 'ls-tree', commit, 'logo.bin', 'old.txt', 'mine.txt', 'theirs.txt', 'tool');
  if (typeof onMain === 'string') rig.git(rig.shop, 'rm', onMain);
  if (Array.isArray(onMain)) rig.git(rig.shop, ...onMain);
  rig.commit(rig.shop, { ...(onMain.length ? {} : onMain), 'news.txt': 'news\n' });
  await rig.muster('update', 'a', '--hand-back');
  await core.wait('a', 'idle');
  const sides = { mine: conflicted(cwd, 'HEAD'), theirs: conflicted(rig.shop, 'main') };

  expect(await changedPaths(core, 'a')).not.toContain('news.txt');
  const { stderr } = await rig.run(['land', 'a']);
  expect([stderr, conflicted(rig.shop, 'main')]).toEqual([expect.stringContaining(path), sides.theirs]);
  expect(stderr).toContain('muster resolve a');
  await rig.muster('resolve', 'a', side);
  await rig.muster('land', 'a');
  expect([conflicted(rig.shop, 'main'), filesOn(rig)]).toEqual([
    sides[side],
    expect.arrayContaining(['news.txt', 'own.txt']),
  ]);
});

test("what an update brings in is not new since the last review, nor a turn's", async ({ rig, core, agent }) => {
  await agent('a', { 'list.txt': list({ 1: 'a' }) });
  const { seq } = (await core.rows('a')).at(-1);
  await core.call('review.finish', { agent: 'a', to: (await rig.muster('diff', 'a')).to });
  await agent('other', { 'other.txt': 'other\n', 'list.txt': list({ 20: 'other' }) });
  await rig.muster('land', 'other');
  await rig.muster('update', 'a');
  expect(await changedPaths(core, 'a', 'unreviewed')).toEqual([]);
  await expect(revert(core, 'a', 'other.txt', 'unreviewed')).rejects.toThrow();
  await core.turn('a', edits({ 'new.txt': 'new\n' }));
  expect(await changedPaths(core, 'a', 'unreviewed')).toEqual(['new.txt']);

  await revert(core, 'a', 'list.txt', seq);
  await rig.muster('land', 'a');
  expect([rig.read('shop/other.txt'), rig.read('shop/list.txt')]).toEqual(['other\n', list({ 20: 'other' })]);
});

test("no consent lets an undo take a colleague's lines out", async ({ rig, core, agent }) => {
  await agent('a', { 'list.txt': list({ 5: 'a' }) });
  await rig.muster('land', 'a');
  rig.commit(rig.shop, { 'list.txt': list({ 5: 'a, improved by a colleague' }) });
  await rig.muster('update', 'a');
  expect((await rig.run(['undo', 'a', '--force'])).stderr).toContain('Changes from main have come into list.txt');
  expect(await changedPaths(core, 'a')).toEqual([]);
});

/** Each takes back the agent's last turn, which changed `path`. */
const TAKING_BACK = {
  undo: (core) => core.call('turn.undo', { agent: 'a', force: true }),
  revert: (core, path, seq) => revert(core, 'a', path, seq),
};

test.for(Object.keys(TAKING_BACK).flatMap((way) => ['binary', 'modify and delete'].map((kind) => [way, kind])))(
  'to %s a turn does not settle a conflict of %s against the base',
  async ([way, kind], { rig, core, agent }) => {
    const [command, onMain, path] = KINDS[kind];
    rig.commit(rig.shop, { 'logo.bin': 'old\0', 'old.txt': list() });
    await agent('a', `$ ${command}`);
    const { seq } = (await core.rows('a')).at(-1);
    if (typeof onMain === 'string') rig.git(rig.shop, 'rm', onMain);
    rig.commit(rig.shop, onMain.length ? {} : onMain);
    const base = rig.git(rig.shop, 'rev-parse', 'main');
    await rig.muster('update', 'a', '--hand-back');
    await core.wait('a', 'idle');

    await expect(TAKING_BACK[way](core, path, seq)).rejects.toThrow(`conflict with main in ${path}`);
    expect((await rig.run(['land', 'a'])).stderr).toContain(`unresolved conflict in ${path}`);
    await revert(core, 'a', path);
    expect([await changedPaths(core, 'a'), rig.git(rig.shop, 'rev-parse', 'main')]).toEqual([[], base]);
  },
);

test("an undo that leaves the base's side of a conflict can be redone", async ({ rig, core, agent }) => {
  const cwd = await agent('a', { 'new.bin': 'agent\0' });
  rig.commit(rig.shop, { 'new.bin': 'main\0' });
  await core.turn('a', "$ printf 'main\\0' > new.bin");
  await core.turn('a', "$ printf 'again\\0' > new.bin");
  await rig.muster('update', 'a', '--hand-back');
  await core.wait('a', 'idle');
  await rig.muster('undo', 'a');
  expect(rig.read(join(cwd, 'new.bin'))).toBe('main\0');
  await rig.muster('redo', 'a');
  expect(rig.read(join(cwd, 'new.bin'))).toBe('again\0');
  expect((await rig.run(['land', 'a'])).stderr).toContain('unresolved conflict in new.bin');
});

test("a revert since the last review gives a binary conflict the base's version", async ({ rig, core, agent }) => {
  rig.commit(rig.shop, { 'logo.bin': 'old\0' });
  await agent('a', { 'own.txt': 'own\n' });
  await core.call('review.finish', { agent: 'a', to: (await rig.muster('diff', 'a')).to });
  await core.turn('a', `$ ${KINDS.binary[0]}`);
  rig.commit(rig.shop, { 'logo.bin': 'main\0' });
  await rig.muster('update', 'a', '--hand-back');
  await core.wait('a', 'idle');
  await revert(core, 'a', 'logo.bin', 'unreviewed');
  await rig.muster('land', 'a');
  expect(rig.read('shop/logo.bin')).toBe('main\0');
});

test.for(Object.keys(TAKING_BACK))(
  'to %s a turn does not take out the same change by a colleague',
  async (way, { rig, core, agent }) => {
    const cwd = await agent('a', { 'list.txt': list({ 5: 'fixed', 15: 'a' }) });
    const { seq } = (await core.rows('a')).at(-1);
    rig.commit(rig.shop, { 'list.txt': list({ 5: 'fixed' }) });
    await rig.muster('update', 'a');
    await expect(TAKING_BACK[way](core, 'list.txt', seq)).rejects.toThrow('Changes from main have come into list.txt');
    expect(rig.read(join(cwd, 'list.txt'))).toBe(list({ 5: 'fixed', 15: 'a' }));
  },
);

test("a turn that has landed is undone beside a colleague's change to its file", async ({ rig, agent }) => {
  await agent('a', { 'list.txt': list({ 5: 'a' }) });
  await rig.muster('land', 'a');
  rig.commit(rig.shop, { 'list.txt': list({ 5: 'a', 15: 'colleague' }) });
  await rig.muster('update', 'a');
  await rig.muster('undo', 'a');
  await rig.muster('land', 'a');
  expect(rig.read('shop/list.txt')).toBe(list({ 15: 'colleague' }));
});

test('changes in a submodule are reviewed, named by an undo, and land only once they are pushed', async ({
  rig,
  core,
  agent,
}) => {
  const library = rig.repository('library', { 'lib.txt': 'lib\n' });
  rig.git(rig.home, 'config', '--global', 'protocol.file.allow', 'always');
  rig.git(rig.shop, 'submodule', 'add', library, 'lib');
  rig.git(rig.shop, 'commit', '-m', 'Add the library');
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  await core.turn('a', '$ echo changed > lib/lib.txt');
  expect(await changedPaths(core, 'a')).toEqual(['a.txt', 'lib/lib.txt']);
  expect((await rig.muster('diff', 'a')).patch).toContain('+changed');
  expect([(await rig.muster('undo', 'a')).kept, rig.read(join(cwd, 'lib/lib.txt'))]).toEqual([['lib'], 'changed\n']);

  expect((await rig.run(['land', 'a'])).stderr).toMatch(/submodule lib\b/);
  await core.turn('a', '$ git -C lib commit -am Changed');
  expect((await rig.run(['land', 'a'])).stderr).toMatch(/submodule lib\b.*push/);
  expect(filesOn(rig)).not.toContain('a.txt');
  await core.turn('a', '$ git -C lib push origin HEAD:refs/heads/changed');
  await rig.muster('land', 'a');
  expect(rig.git(rig.shop, 'rev-parse', 'main:lib')).toBe(rig.git(library, 'rev-parse', 'changed'));
});

test('a merge that is aborted by hand is no longer open', async ({ rig, core, agent }) => {
  const cwd = await handBack({ rig, core, agent });
  rig.git(cwd, 'merge', '--abort');
  rmSync(join(cwd, 'README.md'));
  writeFiles(cwd, { 'list.txt': list() });
  expect(await changedPaths(core, 'two')).toEqual(['README.md']);
  await rig.muster('land', 'two');
  expect([existsSync(join(rig.shop, 'README.md')), rig.read('shop/list.txt')]).toEqual([false, list({ 5: 'one' })]);
});

test.for([
  ['rebase', 'git commit -am Own; git rebase main; git add -A; GIT_EDITOR=true git rebase --continue'],
  ['stash', 'git stash; git merge main; git stash pop; git add -A'],
])(
  "markers from the agent's own %s do not land, and an example of them does",
  async ([, command], { rig, core, agent }) => {
    await agent('a', {
      'list.txt': list({ 5: 'a' }),
      'help.txt': '<<<<<<< HEAD\n=======\n>>>>>>> 1234567 (Example)\n',
    });
    rig.commit(rig.shop, { 'list.txt': list({ 5: 'main' }) });
    await core.turn('a', `$ ${command}`);
    expect((await rig.run(['land', 'a'])).stderr).toContain('conflict markers in list.txt.');
    await core.turn('a', RESOLVE);
    expect((await rig.muster('land', 'a')).files).toEqual(['help.txt', 'list.txt']);
  },
);

test("a binary conflict of the agent's own cherry-pick does not land until a side is staged", async ({
  rig,
  core,
  agent,
}) => {
  rig.commit(rig.shop, { 'logo.bin': '\0base' });
  const cwd = await agent('a', { 'list.txt': list({ 5: 'a' }) });
  rig.commit(cwd, { 'logo.bin': '\0own', 'list.txt': list({ 5: 'a' }) });
  rig.git(rig.shop, 'switch', '-c', 'other');
  rig.commit(rig.shop, { 'logo.bin': '\0other', 'list.txt': list({ 5: 'other' }) });
  rig.git(rig.shop, 'switch', 'main');
  // Keeping its own side of a text file resolves that conflict, staged or not.
  await core.turn('a', '$ git cherry-pick other; git checkout --ours list.txt');
  expect((await rig.run(['land', 'a'])).stderr).toMatch(/a still has an unresolved conflict in logo.bin[^,]*$/);
  expect(rig.read('shop/logo.bin')).toBe('\0base');
  await core.turn('a', '$ git add logo.bin');
  await rig.muster('land', 'a');
  expect([rig.read('shop/logo.bin'), rig.read('shop/list.txt')]).toEqual(['\0own', list({ 5: 'a' })]);
});
