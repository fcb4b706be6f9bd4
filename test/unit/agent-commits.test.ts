import { expect, test } from 'vitest';
import { z } from 'zod';
import { openAgents, SETTINGS } from './agent-layer.ts';

const TABLES = ['agents', 'agent_data', 'transcript_rows', 'usage'];
const RUNTIME = { id: 'r', keeperInstance: 'k', processes: { server: { processId: 'p', cursor: 1 } } };
const start = (fields) => ({ ...SETTINGS, provider: 'plain', cwd: '/w', ...fields });

const counter = (options) => (agents) => ({
  counts: agents.slice('count', z.object({ turns: z.number() }), options),
});

/** All that can be seen of the agents, in memory, in the database and by clients. */
const everything = ({ roster, store, events, counts }) =>
  structuredClone({
    shown: roster.list(),
    inMemory: roster.all().map((agent) => {
      const { memory, runtime, live } = agent.store.driverState;
      return [{ ...agent.record }, agent.outbox.entries, counts.get(agent), memory, runtime, live];
    }),
    stored: TABLES.map((table) => store.db.all(`SELECT * FROM ${table}`)),
    events,
  });

/** Makes the nth statement from now on fail. Returns whether it has. */
function failStatement(db, nth) {
  let left = nth;
  for (const name of ['run', 'get', 'all', 'control'])
    db[name] = (...args) => {
      if (db.isInTransaction && --left === 0) throw new Error('planned');
      return Object.getPrototypeOf(db)[name].apply(db, args);
    };
  return () => left <= 0;
}

test('a throw at any statement of a commit leaves memory, the database and clients as they were', () => {
  const world = openAgents({ define: counter({ empty: { turns: 0 } }) });
  const { roster, store, counts } = world;
  const [worker, lead] = [
    world.addIdle('worker', { memory: { seen: { line: 1 } }, runtime: RUNTIME }),
    world.addIdle('lead'),
  ];
  roster.addHooks({
    onChange(agent, { type }) {
      if (type !== 'turn-ended') return;
      counts.update(agent, (count) => count.turns++);
      lead.outbox.add({ text: 'It is done', from: 'worker' });
    },
  });
  worker.outbox.add({ id: 'm', text: 'Fix it', from: 'user' });
  worker.report({ type: 'turn-started' });
  const { driverState } = worker.store;
  driverState.live = [{ key: 'reply', kind: 'said', text: 'Do' }];
  const { seen } = driverState.memory;
  const endTurn = () =>
    worker.commit(() => {
      seen.line = 2;
      driverState.runtime.processes.server.cursor = 2;
      worker.report(
        { type: 'delivered', messageId: 'm' },
        { type: 'row', key: 'reply', body: { kind: 'said', text: 'Done' } },
        { type: 'usage', tokens: { input: 5, output: 1 } },
        { type: 'turn-ended', key: 'turn', outcome: 'completed' },
      );
    });

  const before = everything(world);
  let failures = 0;
  for (;;) {
    const hasFailed = failStatement(store.db, failures + 1);
    try {
      endTurn();
    } catch (error) {
      expect(error.message).toBe('planned');
    }
    if (!hasFailed()) break;
    failures++;
    expect(everything(world), `after statement ${failures} failed`).toEqual(before);
  }

  expect(failures).toBeGreaterThan(20);
  expect([worker.status, counts.get(worker), lead.outbox.queued]).toEqual(['idle', { turns: 1 }, 1]);
  const reopened = openAgents({ store, define: counter({ empty: { turns: 0 } }) });
  expect(everything(reopened).inMemory).toEqual(everything(world).inMemory);
  expect(reopened.roster.find('worker').store.driverState.memory).toEqual({ seen: { line: 2 } });
});

test('an agent whose start throws is nowhere, and its name is free', async () => {
  const world = openAgents({ define: counter() });
  const before = everything(world);
  const initialize = (agent) => {
    world.counts.set(agent, { turns: 1 });
    throw new Error('planned');
  };
  await expect(world.launcher.add(start({ name: 'a' }), { initialize })).rejects.toThrow('planned');
  expect(everything(world)).toEqual(before);
  expect((await world.launcher.add(start({ name: 'a' }))).record.name).toBe('a');
});

test.for([
  ['a start', ({ launcher }) => launcher.start(start({ name: 'a' }))],
  ['a race or a team', ({ launcher }) => launcher.addAll(['first', 'a'].map((name) => [start({ name }), {}]))],
  ['a fork', ({ launcher }, source) => launcher.fork(source, 1)],
  ['a restore', ({ launcher, roster }) => launcher.restore(roster.archived.all()[0].record)],
  ['a mirror', ({ launcher }, { record }) => launcher.addMirror({ ...record, title: 'a' }, () => {})],
])('%s goes past every feature, and adds no agent if one of them throws', async ([, add]) => {
  const world = openAgents({ define: counter() });
  const source = world.addIdle('source');
  source.store.set({ abilities: { fork: true } });
  const forkPoint = { sessionId: 's', id: 't' };
  source.report({ type: 'row', key: 'turn', body: { kind: 'turn', outcome: 'completed', forkPoint } });
  await world.roster.remove(world.addIdle('archived'), { archive: { id: 'archived', at: 1 } });
  world.roster.addHooks({
    onAdded({ record }) {
      if (record.name !== 'first') throw new Error('planned');
    },
  });
  const before = everything(world);
  await expect(Promise.try(add, world, source)).rejects.toThrow('planned');
  expect(everything(world)).toEqual(before);
});

