import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { initialState } from '../../electron/agents/status.ts';
import { migrations } from '../../electron/store/migrations/migrations.ts';
import { openAgents, openStore, SETTINGS } from './agent-layer.ts';
import { scratchFolder } from './scratch.ts';

const RELEASED = 5;
const runtime = { id: 'r', keeperInstance: 'k', processes: { server: { processId: 'p', cursor: 9 } } };

/** A home of the release, with these agents. A string is stored as it is. */
function releasedHome(agents) {
  const home = scratchFolder();
  const db = new DatabaseSync(join(home, 'muster.db'));
  db.exec(`${migrations.slice(0, RELEASED).join('')} PRAGMA user_version = ${RELEASED}`);
  db.exec("INSERT INTO workspaces (id, path, trusted) VALUES ('w', '/w', 1)");
  for (const [id, fields] of Object.entries(agents)) {
    const basics = { id, name: id, provider: 'claude', view: 'chat', workspaceId: 'w', cwd: '/w', createdAt: 1 };
    const blank = { settings: SETTINGS, applied: {}, sessions: [], outbox: [], isQueuePaused: false, memory: {} };
    const record =
      typeof fields === 'string' ? JSON.parse(fields) : { ...basics, ...blank, state: initialState(1), ...fields };
    db.prepare("INSERT INTO agents VALUES (?1, ?1, 'w', ?2)").run(id, JSON.stringify(record));
  }
  db.exec(`INSERT INTO agent_data SELECT id, 'race', '{"check":"make"}' FROM agents`);
  db.close();
  return home;
}

test('every field of a released record is in the new record or in a slice', () => {
  const busy = {
    race: 'dash',
    isMuted: true,
    run: { isKept: true },
    adopted: { sessionId: 's', offset: 4 },
    continuesAtReset: false,
    continuedFor: 3,
    briefing: ['Undone.'],
    approvals: { call: { state: 'allowed' } },
    wantsFreshSession: true,
    forkOf: { sessionId: 's', id: 't' },
    outbox: [{ id: 'm', isSent: true, riders: ['post:1'] }],
    isQueuePaused: true,
    memory: { offset: 12 },
    live: [{ key: 'k', kind: 'said', text: 'Half' }],
    launch: { runtime, tokenHash: 'hash', terms: { tools: 'always', isInboxOpen: false }, ending: { kind: 'rested' } },
  };
  const store = openStore(releasedHome({ busy, shell: { provider: 'shell' }, mirror: { mirror: { offset: 2 } } }));
  const { roster } = openAgents({ store });
  const agent = roster.find('busy');
  const slice = (id, key) => JSON.parse(store.agents.data(id, key)?.value ?? 'null');

  expect(store.records.problems).toEqual([]);
  expect(roster.all().map(({ record }) => record.kind)).toEqual(['agent', 'shell', 'mirror']);
  expect({ ...agent.record }).toMatchObject({
    nextSession: { isFresh: true, forkOf: busy.forkOf },
    launch: { tokenHash: 'hash', policy: busy.launch.terms, ending: { kind: 'sleep' } },
  });
  expect(agent.store.driverState).toMatchObject({ memory: busy.memory, live: busy.live, runtime });
  expect([agent.outbox.entries, agent.outbox.isPaused]).toEqual([
    [{ id: 'm', isSent: true, attachedPostIds: ['post:1'] }],
    true,
  ]);
  expect(
    ['race', 'muted', 'run', 'adopted', 'reset', 'briefing', 'approvals'].map((key) => slice('busy', key)),
  ).toEqual([
    { name: 'dash', check: 'make' },
    true,
    busy.run,
    busy.adopted,
    { isOn: false, continuedFor: 3 },
    busy.briefing,
    [{ key: 'call', approval: { state: 'allowed' } }],
  ]);
  expect([slice('mirror', 'mirror'), slice('shell', 'race')]).toEqual([{ offset: 2 }, null]);
});

test('a damaged record does not stop the migration of the others', () => {
  const store = openStore(releasedHome({ torn: '{"id":"torn"}', whole: {} }));
  expect(openAgents({ store }).roster.list()).toMatchObject([{ name: 'whole' }]);
  expect(store.records.problems).toEqual([expect.stringContaining('the agent torn')]);
});
