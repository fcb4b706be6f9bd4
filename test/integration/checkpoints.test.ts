// @module-tag full
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { contents } from '../rig/contents.ts';
import { CLIS, SETUPS, startCore } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { writeFiles } from '../rig/rig.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';
import { WAIT_MS } from '../rig/waiting.ts';
import { list, test, unasked } from '../rig/work.ts';

const HAVOC = [
  'sed -i s/line.3$/three/ list.txt',
  'chmod 755 secret.txt',
  'rm run.sh notes.txt',
  'mkdir -p deep/er && echo new > "deep/er/a b.txt"',
  'ln -s list.txt link',
  "printf 'x\\0' >> data.bin",
  'echo unix > dos.txt',
].join('; ');

const gitState = (rig) => [
  rig.read('shop/.git/index'),
  rig.git(rig.shop, 'rev-parse', 'HEAD'),
  rig.git(rig.shop, 'stash', 'list'),
];
const run = (rig, command) => rig.model.script(`Do ${command}.`, [{ run: command }]);
const full = { view: 'chat', mode: 'full' };

someQuick(test, SETUPS)(
  '$provider in the $view view: undo and redo restore bytes and modes, and it is told',
  async ({ provider, view }, { rig, core }) => {
    rig.commit(rig.shop, {
      'list.txt': list(),
      'run.sh': '#!/bin/sh\n',
      'secret.txt': 's',
      '.gitattributes': '*.txt text\n',
    });
    writeFiles(rig.shop, { 'notes.txt': 'untracked\n', 'data.bin': '\0\xff', 'dos.txt': 'a\r\nb\r\n' });
    chmodSync(join(rig.shop, 'secret.txt'), 0o600);
    rig.git(rig.shop, 'add', 'data.bin');
    const [before, untouched] = [contents(rig.shop), gitState(rig)];
    await core.start('a', provider, { view, mode: unasked(rig, provider) });
    await core.turn('a', rig.model.script('Wreak havoc', [{ run: HAVOC }]));
    const after = contents(rig.shop);
    expect((await core.rows('a')).at(-1).checkpoint).toEqual({ state: 'saved', files: 8 });

    await rig.muster('undo', 'a');
    expect(contents(rig.shop)).toEqual(before);
    await core.turn('a', 'What now?');
    expect(rig.model.lastRequest()).toMatch(/The user undid the changes of a turn, in [^"]*list\.txt/);
    await rig.muster('redo', 'a');
    expect(contents(rig.shop)).toEqual(after);
    // Claude Code runs `git status` itself, which refreshes the index.
    expect(gitState(rig).slice(provider === 'codex' ? 0 : 1)).toEqual(untouched.slice(provider === 'codex' ? 0 : 1));
    expect(rig.git(rig.shop, 'diff', '--cached', '--name-only')).toBe('data.bin');
  },
);

test.for(CLIS)(
  '%s: a turn typed in the TUI can be undone without the edit made before it, and the next one is told',
  async (provider, { rig, core }) => {
    const type = async (text) => {
      await core.keys('a', text);
      await core.shows('a', text);
      const count = (await core.lines('a')).filter((line) => line === 'turn completed').length;
      // As the window sends them, with no word to the host.
      const view = core.host.openTerminal('a', { kind: 'user' }, () => {});
      await vi.waitFor(
        async () => {
          view.send({ type: 'keys', data: '\r' });
          await expect.poll(() => core.lines('a'), { timeout: 3000 }).toContain(`message ${text}`);
        },
        { timeout: WAIT_MS },
      );
      view.close();
      return () =>
        expect
          .poll(async () => (await core.lines('a')).filter((line) => line === 'turn completed').length)
          .toBe(count + 1);
    };
    await core.start('a', provider, { mode: unasked(rig, provider) });
    const pause = gate();
    // Codex's start cannot be held, so its model takes a moment, as a real one does.
    if (provider === 'claude') pause.open();
    rig.write('shop/mine.txt', 'by hand\n');
    const ended = await type(rig.model.script('Scribble', [{ gate: pause, run: 'echo a > a.txt' }]));
    await core.call('review.changes', { agent: 'a' });
    pause.open();
    await ended();
    expect((await rig.muster('undo', 'a')).files).toEqual(['a.txt']);
    await (await type('Carry on'))();
    expect(rig.model.lastRequest()).toContain('The user undid');
  },
);

test('undo keeps later edits, refuses a clash, and a forced one loses nothing', QUICK, async ({ rig, core }) => {
  rig.commit(rig.shop, { 'list.txt': list() });
  await core.start('a', 'codex', full);
  await core.turn('a', run(rig, 'sed -i s/line.3$/agent/ list.txt'));
  writeFiles(rig.shop, { 'list.txt': list({ 3: 'agent', 20: 'user' }), 'mine.txt': 'mine\n' });
  await rig.muster('undo', 'a');
  expect([rig.read('shop/list.txt'), rig.read('shop/mine.txt')]).toEqual([list({ 20: 'user' }), 'mine\n']);
  expect((await rig.run(['undo', 'a'])).stderr).toBe('a has nothing to undo.\n');
  await rig.muster('redo', 'a');

  const clashing = list({ 3: 'agent, reworded', 20: 'user' });
  rig.write('shop/list.txt', clashing);
  expect((await rig.run(['undo', 'a'])).stderr).toContain('clash with this, in list.txt');
  expect(rig.read('shop/list.txt')).toBe(clashing);
  await rig.muster('undo', 'a', '--force');
  expect(rig.read('shop/list.txt')).toContain('line 3\n');
  await rig.muster('redo', 'a');
  expect(rig.read('shop/list.txt')).toBe(clashing);
});

test('turns are undone last first, not in mid-turn, and not with those of a neighbour unasked', async ({
  rig,
  core,
}) => {
  await Promise.all(['a', 'b'].map((name) => core.start(name, 'codex', full)));
  for (const word of ['one', 'two']) await core.turn('a', run(rig, `echo ${word} > a.txt`));
  await core.turn('a', 'Only talk');
  const steps = [];
  for (const step of ['undo', 'undo', 'redo', 'redo'])
    steps.push(await rig.muster(step, 'a').then(() => contents(rig.shop)['a.txt']));
  expect(steps).toEqual(['100644 one\n', undefined, '100644 one\n', '100644 two\n']);

  const pause = gate();
  await core.send('a', rig.model.script('Slowly', [{ gate: pause, run: 'echo three > a.txt' }]));
  await pause.reached;
  expect((await rig.run(['undo', 'a'])).stderr).toContain('in the middle of a turn');
  await core.turn('b', run(rig, 'echo b > b.txt'));
  pause.open();
  await core.wait('a', 'idle');
  expect((await rig.run(['undo', 'a'])).stderr).toContain('b worked in the same folder');
  await core.call('agent.remove', { agent: 'b' });
  expect((await rig.run(['undo', 'a'])).stderr).toMatch(/b worked in the same folder.*Confirm with --shared/);
  expect((await rig.run(['undo', 'a', '--force'])).code).toBe(1);
  expect(rig.read('shop/b.txt')).toBe('b\n');
});

test('undo still asks about a turn alongside that ended while the host was away', async ({ rig }) => {
  const [quick, slow] = [gate(), gate()];
  const first = await startCore(rig);
  const prompt = rig.model.script('Quickly', [{ gate: quick, run: 'echo a > a.txt' }]);
  await first.start('a', 'codex', { ...full, prompt });
  await quick.reached;
  const steps = [{ run: 'echo b > b.txt' }, { gate: slow, text: 'Done.' }];
  await first.start('b', 'codex', { ...full, prompt: rig.model.script('Slowly', steps) });
  await slow.reached;
  quick.open();
  await expect.poll(async () => (await first.rows('a')).at(-1).checkpoint?.files).toBe(2);
  await first.close();
  slow.open();

  const second = await startCore(rig);
  await second.wait('b', 'idle');
  await expect(second.call('turn.undo', { agent: 'a' })).rejects.toThrow('b worked in the same folder');
  await second.close();
});

test.for(CLIS)('%s: a turn that ended while the host was away can be undone', async (provider, { rig, core }) => {
  await core.start('a', provider, { view: 'chat', mode: unasked(rig, provider) });
  await core.turn('a', run(rig, 'echo one > a.txt'));
  const [pause, end] = [gate(), gate()];
  await core.send(
    'a',
    rig.model.script('Later', [
      { gate: pause, run: 'echo two > b.txt' },
      { gate: end, text: 'Done' },
    ]),
  );
  await pause.reached;
  await core.wait('a', 'working');
  await core.close();
  pause.open();
  end.open();
  const written = provider === 'claude' ? '.claude/projects' : '.codex/sessions';
  const ends = () =>
    Object.values(contents(join(rig.home, written)))
      .join()
      .match(/"stop_reason":"end_turn"|"task_complete"/g).length;
  await expect.poll(ends).toBeGreaterThan(1);

  const next = await startCore(rig);
  await next.wait('a', 'idle');
  await next.call('turn.undo', { agent: 'a', force: true });
  expect([rig.read('shop/a.txt'), contents(rig.shop)['b.txt']]).toEqual(['one\n', undefined]);
  await next.close();
});

test('old checkpoints are pruned, and the store lets go of their files', QUICK, async ({ rig, core }) => {
  await core.start('a', 'codex', full);
  for (const word of ['one', 'two']) await core.turn('a', run(rig, `echo ${word} > a.txt`));
  const store = join(rig.env.MUSTER_HOME, 'checkpoints/sha1.git');
  const versions = () => rig.git(store, 'rev-list', '--all', '--objects').match(/a\.txt/g).length;
  expect(versions()).toBe(2);
  await core.close();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 31 * 86_400_000, shouldAdvanceTime: true });
  const next = await startCore(rig);
  await expect.poll(async () => (await next.rows('a')).at(-1).checkpoint.reason).toBe('it is too old');
  vi.useRealTimers();
  await expect.poll(versions).toBe(1);
  await next.close();
});
