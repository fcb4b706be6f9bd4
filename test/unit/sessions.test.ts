import fc from 'fast-check';
import { beforeEach, expect, test, vi } from 'vitest';
import { readDriverState } from '../../electron/agents/driver-state.ts';
import { TranscriptFollower } from '../../electron/features/mesh/remote/transcript-follower.ts';
import { TranscriptPublisher } from '../../electron/features/mesh/remote/transcript-publisher.ts';
import { applyLiveDelta } from '../../shared/contract/sessions/live-delta.ts';
import { openSessions } from './session-layer.ts';

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

const SUBSCRIBE = { type: 'subscribe' };
const follow = (agentId) => ({ type: 'follow', agentId });
const asJson = (value) => JSON.parse(JSON.stringify(value));
const say = (agent, text) => agent.stream.add({ key: 'reply', kind: 'said', text });

test('a session gets only the fields that changed, and nothing of a transcript that it does not follow', () => {
  const { addIdle, connect } = openSessions();
  const agent = addIdle('a');
  agent.report({ type: 'turn-started' }, { type: 'activity', text: 'Reading' });
  const [roster, follower] = [connect(SUBSCRIBE), connect(follow('a'))];

  agent.report({ type: 'activity', text: undefined }, { type: 'unread' });
  say(agent, 'Hello');
  agent.note('A note');
  expect(roster.events.slice(1)).toEqual([
    { type: 'agent-delta', agentId: 'a', changed: { unread: true }, cleared: ['activity'] },
  ]);
  expect(follower.events.map(({ type }) => type)).toEqual(['rows', 'live-delta']);

  follower.send({ type: 'unfollow', agentId: 'a' });
  agent.note('Another note');
  expect(follower.events).toHaveLength(2);
});

test('a delta that does not follow from what a client has is refused', () => {
  const delta = [{ key: 'reply', kind: 'said', text: ' there', after: 5 }];
  const results = ['Hello', 'Hell'].map((text) => applyLiveDelta([{ key: 'reply', kind: 'said', text }], delta));
  expect([...results, applyLiveDelta([], delta)]).toEqual([
    [{ key: 'reply', kind: 'said', text: 'Hello there' }],
    undefined,
    undefined,
  ]);
});

test('after an event could not be sent, the session sends the agent whole', () => {
  const log = vi.fn();
  const { addIdle, sessions } = openSessions({ log });
  const agent = addIdle('a');
  const deliver = vi.fn();
  sessions.open('window', deliver).send(SUBSCRIBE);
  deliver.mockImplementationOnce(() => JSON.parse(''));
  agent.report({ type: 'unread' });
  agent.report({ type: 'turn-started' });
  expect(deliver).toHaveBeenLastCalledWith({ type: 'agent', agent: expect.objectContaining({ unread: true }) });
  expect(log).toHaveBeenCalledExactlyOnceWith('Could not send the event agent to window 1', expect.any(Error));
});