test('an agent whose removal throws stays, and can still be changed', async () => {
  const world = openAgents({ define: counter() });
  const agent = world.addIdle('a');
  const before = everything(world);
  const alongside = () => {
    throw new Error('planned');
  };
  await expect(world.roster.remove(agent, { alongside })).rejects.toThrow('planned');
  expect(everything(world).stored.slice(0, 1)).toEqual(before.stored.slice(0, 1));
  world.roster.rename(world.roster.find('a'), 'b');
  expect(world.store.agents.onRoster()).toMatchObject([{ name: 'b' }]);
});

test('the same id twice at once is one agent with one prompt', async () => {
  const { launcher, roster } = openAgents();
  const wanted = start({ id: crypto.randomUUID(), prompt: 'Fix it' });
  await Promise.all([launcher.add(wanted), launcher.add(wanted)]);
  expect(roster.list()).toMatchObject([{ queued: 1 }]);
});

test.for([
  ['its record is not JSON', `UPDATE agents SET record = '{"id":' WHERE id = 'b'`, /the agent b: it is not JSON/],
  [
    'its record lacks a field',
    `UPDATE agents SET record = json_remove(record, '$.state.phase') WHERE id = 'b'`,
    /field state\.phase/,
  ],
  [
    'a slice is wrong',
    `UPDATE agent_data SET value = '{"turns":"x"}' WHERE agent_id = 'b' AND key = 'count'`,
    /count state of the agent b/,
  ],
  [
    'a slice is from a newer Muster',
    `UPDATE agent_data SET version = 2 WHERE agent_id = 'b' AND key = 'count'`,
    /a newer Muster/,
  ],
])('an agent is set aside and named if %s, and the rest open', async ([, damage, problem]) => {
  const first = openAgents({ define: counter() });
  for (const id of 'abc') first.counts.set(first.addIdle(id), { turns: 1 });
  first.close();
  const { store } = first;
  store.db.run(damage);
  const stored = everything(first).stored;

  const next = openAgents({ store, define: counter() });
  expect(next.roster.list().map(({ name }) => name)).toEqual(['a', 'c']);
  expect(store.records.problems).toEqual([expect.stringMatching(problem)]);
  expect([next.roster.isUnreadable('b'), next.roster.isUnreadable('a')]).toEqual([true, false]);
  expect(() => next.roster.find('b')).toThrow('cannot be read');
  await expect(next.launcher.add(start({ name: 'b' }))).rejects.toThrow('in use');
  expect(everything(next).stored).toEqual(stored);
});

test('a slice of an older version is upgraded when it is read, and only once', () => {
  const first = openAgents({ define: counter() });
  first.counts.set(first.addIdle('a'), { turns: 2 });
  const define = (agents) => ({
    counts: agents.slice('count', z.object({ steps: z.number() }), {
      upgrades: [({ turns }) => ({ steps: turns * 10 })],
    }),
  });
  const second = openAgents({ store: first.store, define });
  second.counts.update(second.roster.find('a'), (count) => count.steps++);
  const third = openAgents({ store: first.store, define });
  expect(third.counts.get(third.roster.find('a'))).toEqual({ steps: 21 });
});

test.for([
  [{}, false, { turns: 1 }],
  [{ onArchive: 'drop' }, false, undefined],
  [{}, true, undefined],
  [{ onErase: 'keep' }, true, { turns: 1 }],
])('a slice with %j, archived with erase %s, comes back as %j', async ([options, erase, expected]) => {
  const { roster, launcher, counts, addIdle } = openAgents({ define: counter(options) });
  const agent = addIdle('a', { memory: { line: 7 } });
  roster.addHooks({ onRemoving: () => counts.set(agent, { turns: 1 }) });
  await roster.remove(agent, { archive: { id: 'a', at: 1 }, erase });
  const restored = launcher.restore(roster.archived.all()[0].record);
  expect([counts.get(restored), restored.store.driverState.memory]).toEqual([expected, { line: 7 }]);
});

test('a change inside the recipe of an update is refused, since the update would overwrite it', () => {
  const { counts, addIdle } = openAgents({ define: counter({ empty: { turns: 0 } }) });
  const agent = addIdle('a');
  expect(() => counts.update(agent, () => counts.set(agent, { turns: 5 }))).toThrow("inside an update's recipe");
});
