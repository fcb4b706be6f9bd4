// The git objects and folders that an unreadable record names are all there when the record has been repaired.
import { existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect } from 'vitest';
import { startCore } from '../rig/core.ts';
import { edits } from '../rig/scripted.ts';
import { changedPaths, test, WORKSPACE_FILE } from '../rig/work.ts';

const storeOf = (rig) => join(rig.env.MUSTER_HOME, 'checkpoints/sha1.git');

function query(rig, sql) {
  using db = new DatabaseSync(join(rig.env.MUSTER_HOME, 'muster.db'), { timeout: 5000 });
  return db.prepare(sql).all();
}

/** Closes the core and damages some rows. `repair` puts their first text back, and starts another core. */
async function damage(rig, core, table, column, where = 'true') {
  await core.close();
  query(rig, `CREATE TABLE whole AS SELECT rowid AS id, ${column} AS text FROM ${table} WHERE ${where}`);
  query(rig, `UPDATE ${table} SET ${column} = 'x' || ${column} WHERE ${where}`);
  const damaged = await startCore(rig);
  const repair = async () => {
    await damaged.close();
    rig.git(storeOf(rig), 'gc', '--quiet', '--prune=now');
    query(rig, `UPDATE ${table} SET ${column} = whole.text FROM whole WHERE whole.id = ${table}.rowid`);
    return startCore(rig);
  };
  return { damaged, repair };
}

test('checkpoints that cannot be read outlast the next turn and a gc', async ({ rig, core, agent }) => {
  await agent('a', { 'new.txt': 'first\n' });
  const { files } = await core.call('review.changes', { agent: 'a', scope: 'base' });
  await core.turn('a', edits({ 'new.txt': 'second\n' }));
  const { damaged, repair } = await damage(rig, core, 'agent_data', 'value', "key = 'checkpoints'");
  await damaged.turn('a', edits({ 'other.txt': 'other\n' }));

  const repaired = await repair();
  expect(rig.git(storeOf(rig), 'cat-file', 'blob', files[0].id)).toBe('first');
  await repaired.call('turn.undo', { agent: 'a' });
  expect((await repaired.call('review.changes', { agent: 'a', scope: 'base' })).files[0].id).toBe(files[0].id);
  await repaired.close();
});

test('a review that cannot be read outlasts the next review and a gc', async ({ rig, core, worker }) => {
  const cwd = await worker('a', { 'one.txt': 'one\n' });
  const finish = async (host) => {
    const { to } = await host.call('review.changes', { agent: 'a', scope: 'base' });
    await host.call('review.finish', { agent: 'a', to });
    return to;
  };
  rig.write(`${cwd}/two.txt`, 'reviewed\n');
  const reviewed = await finish(core);
  rig.write(`${cwd}/two.txt`, 'changed since\n');
  const { damaged, repair } = await damage(rig, core, 'agent_data', 'value', "key = 'review'");
  await finish(damaged);
  await damaged.call('radar.list');

  const repaired = await repair();
  expect(rig.git(storeOf(rig), 'for-each-ref', '--format=%(refname)', '--points-at', reviewed)).toContain('/review/');
  expect(rig.git(storeOf(rig), 'cat-file', 'blob', `${reviewed}:two.txt`)).toBe('reviewed');
  await repaired.close();
});

test("the refs in the user's repository stay while their checkpoints cannot be read", async ({ rig, core, agent }) => {
  await agent('a', { 'new.txt': 'new\n' });
  const { id } = await core.get('a');
  const refs = () => rig.git(rig.shop, 'for-each-ref', '--format=%(refname)', 'refs/muster');
  rig.git(rig.shop, 'update-ref', `refs/muster/${id}/1`, 'HEAD');
  query(rig, `INSERT INTO unmoved_refs VALUES ('${id}', 'true')`);
  const { damaged, repair } = await damage(rig, core, 'agent_data', 'value', "key = 'checkpoints'");
  await damaged.turn('a', edits({ 'other.txt': 'other\n' }));
  expect(refs()).toBe(`refs/muster/${id}/1`);
  await (await repair()).close();
});

