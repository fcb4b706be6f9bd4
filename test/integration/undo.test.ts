// An undo takes exactly what it names, and each risk has its own consent.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { inOwnTerminal } from '../rig/outside.ts';
import { kill, processesOf, running, writeFiles } from '../rig/rig.ts';
import { edits, shellGate } from '../rig/scripted.ts';
import { changedPaths, list, test } from '../rig/work.ts';

const inPlace = { worktree: undefined };

test('a revert is undone by name, whatever turn came after it', async ({ rig, core, agent }) => {
  const cwd = await agent('a', { 'list.txt': list({ 2: 'two', 25: 'twenty-five' }) });
  const { from, to } = await core.call('review.changes', { agent: 'a' });
  const range = { agent: 'a', from, to, path: 'list.txt' };
  const [{ lines: _, ...hunk }] = (await core.call('review.file', range)).hunks;
  const { checkpoint } = await core.call('review.revert', { ...range, hunk });
  await core.turn('a', edits({ 'later.txt': 'later\n' }));
  await core.call('turn.undo', { agent: 'a', checkpoint });
  await expect(core.call('turn.undo', { agent: 'a', checkpoint })).rejects.toThrow('undone already');
  expect([rig.read(join(cwd, 'list.txt')), rig.read(join(cwd, 'later.txt'))]).toEqual([
    list({ 2: 'two', 25: 'twenty-five' }),
    'later\n',
  ]);
});

test('a file that an undo wrote back is no obstacle to an update', async ({ rig, agent }) => {
  const cwd = await agent('a', { 'list.txt': list({ 1: 'a' }) });
  await rig.muster('undo', 'a');
  rig.commit(rig.shop, { 'list.txt': list({ 9: 'main' }) });
  await rig.muster('update', 'a');
  expect(rig.read(join(cwd, 'list.txt'))).toBe(list({ 9: 'main' }));
});

test('a forced undo overwrites only what clashes, and asks each time', async ({ rig, agent }) => {
  const cwd = await agent('a', { 'list.txt': list({ 10: 'agent' }) });
  const edited = list({ 10: 'agent', 11: 'user', 29: 'user' });
  const text = () => rig.read(join(cwd, 'list.txt'));
  writeFiles(cwd, { 'list.txt': edited });
  for (let round = 0; round < 2; round++) {
    expect([(await rig.run(['undo', 'a'])).stderr, text()]).toEqual([
      expect.stringMatching(/clash.*list.txt.*--force/),
      edited,
    ]);
    await rig.muster('undo', 'a', '--force');
    expect(text()).toBe(list({ 29: 'user' }));
    await rig.muster('redo', 'a');
    expect(text()).toBe(edited);
  }
});

test('an undo takes the turn that was shown, and its consent covers only the files that were', async ({
  rig,
  core,
  agent,
}) => {
  const cwd = await agent('a', { 'a.txt': 'agent\n' });
  writeFiles(cwd, { 'a.txt': 'user\n' });
  const shown = () => core.call('turn.preview', { agent: 'a', direction: 'undo' });
  const { checkpoint, tree, clashes } = await shown();
  await core.turn('a', edits({ 'a.txt': 'second turn\n', 'b.txt': 'b\n' }));
  await expect(core.call('turn.undo', { agent: 'a', checkpoint, tree, force: true })).rejects.toThrow(
    'changed since they were shown',
  );
  expect([clashes, rig.read(join(cwd, 'a.txt')), rig.read(join(cwd, 'b.txt'))]).toEqual([
    ['a.txt'],
    'second turn\n',
    'b\n',
  ]);
});

test("an undo asks while another agent's turn runs in the folder, and --force is no answer to that", async ({
  rig,
  core,
  agent,
}) => {
  const gate = shellGate(rig);
  await agent('a', { 'a.txt': 'a\n' }, inPlace);
  await agent('b', undefined, inPlace);
  await core.send('b', `$ ${gate.command}; echo b > b.txt`);
  await gate.reached();
  expect((await rig.run(['undo', 'a', '--force', '--shared'])).stderr).toMatch(
    /b is at work in the same folder.*--now/,
  );
  expect(rig.read('shop/a.txt')).toBe('a\n');
  await rig.muster('undo', 'a', '--now');
  expect(existsSync(join(rig.shop, 'a.txt'))).toBe(false);
  gate.open();
  await core.wait('b', 'idle');
});

test('an undo also asks about a session that runs in another terminal', async ({ rig, core, agent }) => {
  const held = gate();
  await agent('a', { 'a.txt': 'a\n' }, inPlace);
  const { name } = await inOwnTerminal(rig, core, 'codex', rig.model.script('Think', [{ gate: held, text: 'Done' }]));
  await Promise.all([held.reached, core.wait(name, 'working')]);
  expect((await rig.run(['undo', 'a'])).stderr).toContain(`${name} is at work in the same folder`);
  expect(rig.read('shop/a.txt')).toBe('a\n');
  held.open();
});

