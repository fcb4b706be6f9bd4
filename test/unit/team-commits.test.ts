import { expect, onTestFinished, test, vi } from 'vitest';
import { TaskDispatcher } from '../../electron/features/teams/tasks/task-dispatcher.ts';
import { SETTINGS } from './agent-layer.ts';
import { openTeams, takeMessage } from './team-layer.ts';

const TABLES = ['agents', 'agent_data', 'transcript_rows', 'tasks', 'posts', 'team_state'];
const endTurn = (agent, outcome) => agent.report({ type: 'turn-ended', key: 'turn', outcome });
const writes = ({ store }) => store.db.get('SELECT total_changes() AS count').count;

/** All that can be seen of the team, in memory, in the database and by clients. */
const everything = async ({ roster, members, store, events, published, call }) =>
  structuredClone({
    board: await call('task.list', {}),
    agents: roster.all().map((agent) => [agent.describe(), agent.outbox.entries, members.get(agent)]),
    isPaused: members.areAllPaused,
    stored: TABLES.map((table) => store.db.all(`SELECT * FROM ${table}`)),
    events,
    published,
  });

/** Fails each write of `change` in turn, and then lets it pass. */
async function expectAllOrNothing(world, change) {
  const { db } = world.store;
  const before = await everything(world);
  const write = db.run.bind(db);
  for (let allowed = 0; ; allowed++) {
    let left = allowed;
    const spy = vi.spyOn(db, 'run').mockImplementation((...args) => {
      if (left-- === 0) throw new Error('planned');
      write(...args);
    });
    const [{ reason }] = await Promise.allSettled([Promise.try(change)]);
    spy.mockRestore();
    expect(reason?.message).toBe(left < 0 ? 'planned' : undefined);
    if (!reason) return expect(allowed).toBeGreaterThan(1);
    expect(await everything(world)).toEqual(before);
  }
}

test('a throw while a task changes hands leaves the board, the outboxes and the database as they were', async () => {
  const world = await openTeams();
  const { add, call, members, remoteTasks } = world;
  const [lead, first, second] = [add('lead'), add('first', { role: 'cook' }), add('second')];
  const { id } = await call('task.add', { role: 'cook', text: 'Soup' }, lead);
  takeMessage(first);

  await expectAllOrNothing(world, () => endTurn(first, 'interrupted'));
  expect(await call('task.list', {})).toMatchObject([{ state: 'open', attempts: 1 }]);

  const hold = vi.spyOn(TaskDispatcher.prototype, 'process').mockImplementation(() => {});
  members.change(second, { role: 'cook' });
  hold.mockRestore();
  await expectAllOrNothing(world, () => remoteTasks.dispatch());
  expect(await call('task.list', {})).toMatchObject([{ state: 'held', holder: 'second', attempts: 2 }]);
  expect(second.outbox.entries).toMatchObject([{ id: `task:${id}:2` }]);

  await expectAllOrNothing(world, () => call('task.finish', { id, result: 'Served' }, second));
  expect(await call('task.list', {})).toMatchObject([{ state: 'done', result: 'Served' }]);
  expect([second.outbox.entries, lead.outbox.entries]).toMatchObject([[], [{ from: 'second', excerpt: 'Served' }]]);
});

test('a pause or a post that fails changes nothing', async () => {
  const world = await openTeams();
  const { add, call, members } = world;
  const [writer, reader] = [add('writer'), add('reader')];
  await expectAllOrNothing(world, () => call('channel.post', { channel: 'general', text: '@reader hi' }, writer));
  await expectAllOrNothing(world, () => call('team.pause', { isPaused: true }));
  expect([members.areAllPaused, reader.outbox.entries]).toMatchObject([true, [{ id: 'post:1', isPaused: true }]]);
});

