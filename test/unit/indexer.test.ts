import { expect, test } from 'vitest';
import { AgentRows } from '../../electron/features/history/indexer/agent-rows.ts';
import { Indexer } from '../../electron/features/history/indexer/indexer.ts';
import { openStore } from './agent-layer.ts';
import { scratchFolder } from './scratch.ts';

function openHome() {
  const home = scratchFolder();
  const store = openStore(home);
  /** Its one session has the agent's own id. */
  const add = (id, kind = 'agent') => {
    const record = { id, kind, name: id, workspaceId: 'w', provider: 'plain', cwd: '/w', sessions: [{ id }] };
    store.agents.insert(record);
    return record;
  };
  return { home, store, add };
}

test("an agent's session is not an outside one, except for what it had before its adoption", () => {
  const { home, store, add } = openHome();
  const adopt = (id) => store.agents.saveData(id, 'adopted', JSON.stringify({ sessionId: id, offset: 70 }));
  for (const id of ['own', 'adopted', 'damaged']) add(id);
  add('mirror', 'mirror');
  store.agents.archive(add('archived'), { id: 'archive', at: 0 });
  for (const id of ['adopted', 'archived']) adopt(id);
  store.db.run("UPDATE agents SET record = '{\"id\":' WHERE id = 'damaged'");

  const { agents, limits } = new AgentRows(home).ownership();
  expect(agents.map(({ id }) => id).sort()).toEqual(['adopted', 'archived', 'own']);
  expect(Object.fromEntries(limits)).toEqual({ own: 0, adopted: 70 });
});

test('a source that cannot be read is indexed again, and the others are kept', async () => {
  const { home, store, add } = openHome();
  for (const id of ['a', 'b'])
    store.transcripts.upsert(add(id).id, 'key', { at: 1, body: { kind: 'said', text: 'hello' } });
  const first = new Indexer(home, () => {});
  await first.scan([]);
  first.index.write(() => first.index.save({ id: first.sources.get('a').id }));

  const next = new Indexer(home, () => {});
  expect([...next.sources.keys()]).toEqual(['b']);
  await next.scan([]);
  const hits = next.index.search({ text: 'hello', limit: 9 });
  expect(hits.map(({ source }) => source).sort()).toEqual(['b', 'a'].map((id) => next.sources.get(id).id));
});