test("an in-place review leaves out the user's edits between turns", async ({ rig, core, agent }) => {
  writeFiles(rig.shop, { 'before.txt': 'user\n' });
  await agent('a', '$ sed -i s/line.2$/agent/ list.txt', inPlace);
  writeFiles(rig.shop, { 'between.txt': 'user\n', 'list.txt': list({ 2: 'agent', 20: 'user' }) });
  await core.turn('a', edits({ 'a.txt': 'a\n' }));
  writeFiles(rig.shop, { 'after.txt': 'user\n' });
  const { from, to, patch } = await rig.muster('diff', 'a');
  expect([await changedPaths(core, 'a'), patch.includes('+user')]).toEqual([['a.txt', 'list.txt'], false]);
  await core.call('review.revert', { agent: 'a', from, to, path: 'list.txt' });
  expect(rig.read('shop/list.txt')).toBe(list({ 20: 'user' }));
});

test("in place, the user's line right beside the agent's is not shown, and a revert keeps it", async ({
  rig,
  core,
  agent,
}) => {
  await agent('a', { 'list.txt': list({ 5: 'agent' }), 'new.txt': 'agent\n' }, inPlace);
  rig.commit(rig.shop, { 'list.txt': list({ 5: 'agent', 6: 'user' }), 'new.txt': 'agent\nuser' });
  const { from, to, patch } = await rig.muster('diff', 'a');
  expect(patch.match(/^[-+]\w.*/gm)).toEqual(['-line 5', '+agent', '+agent']);
  for (const path of ['list.txt', 'new.txt']) await core.call('review.revert', { agent: 'a', from, to, path });
  expect([rig.read('shop/list.txt'), rig.read('shop/new.txt')]).toEqual([list({ 6: 'user' }), 'user']);
});

test('an undo lists the files first, marks a hand edit during the turn, and can keep it', async ({
  rig,
  core,
  agent,
}) => {
  const gate = shellGate(rig);
  await agent('a', undefined, inPlace);
  await core.send('a', `$ echo a > a.txt; ${gate.command}`);
  await gate.reached();
  writeFiles(rig.shop, { 'notes.md': 'user\n' });
  gate.open();
  await core.wait('a', 'idle');
  expect((await rig.run(['undo', 'a', '--dry-run'])).stdout).toBe(
    'a.txt\nnotes.md  no tool call of the turn names it\n',
  );
  expect(await rig.muster('undo', 'a', '--keep', 'notes.md')).toMatchObject({ files: ['a.txt'], kept: ['notes.md'] });
  expect([existsSync(join(rig.shop, 'a.txt')), rig.read('shop/notes.md')]).toEqual([false, 'user\n']);
});

test('a turn that a restart of the machine cut off can be undone, and no later edit goes unasked', async ({
  rig,
  host,
}) => {
  const held = shellGate(rig);
  rig.write('shop/notes.md', 'by hand\n');
  await host.agent('a', undefined, inPlace);
  await host.send('a', `$ echo overwritten > notes.md; ${held.command}`);
  await held.reached();
  kill(processesOf(rig.home));
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
  rig.write('shop/later.txt', 'by hand\n');
  await rig.muster('wait', 'a');
  expect((await rig.run(['undo', 'a'])).stderr).toMatch(/clash with this, in .*later.txt/);
  await rig.muster('undo', 'a', '--keep', 'later.txt', '--force');
  expect([rig.read('shop/notes.md'), rig.read('shop/later.txt')]).toEqual(['by hand\n', 'by hand\n']);
});

// A stopped agent confirms nothing, and a stopped keeper does not even report that the message went in.
test.for([
  ['scripted-agent.mjs', 'working'],
  ['keeper.js', 'idle'],
])(
  'what followed a message can be undone after a restart, though %s had said nothing of it',
  async ([silent, status], { rig, host }) => {
    rig.write('shop/notes.md', 'by hand\n');
    await host.agent('a', undefined, inPlace);
    kill(running(rig, silent), 'SIGSTOP');
    await host.send('a', 'Rewrite the notes');
    await expect.poll(() => host.rows('a')).toMatchObject([{ receipt: { state: 'sent' } }]);
    await expect.poll(() => host.get('a')).toMatchObject({ status });
    rig.write('shop/notes.md', 'overwritten\n');
    kill(processesOf(rig.home));
    await expect.poll(() => processesOf(rig.home)).toEqual([]);
    await rig.muster('wait', 'a');
    await rig.muster('undo', 'a', '--force');
    expect(rig.read('shop/notes.md')).toBe('by hand\n');
  },
);