test('an unfinished operation keeps its plan while its agent cannot be read', async ({ rig, core, worker }) => {
  await worker('a');
  const { id } = await core.call('agent.stop', { agent: 'a' });
  const remake = {
    id: 'one',
    kind: 'remake',
    agentId: id,
    target: 'a',
    keys: [],
    purpose: 'a test',
    params: {},
    plan: {},
  };
  query(rig, `INSERT INTO operations VALUES ('one', '${id}', '${JSON.stringify(remake)}')`);
  const { damaged, repair } = await damage(rig, core, 'agents', 'record');
  // A resumed operation would fail sooner than a shell starts.
  await damaged.start('b', 'shell');
  expect(JSON.parse(query(rig, 'SELECT record FROM operations')[0].record)).toEqual(remake);

  const repaired = await repair();
  await expect.poll(async () => (await repaired.get('a')).operation).toMatchObject({ id: 'one', state: 'done' });
  await repaired.close();
});

test('an archive whose worktree cannot be read keeps its agent and its path', async ({ rig, core, agent }) => {
  const cwd = await agent('a', { 'new.txt': 'kept\n' });
  const { id } = await core.call('agent.remove', { agent: 'a', confirmed: true });
  const { damaged, repair } = await damage(rig, core, 'worktrees', 'record');
  for (const command of ['archive.restore', 'archive.delete'])
    await expect(damaged.call(command, { archive: id })).rejects.toMatchObject({ code: 'unreadable' });
  expect((await damaged.start('a', 'shell', { worktree: {} })).cwd).not.toBe(cwd);

  const repaired = await repair();
  await repaired.call('archive.restore', { archive: id });
  expect(await changedPaths(repaired, id)).toEqual(['new.txt']);
  await repaired.close();
});

test('a shell is not removed while its worktree cannot be read', async ({ rig, core, worker }) => {
  await worker('a', { 'new.txt': 'kept\n' });
  const { damaged } = await damage(rig, core, 'worktrees', 'record');
  const removing = damaged.call('agent.remove', { agent: 'a', confirmed: true });
  await expect(removing).rejects.toMatchObject({ code: 'unreadable' });
  await damaged.close();
});

test('a worktree stays for a second agent in it that cannot be read', async ({ rig, core, agent }) => {
  const cwd = await agent('owner', { 'new.txt': 'kept\n' });
  await agent('guest', undefined, { worktree: undefined, cwd });
  await core.call('agent.stop', { agent: 'guest' });
  const { damaged, repair } = await damage(rig, core, 'agents', 'record', "name = 'guest'");
  await damaged.call('agent.remove', { agent: 'owner', confirmed: true });
  await damaged.call('archive.delete', { archive: 'owner' });

  const repaired = await repair();
  expect(rig.read(`${cwd}/new.txt`)).toBe('kept\n');
  expect(await changedPaths(repaired, 'guest')).toEqual(['new.txt']);
  await repaired.close();
});

test('a check leaves the folder of a check worktree that cannot be read', async ({ rig, core, worker }) => {
  rig.write(WORKSPACE_FILE, 'check: "true"\n');
  await worker('a');
  const check = (host) => host.call('job.start', { agent: 'a', kind: 'check', fresh: true });
  const { cwd } = await check(core);
  rig.write(`${cwd}/service.db`, 'data\n');
  const { damaged } = await damage(rig, core, 'check_worktrees', 'value');
  expect(await check(damaged)).toMatchObject({ state: 'passed' });
  expect(existsSync(join(cwd, 'service.db'))).toBe(true);
  await damaged.close();
});

test('no sweep runs while an operation cannot be read', async ({ rig, core, agent }) => {
  await agent('a', { 'new.txt': 'new\n' });
  await core.call('turn.undo', { agent: 'a' });
  // An unfinished operation's plan names objects that have no ref.
  rig.write('planned.txt', 'planned\n');
  const blob = rig.git(storeOf(rig), 'hash-object', '-w', join(rig.home, 'planned.txt'));
  const { damaged } = await damage(rig, core, 'operations', 'record');
  rig.write(join(storeOf(rig), '../last-sweep'), '');
  for (const path of ['../last-sweep', `objects/${blob.slice(0, 2)}/${blob.slice(2)}`])
    utimesSync(join(storeOf(rig), path), 0, 0);
  // A sweep that follows the first turn is ahead of the second turn's checkpoint in the store's queue.
  for (const text of ['one\n', 'two\n', 'three\n']) await damaged.turn('a', edits({ 'new.txt': text }));
  expect(rig.git(storeOf(rig), 'cat-file', 'blob', blob)).toBe('planned');
  await damaged.close();
});
