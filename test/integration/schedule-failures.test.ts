// @module-tag full
import { expect } from 'vitest';
import { test } from '../rig/core.ts';

test("a scheduled run whose turn fails is failed and reported, and the user's later turn is no part of it", async ({
  rig,
  core,
}) => {
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const refused = rig.model.script('Check the lock', [{ status: 401 }]);
  const asks = rig.model.script('Check the stock', [{ text: 'Shall I order more?' }]);
  const run = async (name, prompt) => {
    await core.call('schedule.add', { name, prompt, cwd: rig.shop, provider: 'claude', cron: '0 9 1 1 *' });
    const [{ agent }] = (await core.call('schedule.runNow', { name })).runs;
    await core.wait(agent, 'idle');
    return agent;
  };
  const [, fine] = await Promise.all([run('locks', refused), run('stock', asks)]);
  await core.turn(fine, refused);

  expect((await core.call('schedule.list')).toSorted((a, b) => a.name.localeCompare(b.name))).toMatchObject([
    { runs: [{ state: 'failed', reason: expect.stringContaining('401') }] },
    { runs: [{ state: 'started' }] },
  ]);
  const lapse = expect.stringMatching(/locks, .*failed.*401/);
  expect(core.events.findLast(({ type }) => type === 'schedules').lapses).toEqual([lapse]);
  expect((await rig.run(['doctor'])).stdout).toEqual(lapse);
});
