import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { writeFiles } from '../rig/rig.ts';
import { FULL } from '../rig/tiers.ts';
import { list, test } from '../rig/work.ts';

const told = (findings) => findings.map(({ kind, agents, files }) => `${kind} ${agents} ${files}`);

test('it tells conflicts from overlaps in uncommitted work, and lockfiles raise neither', async ({
  rig,
  core,
  worker,
}) => {
  await worker('a', { 'list.txt': list({ 5: 'a', 6: 'a' }), 'package-lock.json': 'a' });
  const b = await worker('b', { 'list.txt': list({ 5: 'b' }), 'package-lock.json': 'b' });
  await worker('c', { 'list.txt': list({ 25: 'c' }) });
  await worker('d', { 'other.txt': '', 'package-lock.json': 'd' });
  const findings = await rig.muster('radar');
  expect(told(findings)).toEqual(['conflict a,b list.txt', 'overlap a,c list.txt', 'overlap b,c list.txt']);
  expect((await rig.run(['radar'])).stdout).toContain('list.txt, lines 5 to 6');

  await core.call('radar.dismiss', { id: findings[2].id });
  expect(await rig.muster('radar')).toHaveLength(2);
  writeFiles(b, { 'list.txt': list({ 25: 'b' }) });
  expect(told(await rig.muster('radar'))).toEqual([
    'conflict b,c list.txt',
    'overlap a,b list.txt',
    'overlap a,c list.txt',
  ]);
});

test('it follows renames, and sees a file where another has a folder', async ({ rig, worker }) => {
  const a = await worker('a', { 'list.txt': list({ 5: 'a' }), docs: 'a file' });
  renameSync(join(a, 'list.txt'), join(a, 'moved.txt'));
  await worker('b', { 'list.txt': list({ 5: 'b' }), 'docs/page.md': 'in a folder' });
  expect(told(await rig.muster('radar'))[0]).toBe('conflict a,b docs,moved.txt');
});

test('it speaks unasked: in mid-turn, and when the base moves', async ({ rig, core, worker }) => {
  const shown = () => told(core.events.findLast(({ type }) => type === 'radar')?.findings ?? []);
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
    expect((await core.lines(name)).join()).toMatch(new RegExp(`the agent ${other}.*conflict: list.txt, line 9`));
  }
  await rig.muster('rm', 'b');
  await worker('idle');
  rig.commit(rig.shop, { 'list.txt': list({ 9: 'base' }) });
  await expect.poll(shown).toEqual(['conflict a,main list.txt']);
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
  expect(await rig.muster('radar')).toEqual([]);
  writeFiles(rig.shop, { 'list.txt': list({ 5: 'mine' }) });
  expect(told(await rig.muster('radar'))).toEqual(['conflict a,here list.txt']);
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
  await vi.advanceTimersByTimeAsync(60_000);
  expect([onSpawn.mock.calls.length, vi.getTimerCount()]).toEqual([0, 0]);
  await core.call('radar.list', { agent: 'a0' });
  expect(onSpawn).toHaveBeenCalled();
});
