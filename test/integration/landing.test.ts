import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { shellGate } from '../rig/scripted.ts';
import { list, stateOf, test, unasked, writeSetup } from '../rig/work.ts';

test.for([
  ['merge', ['Base', 'Merge muster/a', 'Own', 'The rest']],
  ['squash', ['Base', 'The rest']],
  ['rebase', ['Base', 'Own', 'The rest']],
])(
  '%s lands committed and uncommitted work around that of the user',
  async ([strategy, subjects], { rig, core, worker }) => {
    const cwd = await worker('a', { 'loose.txt': 'loose\n' });
    const start = rig.git(rig.shop, 'rev-parse', 'HEAD');
    rig.commit(cwd, { 'list.txt': list({ 2: 'agent' }) }, 'Own');
    rig.commit(rig.shop, { 'list.txt': list({ 20: 'base' }) }, 'Base');
    writeFiles(rig.shop, { 'README.md': 'edited\n', 'staged.txt': 's', 'mine.txt': 'm' });
    rig.git(rig.shop, 'add', 'staged.txt');
    const dirt = rig.git(rig.shop, 'status', '--short');

    await rig.muster('land', 'a', '--strategy', strategy, '--message', 'The rest');
    expect(rig.git(rig.shop, 'log', '--format=%s', `${start}..`).split('\n').sort()).toEqual(subjects);
    expect([rig.read('shop/list.txt'), rig.read('shop/loose.txt')]).toEqual([
      list({ 2: 'agent', 20: 'base' }),
      'loose\n',
    ]);
    expect([rig.git(rig.shop, 'status', '--short'), rig.git(cwd, 'status', '--short')]).toEqual([dirt, '']);
    expect((await core.get('a')).git).toMatchObject({ behind: 0, changes: { files: 0 } });
    expect((await rig.run(['land', 'a'])).stderr).toContain('has no changes to land on main');
  },
);

test("it refuses to touch the user's uncommitted file, and lands on a branch that is not checked out", async ({
  rig,
  worker,
}) => {
  const cwd = await worker('a', { 'list.txt': list({ 2: 'agent' }) });
  rig.write('shop/list.txt', list({ 20: 'user' }));
  const before = [rig.shop, cwd].map((folder) => stateOf(rig, folder));
  expect((await rig.run(['land', 'a'])).stderr).toContain('uncommitted changes to list.txt');
  expect([rig.shop, cwd].map((folder) => stateOf(rig, folder))).toEqual(before);
  rig.git(rig.shop, 'switch', '-c', 'elsewhere');
  await rig.muster('land', 'a');
  expect([stateOf(rig, rig.shop), rig.git(rig.shop, 'show', 'main:list.txt')]).toEqual([
    before[0],
    list({ 2: 'agent' }).trimEnd(),
  ]);
});

test('agents land in order, each checked on the merged result, and one that fails changes nothing', async ({
  rig,
  core,
  worker,
}) => {
  const gate = shellGate(rig);
  writeSetup(rig, `check: ${gate.command}; ls *.new | xargs >> ~/checked; ! ls a.new c.new\n`);
  const folders = [];
  for (const name of 'abcd') folders.push(await worker(name, { [`${name}.new`]: '' }));
  const before = stateOf(rig, folders[2]);
  const landings = [];
  for (const agent of 'abcd') {
    landings.push(
      core.call('land.start', { agent }).then(
        () => 'landed',
        ({ code }) => code,
      ),
    );
    await expect.poll(async () => (await core.get(agent)).git.landing).toBe(agent === 'a' ? 'checking' : 'queued');
  }
  await rig.muster('cancel', 'd');
  gate.open();
  expect(await Promise.all(landings)).toEqual(['landed', 'landed', 'script-failed', 'cancelled']);
  // The empty line is the base's own run, which the first landing is compared with.
  expect(rig.read('checked')).toBe('a.new\n\na.new b.new\na.new b.new c.new\n');
  expect(stateOf(rig, folders[2])).toEqual(before);
  expect(rig.git(rig.shop, 'worktree', 'list').split('\n')).toHaveLength(5);

  expect((await core.get('d')).git.behind).toBe(3);
  await rig.muster('update', 'd');
  expect((await core.get('d')).git).toMatchObject({ behind: 0, changes: { files: 1 } });
});

