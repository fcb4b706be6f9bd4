import { spawnSync } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { POOL_SIZE, SLOW_MS } from '../../electron/git/pool.ts';
import { traceGit } from '../rig/git-trace.ts';
import { gate } from '../rig/model/model.ts';
import { writeFiles } from '../rig/rig.ts';
import { FULL } from '../rig/tiers.ts';
import { holdTimers, WAIT_MS } from '../rig/waiting.ts';
import { list, stateOf, test } from '../rig/work.ts';

const describeAll = (findings) => findings.map(({ kind, agents, files }) => `${kind} ${agents} ${files}`);

/** The files in which git itself finds a conflict, when two folders are committed as they are and merged in a clone. */
function conflictsInGit(rig, ...folders) {
  const clone = mkdtempSync(join(rig.root, 'clone-'));
  rig.git(rig.home, 'clone', '--bare', rig.shop, clone);
  const commits = folders.map((folder) => {
    rig.git(clone, '--work-tree', folder, 'add', '--all');
    const parent = rig.git(folder, 'rev-parse', 'HEAD');
    return rig.git(clone, 'commit-tree', '-p', parent, '-m', 'Work', rig.git(clone, 'write-tree'));
  });
  const merge = ['merge-tree', '--write-tree', '--name-only', '--no-messages', ...commits];
  const { stdout } = spawnSync('git', merge, { cwd: clone, env: rig.env, encoding: 'utf8' });
  const [tree, ...files] = stdout.trim().split('\n');
  expect(tree).toMatch(/^[0-9a-f]{40}$/);
  // Git moves a file that is in a folder's way to NAME~COMMIT.
  return files.map((file) => file.replace(/~.*/, ''));
}

test('it tells conflicts from overlaps in uncommitted work, and lockfiles raise neither', async ({
  rig,
  core,
  worker,
}) => {
  const a = await worker('a', { 'list.txt': list({ 5: 'a', 6: 'a' }), 'package-lock.json': 'a' });
  const b = await worker('b', { 'list.txt': list({ 5: 'b' }), 'package-lock.json': 'b' });
  const c = await worker('c', { 'list.txt': list({ 25: 'c' }) });
  await worker('d', { 'other.txt': '', 'package-lock.json': 'd' });
  const repository = () => [
    ...[rig.shop, a, b, c].map((folder) => stateOf(rig, folder)),
    rig.git(rig.shop, 'show-ref'),
  ];
  const before = repository();
  const findings = await rig.muster('radar');
  expect(repository()).toEqual(before);
  const pairsInGit = () => [conflictsInGit(rig, a, b), conflictsInGit(rig, a, c), conflictsInGit(rig, b, c)];
  expect(pairsInGit()).toEqual([['list.txt', 'package-lock.json'], [], []]);
  expect(describeAll(findings)).toEqual(['conflict a,b list.txt', 'overlap a,c list.txt', 'overlap b,c list.txt']);
  expect((await rig.run(['radar'])).stdout).toContain('list.txt, lines 5 to 6');

  await core.call('radar.dismiss', { id: findings[2].id });
  expect(await rig.muster('radar')).toHaveLength(2);
  writeFiles(b, { 'list.txt': list({ 25: 'b' }) });
  expect(describeAll(await rig.muster('radar'))).toEqual([
    'conflict b,c list.txt',
    'overlap a,b list.txt',
    'overlap a,c list.txt',
  ]);
  expect(pairsInGit()).toEqual([['package-lock.json'], [], ['list.txt']]);
});

test('it follows renames, and sees a file where another has a folder', async ({ rig, worker }) => {
  const a = await worker('a', { 'list.txt': list({ 5: 'a' }), docs: 'a file' });
  renameSync(join(a, 'list.txt'), join(a, 'moved.txt'));
  const b = await worker('b', { 'list.txt': list({ 5: 'b' }), 'docs/page.md': 'in a folder' });
  expect(describeAll(await rig.muster('radar'))[0]).toBe('conflict a,b docs,moved.txt');
  expect(conflictsInGit(rig, a, b)).toEqual(['docs', 'moved.txt']);
});

test('it sees a conflict in a file that the base renamed between the starts of two agents', async ({ rig, worker }) => {
  const a = await worker('a', { 'list.txt': list({ 5: 'a' }) });
  rig.git(rig.shop, 'mv', 'list.txt', 'moved.txt');
  rig.git(rig.shop, 'commit', '-m', 'Move');
  const b = await worker('b', { 'moved.txt': list({ 5: 'b' }) });
  expect(conflictsInGit(rig, a, b)).toEqual(['moved.txt']);
  expect(describeAll(await rig.muster('radar'))).toEqual(['conflict a,b moved.txt']);
});

test(
  'many pairs take one merge process, and pairs with no path in common take none',
  FULL,
  async ({ rig, core, worker }) => {
    const takeCommands = traceGit(rig);
    rig.git(rig.shop, 'config', 'color.ui', 'always');
    rig.git(rig.shop, 'config', 'grep.column', 'true');
    const folders = [];
    for (const name of 'abcde') folders.push(await worker(name, { [`src/${name}.txt`]: name }));
    const merges = () => takeCommands().filter((command) => command === 'merge-tree').length;
    expect([await core.call('radar.list'), merges()]).toEqual([[], 0]);

    const changes = [{ 3: 'a', 20: 'a', 21: 'a' }, { 3: 'b', 21: 'b' }, { 21: 'c' }, { 10: 'd' }];
    for (const [at, lines] of changes.entries()) writeFiles(folders[at], { 'list.txt': list(lines) });
    for (const at of [0, 3]) writeFiles(folders[at], { 'new é\n.txt': `${at}` });
    const findings = await core.call('radar.list');
    expect(
      findings.map(
        ({ kind, agents, files, lines }) => `${kind} ${agents} ${files} ${lines['list.txt']?.join(' ') ?? ''}`,
      ),
    ).toEqual([
      'conflict a,b list.txt 3,3 20,21',
      'conflict a,c list.txt 20,21',
      'conflict a,d new é\n.txt ',
      'conflict b,c list.txt 21,21',
      'overlap a,d list.txt ',
      'overlap b,d list.txt ',
      'overlap c,d list.txt ',
    ]);
    const store = join(rig.env.MUSTER_HOME, 'checkpoints/sha1.git');
    expect(rig.git(store, 'cat-file', '--batch-all-objects', '--batch')).not.toContain('<<<<<<<');
    // A refresh that was already due may have seen only some of the edits.
    expect(merges()).toBeLessThanOrEqual(2);
  },
);

