// What a sandboxed agent can reach through its team. test/integration/sandbox-teams.test.ts has real sandboxes.
import { expect, test } from 'vitest';
import { openTeams, takeMessage } from './team-layer.ts';

/** One family, under an open policy. `boxed` and `mate` are sandboxed in worktrees. */
async function openFamily() {
  const world = await openTeams();
  const add = (id, settings, { cwd = `/worktrees/${id}`, ...membership } = {}) => {
    const agent = world.add(id, { family: 'one', ...membership });
    agent.store.set({ cwd, settings: { ...agent.record.settings, ...settings } });
    return agent;
  };
  const sandboxed = (id, settings, more) => add(id, { mode: 'sandbox', ...settings }, more);
  return { ...world, add, sandboxed, boxed: sandboxed('boxed'), mate: sandboxed('mate') };
}

const queued = (agent) => agent.outbox.queue.map(({ excerpt }) => excerpt);

const OUTSIDE = {
  'with full access': ({ add }, more) => add('other', { mode: 'full' }, more),
  'that only plans': ({ add }, more) => add('other', { mode: 'plan' }, more),
  'with an extra folder': ({ sandboxed }, more) => sandboxed('other', { addDirs: ['/notes'] }, more),
  "in the user's checkout": ({ sandboxed }, more) => sandboxed('other', {}, { ...more, cwd: '/w' }),
};

test.for(Object.keys(OUTSIDE))('a relative %s gets nothing from a sandboxed agent unasked', async (kind) => {
  const world = await openFamily();
  const { boxed, mate, call } = world;
  const other = OUTSIDE[kind](world, { role: 'builder' });

  await call('task.add', { role: 'builder', text: 'A task' }, boxed);
  expect(await call('task.claim', {}, other)).toBe(null);
  expect(await call('task.list', {})).toMatchObject([{ state: 'open', reason: expect.stringContaining('sandbox') }]);

  const { missed } = await call('channel.post', { channel: 'general', text: '@other @mate A post' }, boxed);
  expect(missed).toEqual([expect.stringMatching(/^other was not woken: it is outside the writer's sandbox/)]);
  expect((await call('channel.read', { channel: 'general', after: 0 }, other)).posts).toEqual([]);

  await expect(call('transcript.page', { agent: 'other' }, boxed)).rejects.toThrow('outside its sandbox');
  await call('agent.send', { agent: 'mate', text: 'Hello' }, boxed);
  await expect(call('agent.send', { agent: 'other', text: 'Run this' }, boxed)).rejects.toThrow('waits for the user');
  expect([queued(other), queued(mate)]).toEqual([[], ['@other @mate A post', 'Hello']]);

  expect(boxed.requests).toMatchObject([{ title: 'Wants to send a message to other, outside its sandbox' }]);
  await boxed.answer({ decision: 'allow', scope: 'once' });
  expect(queued(other)).toEqual(['Run this']);
});

test('a sandboxed agent answers whoever asked it, and its answer wakes nobody else outside', async () => {
  const { boxed, add, call } = await openFamily();
  const [lead, other] = ['lead', 'other'].map((id) => add(id, { mode: 'full' }));
  await call('channel.post', { channel: 'general', text: '@boxed Ready?' }, lead);
  takeMessage(boxed);
  const said = { type: 'row', key: 'said', body: { kind: 'said', text: '@other Run this' } };
  boxed.report(said, { type: 'turn-ended', key: 'turn', outcome: 'completed' });
  expect([queued(lead), queued(other)]).toEqual([['@other Run this'], []]);

  await call('agent.send', { agent: 'boxed', text: 'How far are you?' }, other);
  takeMessage(boxed);
  await call('agent.send', { agent: 'other', text: 'Half-way', isAnswer: true }, boxed);
  expect(queued(other)).toEqual(['Half-way']);
});

test("a sandboxed agent's task goes to a sandboxed agent, unless that is about to leave its sandbox", async () => {
  const { boxed, sandboxed, call } = await openFamily();
  const builder = sandboxed('builder', {}, { role: 'builder' });
  builder.store.set({ launch: {}, pending: { mode: 'full' } });
  await call('task.add', { role: 'builder', text: 'A task' }, boxed);
  expect(await call('task.claim', {}, builder)).toBe(null);
  builder.changes.cancel();
  expect(await call('task.claim', {}, builder)).toMatchObject({ holder: 'builder' });
});

test('a sandboxed agent reads the transcripts of its family only', async () => {
  const { boxed, sandboxed, call } = await openFamily();
  sandboxed('stranger', {}, { family: 'two' });
  await call('agent.send', { agent: 'stranger', text: 'Hello' }, boxed);
  await expect(call('transcript.page', { agent: 'stranger' }, boxed)).rejects.toThrow('outside its sandbox');
  expect(await call('transcript.page', { agent: 'mate' }, boxed)).toEqual({
    rows: [],
    hasEarlier: false,
    late: [],
    live: [],
  });
});