test('a conflict changes nothing, and Codex resolves it from inside its sandbox', async ({ rig, core, worker }) => {
  await worker('a', { 'list.txt': list({ 5: 'a' }) });
  const prompt = rig.model.script('Edit', [{ run: 'sed -i s/line.5$/b/ list.txt; git commit -qam Mine' }]);
  const { cwd } = await core.start('b', 'codex', { view: 'chat', mode: 'edits', worktree: {}, prompt });
  await core.wait('b', 'idle');
  expect(rig.git(cwd, 'status', '--short')).toBe(' M list.txt');
  await rig.muster('land', 'a');
  const before = [rig.shop, cwd].map((folder) => stateOf(rig, folder));
  for (const command of ['land', 'update'])
    expect((await rig.run([command, 'b'])).stderr).toContain('conflicts with main in list.txt');
  expect([rig.shop, cwd].map((folder) => stateOf(rig, folder))).toEqual(before);

  await rig.muster('update', 'b', '--hand-back');
  await core.wait('b', 'idle');
  expect(rig.model.lastRequest()).toContain('conflicts in list.txt');
  expect((await rig.run(['land', 'b'])).stderr).toContain('still has conflict markers in list.txt');
  await core.turn('b', rig.model.script('Resolve', [{ run: "sed -i '/^[<=>]/d' list.txt" }]));
  await rig.muster('land', 'b');
  expect([rig.read('shop/list.txt'), rig.git(cwd, 'status', '--short')]).toEqual([list({ 5: 'b\na' }), '']);
});

test('a race starts from one commit and is checked; one lands and the rest are archived', async ({ rig, core }) => {
  await rig.muster('add', rig.shop, '--trust');
  const prompt = rig.model.script('Sign it', [{ run: 'basename "$PWD" > signed.txt' }]);
  const flags = [
    '--cwd',
    rig.shop,
    '--prompt',
    prompt,
    '--mode',
    unasked(rig, 'claude'),
    '--view',
    'chat',
    '--check',
    'grep codex signed.txt',
  ];
  expect((await rig.run(['race', 'r', '--providers', 'claude,gemini', ...flags])).code).toBe(1);
  expect(await rig.muster('ps')).toEqual([]);

  const agents = await rig.muster('race', 'r', '--providers', 'claude:sonnet,codex', ...flags);
  expect(agents.map(({ cwd }) => rig.git(cwd, 'rev-parse', 'HEAD'))).toEqual(
    agents.map(() => rig.git(rig.shop, 'rev-parse', 'HEAD')),
  );
  await expect
    .poll(() => core.call('race.standings', { race: 'r' }))
    .toMatchObject([
      { agent: 'r-codex', check: 'passed', changes: { files: 1 } },
      { agent: 'r-claude-sonnet', check: 'failed', changes: { files: 1 }, costUsd: expect.any(Number) },
    ]);
  expect((await rig.run(['land', 'r-claude-sonnet'])).stderr).toContain('The check command exited with code 1');
  await rig.muster('job', 'send', 'r-claude-sonnet');
  await core.wait('r-claude-sonnet', 'idle');
  expect(rig.model.lastRequest()).toContain('$ grep codex signed.txt');
  await rig.muster('land', 'r-codex');
  await rig.muster('keep', 'r-codex');
  expect([rig.read(join(rig.shop, 'signed.txt')), (await rig.muster('ps')).length]).toEqual(['r-codex\n', 1]);
  expect(await rig.muster('archive')).toMatchObject([{ name: 'r-claude-sonnet' }]);
});