test('an agent with a history of its own hides no conflict between the others', FULL, async ({ rig, worker }) => {
  const alone = await worker('a', { 'list.txt': list({ 5: 'a' }) });
  rig.git(alone, 'checkout', '--orphan', 'alone');
  rig.git(alone, 'commit', '-m', 'Alone');
  for (const name of 'bc') await worker(name, { 'list.txt': list({ 5: name }) });
  expect(describeAll(await rig.muster('radar'))).toEqual(['conflict b,c list.txt']);
});

test('many agents that need git at once share a bounded pool of processes', FULL, async ({ core, worker }) => {
  for (const name of 'abcd') await worker(name, { 'list.txt': list({ 5: name }) });
  let [running, most] = [0, 0];
  const onSpawn = ({ process: child }) => {
    most = Math.max(most, ++running);
    child.once('exit', () => running--);
  };
  const fireTimers = holdTimers(SLOW_MS);
  subscribe('child_process', onSpawn);
  const asking = Array.from({ length: 3 * POOL_SIZE }, (_, at) =>
    core.call('worktree.losses', { agent: 'abcd'[at % 4] }),
  );
  await Promise.all(asking).finally(() => {
    unsubscribe('child_process', onSpawn);
    fireTimers();
  });
  // A git may exit before the last free place is taken.
  expect(most).toBeGreaterThan(1);
  expect(most).toBeLessThanOrEqual(POOL_SIZE);
});

test('it reports without being asked: in mid-turn, and when the base moves', async ({ rig, core, worker }) => {
  const shown = () => describeAll(core.events.findLast(({ type }) => type === 'radar')?.findings ?? []);
  const pause = gate();
  for (const name of ['a', 'b']) {
    const prompt = rig.model.script(`Edit as ${name}`, [
      { run: `sed -i s/line.9$/${name}/ list.txt` },
      { gate: pause },
    ]);
    await core.start(name, 'codex', { view: 'chat', mode: 'edits', worktree: {}, prompt });
  }
  await expect.poll(shown).toEqual(['conflict a,b list.txt']);
  await core.call('radar.tell', { id: (await rig.muster('radar'))[0].id });
  pause.open();
  for (const [name, other] of ['ab', 'ba']) {
    await core.wait(name, 'idle');
    const warning = new RegExp(`the agent ${other}.*conflict: list.txt, line 9`);
    expect((await core.lines(name)).join()).toMatch(warning);
    const { prompts } = rig.model.requests.findLast((request) => request.prompts.includes(`Edit as ${name}`));
    expect(prompts.filter((prompt) => warning.test(prompt.replaceAll('\n', ' ')))).toHaveLength(1);
  }
  await rig.muster('rm', 'b');
  await worker('idle');
  rig.commit(rig.shop, { 'list.txt': list({ 9: 'base' }) });
  await expect.poll(shown).toEqual(['conflict a,main list.txt']);
  expect(conflictsInGit(rig, (await core.get('a')).cwd, rig.shop)).toEqual(['list.txt']);
  await expect.poll(async () => (await core.get('idle')).git.behind).toBe(1);
});

test('an agent in place is compared by its uncommitted work, and not by what has landed on it', async ({
  rig,
  core,
  worker,
}) => {
  const cwd = await worker('a', { 'list.txt': list({ 5: 'a' }) });
  await core.start('here', 'shell');
  await rig.muster('land', 'a');
  writeFiles(cwd, { 'list.txt': list({ 5: 'again' }) });
  expect([await rig.muster('radar'), conflictsInGit(rig, cwd, rig.shop)]).toEqual([[], []]);
  writeFiles(rig.shop, { 'list.txt': list({ 5: 'mine' }) });
  expect(describeAll(await rig.muster('radar'))).toEqual(['conflict a,here list.txt']);
  expect(conflictsInGit(rig, cwd, rig.shop)).toEqual(['list.txt']);
});

test('twenty idle worktrees start no process and leave no timer', FULL, async ({ core, worker, onTestFinished }) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  for (let count = 0; count < 20; count++) await worker(`a${count}`, { 'list.txt': list({ [count + 1]: 'own' }) });
  // What was still due from their start is done.
  await vi.advanceTimersByTimeAsync(5000);
  await core.call('radar.list');

  const onSpawn = vi.fn();
  subscribe('child_process', onSpawn);
  onTestFinished(() => void unsubscribe('child_process', onSpawn));
  // This outlasts their launch deadlines.
  await vi.advanceTimersByTimeAsync(WAIT_MS);
  expect([onSpawn.mock.calls.length, vi.getTimerCount()]).toEqual([0, 0]);
  await core.call('radar.list', { agent: 'a0' });
  expect(onSpawn).toHaveBeenCalled();
});