test("an answer that is refused leaves the sender's pending replies as they were", async () => {
  const { add, call, members } = await openTeams();
  const [asker, worker] = [add('asker'), add('worker')];
  await call('agent.send', { agent: 'worker', text: 'Which?' }, asker);
  takeMessage(worker);
  const answer = () => call('agent.send', { agent: 'asker', text: 'This', isAnswer: true }, worker);
  asker.report({ type: 'stopped', canResume: false });
  members.change(asker, { needsResume: true });
  const before = [members.get(asker), members.get(worker)];

  await expect(answer()).rejects.toMatchObject({ code: 'not-running' });
  expect([members.get(asker), members.get(worker)]).toEqual(before);
  expect(members.get(worker).turn.pendingReplies).toEqual([{ to: { agent: 'asker' }, next: [] }]);

  asker.report({ type: 'launching' });
  await answer();
  expect(members.get(worker).turn.pendingReplies).toEqual([]);
});

test('time at work is counted without a write, stored when the turn ends, and still trips a guard', async () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const world = await openTeams();
  const worker = world.add('worker', { limits: { minutes: 1 } });
  const work = (seconds) => {
    now += seconds * 1000;
    worker.processPending();
  };
  worker.report({ type: 'turn-started' });
  const written = writes(world);
  work(15);
  work(15);
  expect(writes(world)).toBe(written);

  endTurn(worker, 'completed');
  expect(world.members.get(worker).spent).toEqual({ turns: 1, minutes: 0.5 });
  work(600);
  worker.report({ type: 'turn-started' });
  work(29);
  expect(worker.requests).toEqual([]);
  work(2);
  expect(worker.requests).toMatchObject([{ summary: expect.stringContaining('minutes of work (1)') }]);
});

test.for(['minutes', 'stalledMinutes'])('a limit of %s trips its guard in a turn that is silent', async (limit) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const worker = (await openTeams()).add('worker', { limits: { [limit]: 1 } });
  worker.report({ type: 'turn-started' });
  vi.advanceTimersByTime(59_000);
  expect(worker.requests).toEqual([]);
  vi.advanceTimersByTime(2000);
  expect(worker.requests).toMatchObject([{ title: 'Was paused by a guard' }]);
});

test('looking for unread posts writes nothing, and the cursor is stored with the next turn', async () => {
  const world = await openTeams();
  const { add, call, hooks, members } = world;
  const writer = add('writer');
  await call('channel.post', { channel: 'general', text: 'Its own' }, writer);
  await call('channel.post', { channel: 'general', text: "The user's" });
  const written = writes(world);

  expect(hooks.first('unreadPosts', writer, 1000).text).toBe("[Post 2 in #general from the user] The user's");
  expect([writes(world), members.get(writer).cursors]).toEqual([written, { general: 0 }]);
  writer.report({ type: 'turn-started' });
  expect(members.get(writer).cursors).toEqual({ general: 1 });
});

test("a child joins its parent's family, and a restored agent keeps only its membership", async () => {
  const { add, call, launcher, roster, members } = await openTeams();
  const parent = add('parent', { family: 'crew' });
  await call('channel.post', { channel: 'general', text: 'Before' });
  const membership = { role: 'cook', policy: { messaging: 'closed' } };
  const start = { ...SETTINGS, provider: 'plain', cwd: '/w', name: 'child' };
  const child = await launcher.add(start, { parent, initialize: (agent) => members.reset(agent, membership) });
  expect(members.get(child)).toMatchObject({ ...membership, family: 'crew', cursors: { general: 1 } });

  members.change(child, { spent: { turns: 4 } });
  await roster.remove(child, { archive: { id: child.record.id, at: 1 }, erase: true });
  await call('channel.post', { channel: 'general', text: 'Meanwhile' });
  const restored = members.get(launcher.restore(roster.archived.all()[0].record));
  expect(restored).toMatchObject({ ...membership, family: 'crew', cursors: { general: 2 } });
  expect([restored.spent, restored.needsResume]).toEqual([{}, undefined]);
});
