import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { test } from '../rig/team.ts';

test("the user's result stays unread and is announced, though the agent then answers a teammate", async ({
  rig,
  core,
  team,
}) => {
  await team.open();
  await Promise.all([team.start('cook'), team.start('waiter')]);
  const held = gate();
  const ask = () => team.as('waiter', 'agent.send', { agent: 'cook', text: 'Any soup?' });
  const notices = () => core.notices().flatMap(({ agentName, text }) => (agentName === 'cook' ? text : []));
  await core.send('cook', rig.model.script('Plan the menu', [{ gate: held, text: 'The menu is ready' }]));
  await held.reached;
  await ask();
  held.open();
  await team.gets('waiter', ['cook answer ok: delivered']);
  expect((await core.get('cook')).unread).toBe(true);
  await expect.poll(notices).toEqual(['The menu is ready']);

  await core.call('agent.markRead', { agent: 'cook' });
  await ask();
  await team.gets('waiter', ['cook answer ok: delivered', 'cook answer ok: delivered']);
  expect([(await core.get('cook')).unread, notices()]).toEqual([false, ['The menu is ready']]);
});