test('whenever a client joins, its snapshot and deltas give what the host has, and so does the database', () => {
  const { addIdle, connect, store } = openSessions();
  const key = fc.constantFrom('said', 'thought', 'output');
  // The long piece takes an output past its limit.
  const text = fc.oneof(fc.string({ unit: 'grapheme', maxLength: 5 }), fc.constant('x'.repeat(4999)));
  const append = fc.tuple(key, text).map(
    ([key, text]) =>
      (agent) =>
        agent.stream.add({ key, kind: key, text }),
  );
  const step = fc.oneof(
    { weight: 8, arbitrary: append },
    { weight: 3, arbitrary: fc.constant(() => vi.advanceTimersByTime(60)) },
    {
      weight: 2,
      arbitrary: fc
        .option(fc.string(), { nil: undefined })
        .map((text) => (agent) => agent.report({ type: 'activity', text })),
    },
    fc.tuple(key, text, fc.boolean()).map(([key, added, keeps]) => (agent) => {
      const before = (keeps && agent.live.find((live) => live.key === key)?.text) || '';
      agent.stream.add({ key, kind: key, text: before + added }, true);
    }),
    key.map((key) => (agent) => agent.report({ type: 'live-dropped', key })),
    fc.constantFrom('read', 'unread', 'turn-started').map((type) => (agent) => agent.report({ type })),
    fc.constant((agent) =>
      agent.report({ type: 'turn-ended', key: 'turn', outcome: 'completed' }, { type: 'turn-started' }),
    ),
    append.map((add) => (agent) => {
      const failing = () => {
        add(agent);
        throw new Error('Rolled back');
      };
      expect(() => agent.commit(failing)).toThrow('Rolled back');
    }),
    fc.constant('join'),
  );
  let count = 0;
  const property = fc.property(fc.array(step, { minLength: 20, maxLength: 60 }), (steps) => {
    const id = `a${++count}`;
    const agent = addIdle(id);
    agent.report({ type: 'turn-started' });
    const join = () => Object.assign(connect(SUBSCRIBE, follow(id)), { page: asJson(agent.live) });
    const clients = [join()];
    for (const run of steps) {
      if (run === 'join') clients.push(join());
      else run(agent);
    }
    agent.report({ type: 'heard' });

    for (const { agents, live, page, close } of clients) {
      expect(agents.get(id)).toEqual(asJson(agent.describe()));
      expect(live.has(id) ? live.get(id) : page).toEqual(agent.live);
      close();
    }
    expect(readDriverState(store, id).live ?? []).toEqual(agent.live);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a host that takes over half a reply stores the rest of it, and nothing once the turn has ended', () => {
  const { addIdle, store, close } = openSessions();
  const sayAndCommit = (agent, text) => {
    say(agent, text);
    agent.report({ type: 'heard' });
  };
  const first = addIdle('a');
  first.report({ type: 'turn-started' });
  for (const text of ['One', ' two', ' three']) sayAndCommit(first, text);
  close();

  const next = openSessions({ store }).roster.get('a');
  for (const text of [' four', ' five']) sayAndCommit(next, text);
  expect(readDriverState(store, 'a').live).toMatchObject([{ text: 'One two three four five' }]);
  next.report({ type: 'turn-ended', key: 'turn', outcome: 'completed' });
  expect(store.db.all("SELECT key FROM agent_data WHERE key LIKE 'live%'")).toEqual([]);
});

/** Connects a publisher on the agents' host to a follower on another, whose client follows the agent `a`. */
async function followFromPeer({ bus, roster }) {
  const far = openSessions();
  const page = { rows: [], late: [], live: [] };
  const follower = new TranscriptFollower({}, { request: async () => page }, far.bus.publishToClients);
  const mesh = { bytes: 0, client: far.connect(follow('a@near')) };
  const publish = (_, json) => {
    mesh.bytes += json.length;
    follower.onNews('near', JSON.parse(json));
    return true;
  };
  const publisher = new TranscriptPublisher({
    link: { publish, subjects: { direct: () => '' } },
    sessions: { isOnline: () => true, endSignal: () => new AbortController().signal },
    agents: roster,
    authorizer: { refusal: () => undefined },
  });
  bus.onAny((event) => publisher.onEvent(event));
  publisher.addFollower('far', 'a');
  await follower.readPage('near', { agent: 'a' });
  return mesh;
}

async function bytesToStream(chars, kind) {
  const world = openSessions();
  const agent = world.addIdle('a');
  agent.report({ type: 'turn-started' });
  const client = world.connect(SUBSCRIBE, follow('a'));
  const mesh = await followFromPeer(world);
  const saveData = vi.spyOn(world.store.agents, 'saveData');
  for (let sent = 0; sent < chars; sent += 10) {
    agent.stream.add({ key: 'reply', kind, text: `${sent}`.padStart(10) });
    vi.advanceTimersByTime(30);
  }
  agent.report({ type: 'heard' });
  vi.runAllTimers();
  expect([client.live.get('a'), mesh.client.live.get('a@near')]).toEqual([agent.live, agent.live]);
  const stored = saveData.mock.calls.reduce((total, [, , json = '']) => total + json.length, 0);
  return { client: client.bytes, stored, mesh: mesh.bytes };
}

test.for(['said', 'output'])('ten times the %s text takes at most 12 times the bytes', async (kind) => {
  const [short, long] = [await bytesToStream(10_000, kind), await bytesToStream(100_000, kind)];
  for (const [where, bytes] of Object.entries(long)) expect(bytes / short[where], where).toBeLessThanOrEqual(12);
});

test("a peer's text is taken back as soon as its row comes, however long it was", async () => {
  const world = openSessions();
  const agent = world.addIdle('a');
  const { client } = await followFromPeer(world);
  agent.report({ type: 'turn-started' });
  say(agent, 'x'.repeat(50_000));
  vi.advanceTimersByTime(60);
  expect(client.live.get('a@near')).toHaveLength(1);
  agent.report({ type: 'row', key: 'reply', body: { kind: 'said', text: 'x' } });
  expect(client.live.get('a@near')).toEqual([]);
});
