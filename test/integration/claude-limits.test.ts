// @module-tag full
import { expect, vi } from 'vitest';
import { subscribe } from '../rig/claude.ts';
import { test } from '../rig/core.ts';

const now = Math.floor(Date.now() / 1000);
const [soon, later] = [now + 3601, now + 3 * 86_400 + 1];

function planHeaders(more) {
  const all = { '5h-utilization': 0.42, '5h-reset': soon, '7d-utilization': 0.1, '7d-reset': later, ...more };
  return Object.fromEntries(Object.entries(all).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]));
}

const throttled = { status: 429 };
const weekUsed = {
  status: 429,
  headers: planHeaders({ status: 'rejected', 'representative-claim': 'seven_day', '7d-utilization': 1, reset: later }),
};

test.for(['chat', 'terminal'])(
  "in the %s view a throttle is not the plan's limit, and that has its exact time",
  async (view, { rig, core }) => {
    subscribe(rig);
    await core.start('a', 'claude', { view });
    const failure = async (text, step) => (await core.turn('a', rig.model.script(text, [step]))).lastTurn.failure;
    expect((await failure('Hurry', throttled)).kind).toBe('capacity');
    expect(await failure('Work', weekUsed)).toMatchObject({ kind: 'quota', retryAt: later * 1000 });
  },
);

test('both windows are reported, and a chat is told once to go on after the reset', async ({ rig, core }) => {
  subscribe(rig);
  await core.start('a', 'claude', { view: 'chat' });
  const headers = planHeaders({ status: 'allowed', 'representative-claim': 'five_hour', reset: soon });
  await core.turn('a', rig.model.script('Hello', [{ text: 'Hi', headers }]));
  expect((await core.call('account.list')).find(({ provider }) => provider === 'claude').limits.windows).toEqual([
    { name: '5 hours', usedPercent: 42, resetsAt: soon * 1000 },
    { name: '7 days', usedPercent: 10, resetsAt: later * 1000 },
  ]);

  await core.turn('a', rig.model.script('Work', [weekUsed]));
  const goOn = rig.model.script('The usage limit has reset', [{ text: 'Done' }]);
  vi.useFakeTimers({ toFake: ['Date'], now: later * 1000 + 1, shouldAdvanceTime: true });
  await core.call('agent.continueAtReset', { agent: 'a', isOn: true });
  await expect.poll(() => core.lines('a')).toContainEqual(expect.stringContaining(goOn));
  vi.useRealTimers();
  expect((await core.wait('a', 'idle')).continuesAt).toBeUndefined();
  expect(rig.model.lastRequest().match(/The usage limit has reset/g)).toHaveLength(1);
});
