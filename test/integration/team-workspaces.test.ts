// Roles, tasks and channels belong to a workspace.
import { expect } from 'vitest';
import { test } from '../rig/team.ts';

test('a task stays in its workspace, unless the user says otherwise', async ({ rig, core, team }) => {
  const barn = rig.repository('barn');
  await team.open();
  await Promise.all([team.start('lead'), team.start('far', { cwd: barn, role: 'builder' })]);
  const { reason } = await team.as('lead', 'task.add', { role: 'builder', text: 'For the shop' });
  expect(reason).toMatch(/^No agent in shop has this role.*`muster arrange far --all-workspaces`/);
  await expect(team.as('lead', 'task.add', { role: 'builder', text: 'Any', workspaceId: null })).rejects.toThrow(
    /only the user/,
  );
  expect(await team.as('far', 'task.list')).toEqual([]);
  // Outside any workspace, the only one with that role is meant.
  expect((await rig.run(['task', 'add', 'builder', 'For the barn'])).stdout).toMatch(/^Task 2 in barn is held by far/);
  await team.start('near', { role: 'builder' });
  await expect.poll(team.tasks).toEqual(['ended near ok', 'ended far ok']);

  expect(await rig.run(['task', 'add', 'builder', 'For whom?'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/shop, barn.*--cwd.*--all-workspaces/),
  });
  await core.call('agent.stop', { agent: 'near' });
  await core.call('task.add', { role: 'builder', text: 'Also for the shop', cwd: rig.shop });
  await rig.muster('task', 'add', 'builder', 'For anyone', '--all-workspaces');
  await expect.poll(async () => (await team.tasks()).slice(2)).toEqual(['open', 'ended far ok']);
  await rig.muster('arrange', 'far', '--all-workspaces');
  await expect.poll(async () => (await team.tasks()).slice(2)).toEqual(['ended far ok', 'ended far ok']);
});

test('a post stays in its workspace, and a mention that reaches nobody says why', async ({ rig, core, team }) => {
  const barn = rig.repository('barn');
  await team.open();
  await team.start('lead', { channels: ['plans'] });
  await Promise.all([team.start('near'), team.start('far', { cwd: barn })]);
  const post = async (...args) => (await rig.run(['post', 'general', ...args])).stdout;
  expect((await post('Shop news for @lead and @far', '--cwd', rig.shop)).split('\n')).toEqual([
    'That is post 1 in shop.',
    expect.stringMatching(/^lead was not woken: it does not read #general.*arrange lead --channels plans,general`/),
    expect.stringMatching(/^far was not woken: it is in the workspace barn.*`muster send far/),
    '',
  ]);
  await team.as('near', 'channel.post', { channel: 'general', text: 'More shop news' });
  await post('News for all', '--all-workspaces');
  await core.turn('far', 'Anything new?');
  expect(rig.model.lastRequest()).toContain('News for all');
  expect(rig.model.lastRequest()).not.toMatch(/shop news/i);
  const read = async (...flags) => (await rig.muster('read', 'general', ...flags)).posts.map(({ seq }) => seq);
  expect([await read('--cwd', barn), await read('--cwd', rig.shop), await read()]).toEqual([[3], [1, 2, 3], [1, 2, 3]]);
});
