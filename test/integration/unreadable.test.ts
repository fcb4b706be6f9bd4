// A stored record that cannot be read is set aside and named. Everything else opens, and nothing of it is deleted.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect } from 'vitest';
import { startCore } from '../rig/core.ts';
import { changedPaths, test } from '../rig/work.ts';

function changeDatabase(rig, sql) {
  using db = new DatabaseSync(join(rig.env.MUSTER_HOME, 'muster.db'), { timeout: 5000 });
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
