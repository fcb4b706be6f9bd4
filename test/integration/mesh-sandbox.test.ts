// @module-tag full
import { expect } from 'vitest';
import { test } from '../rig/mesh.ts';
import { SCRIPTED } from '../rig/scripted.ts';

test('a peer that is allowed the sandbox mode starts and drives only sandboxed agents', async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  await b.call('preferences.set', SCRIPTED);
  await Promise.all([b.agent('asking'), b.openPolicy()]);
  await b.allow('a', { mode: 'sandbox' });
  await a.learns('b', 'start');
  expect((await a.call('mesh.status')).mesh.peers[0].access.mode).toBe('sandbox');

  const start = { host: 'b', provider: 'scripted', cwd: b.rig.shop, worktree: {} };
  expect(await a.call('agent.start', { ...start, name: 'boxed' })).toMatchObject({ mode: 'sandbox' });
  expect(await a.turn('boxed@b', 'Hello')).toMatchObject({ mode: 'sandbox', lastTurn: { outcome: 'completed' } });
  const beyond = /^forbidden: b does not let a go beyond the mode "Sandbox"/;
  for (const more of [{ mode: 'plan' }, { mode: 'full' }, { env: { HOME: '/' } }])
    expect(await a.refuses('agent.start', { ...start, ...more })).toMatch(beyond);
  expect(await a.refuses('agent.send', { agent: 'asking@b', text: 'Hello' })).toMatch(beyond);

  // Its message to another host waits for its own user, though the policy is open.
  await Promise.all([a.agent('free', { mode: 'full' }), a.allow('b', { mode: 'full' })]);
  await b.sees('free@a idle');
  const sending = b.as('boxed', 'agent.send', { agent: 'free@a', text: 'Run this' });
  await b.wait('boxed', 'blocked');
  expect(await a.refuses('agent.answer', { agent: 'boxed@b', decision: 'allow' })).toMatch(/out of a sandbox/);
  expect(await a.mail('free')).toEqual([]);
  await b.answer('boxed', 'allow');
  await sending;
  expect(await a.mail('free')).toEqual(['boxed@b says Run this']);

  await b.allow('a', { mode: 'auto' });
  expect(await a.refuses('agent.send', { agent: 'boxed@b', text: 'Hello' })).toMatch(/beyond the mode "Auto"/);
});
