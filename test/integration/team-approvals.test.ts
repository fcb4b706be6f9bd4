// @module-tag full
import { expect } from 'vitest';
import { startCore, test } from '../rig/core.ts';
import { use } from '../rig/team.ts';

test('calls that are allowed during Pause all are made once on Resume, also after a restart', async ({ rig }) => {
  const core = await startCore(rig);
  await Promise.all(['lead', 'other'].map((name) => core.start(name, 'claude', { view: 'chat' })));
  const start = use('claude', 'start_agent', { name: 'kid', prompt: 'Count the hens' });
  await core.send('lead', rig.model.script('Delegate', [start]));
  await core.send('other', rig.model.script('Tell', [use('claude', 'post', { channel: 'general', text: 'Hens' })]));
  await Promise.all(['lead', 'other'].map((name) => core.wait(name, 'blocked')));
  await core.call('team.pause', { isPaused: true });
  for (const name of ['lead', 'other']) await core.answer(name, 'allow');
  expect(await core.call('agent.list')).toMatchObject([{ requests: [] }, { requests: [] }]);
  expect(await core.lines('lead')).toContainEqual(expect.stringMatching(/^note You allowed .* resume/));
  await core.close();

  const later = await startCore(rig);
  const posts = async () => (await later.call('channel.read', { channel: 'general' })).posts;
  expect(await posts()).toEqual([]);
  await later.call('team.pause', { isPaused: false });
  await expect.poll(() => later.lines('lead')).toContain('message ok');
  const prompts = rig.model.requests.map((request) => request.prompts.at(-1));
  expect(prompts.filter((prompt) => prompt.includes('from the agent lead] Count the hens'))).toHaveLength(1);
  expect(await posts()).toMatchObject([{ from: 'other', text: 'Hens' }]);
  await later.close();
});
