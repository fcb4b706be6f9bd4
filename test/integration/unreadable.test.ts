// A stored record that cannot be read is set aside and named. Everything else opens, and nothing of it is deleted.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startCore } from '../rig/core.ts';
import { isAlive } from '../rig/rig.ts';
import { openDatabase } from '../rig/storage-faults.ts';
import { test as inTeam } from '../rig/team.ts';
import { changedPaths, test } from '../rig/work.ts';

function changeDatabase(rig, sql) {
  using db = openDatabase(rig);
  db.exec(sql);
}

test.for([
  ['agents', /the agent bad: it is not JSON/],
  ['worktrees', /the worktree \S+: it is not JSON/],
])(
  'a torn record in %s is named, and its work is whole once it is repaired',
  async ([table, problem], { rig, core, agent }) => {
    const folder = await agent('bad', { 'new.txt': 'kept\n' });
    await agent('good');
    const { id, workspaceId } = await core.call('agent.stop', { agent: 'bad' });
    await core.close();
    changeDatabase(rig, `UPDATE ${table} SET record = 'x' || record WHERE id = '${id}'`);

    const damaged = await startCore(rig);
    await damaged.turn('good', '$ echo ran > ~/seen');
    expect(rig.read('seen')).toBe('ran\n');
    expect((await damaged.call('host.snapshot')).unreadable).toEqual([expect.stringMatching(problem)]);
    expect((await damaged.call('host.doctor')).problems).toContainEqual(expect.stringMatching(problem));
    await damaged.call('agent.remove', { agent: 'good', confirmed: true });
    await expect(damaged.call('workspace.remove', { workspaceId, confirmed: true })).rejects.toThrow();
    expect(await damaged.call('archive.list')).toMatchObject([{ name: 'good' }]);
    await damaged.close();
    expect(readFileSync(join(folder, 'new.txt'), 'utf8')).toBe('kept\n');

    changeDatabase(rig, `UPDATE ${table} SET record = substr(record, 2) WHERE id = '${id}'`);
    const repaired = await startCore(rig);
    expect((await repaired.call('host.snapshot')).unreadable).toEqual([]);
    expect(await changedPaths(repaired, 'bad')).toEqual(['new.txt']);
    await repaired.call('turn.undo', { agent: 'bad' });
    expect(await changedPaths(repaired, 'bad')).toEqual([]);
    await repaired.close();
  },
);

inTeam(
  'a child whose parent cannot be read counts as closed, and an unreadable pause holds',
  async ({ rig, core, team }) => {
    await team.open();
    await team.start('lead');
    await team.start('outsider');
    const { id } = await team.child('lead', 'child');
    await core.call('team.pause', { isPaused: true });
    await core.close();
    changeDatabase(
      rig,
      `UPDATE agent_data SET value = '[]' WHERE key = 'team' AND agent_id = (SELECT id FROM agents WHERE name = 'lead');
     UPDATE team_state SET value = '"yes"' WHERE key = 'isPaused'`,
    );

    const damaged = await startCore(rig);
    const sending = damaged.host.call(
      'agent.send',
      { agent: 'outsider', text: 'Hello' },
      { kind: 'agent', agentId: id },
    );
    await expect(sending).rejects.toThrow('its policy is closed');
    expect(await damaged.call('host.snapshot')).toMatchObject({ isPaused: true });
    await damaged.close();
  },
);

test('a shell that ran on while its record was unreadable gets its process back', async ({ rig, core }) => {
  const { pid } = await core.start('a', 'shell');
  await core.close();
  changeDatabase(rig, `UPDATE agents SET record = 'x' || record WHERE name = 'a'`);
  const damaged = await startCore(rig);
  const [found] = await damaged.call('agent.list');
  expect(found).toMatchObject({ pid });
  await damaged.close();

  changeDatabase(rig, `UPDATE agents SET record = substr(record, 2) WHERE name = 'a'`);
  const repaired = await startCore(rig);
  await repaired.call('agent.remove', { agent: found.name });
  expect(isAlive(pid)).toBe(true);
  await repaired.turn('a', 'echo $((6 * 7))');
  await repaired.shows('a', '42');
  await repaired.close();
});

test('a layout of the wrong shape is named, and the window does not get it', async ({ core }) => {
  await core.call('ui.save', { key: 'layout', value: { panes: [{ id: 1 }], focusedPane: 1, recent: [] } });
  await core.call('ui.save', { key: 'sizes', value: { roster: 200 } });
  expect((await core.call('host.snapshot')).ui).toEqual({ sizes: { roster: 200 } });
  expect((await core.call('host.snapshot')).unreadable).toEqual([expect.stringContaining('the view state layout')]);
});
