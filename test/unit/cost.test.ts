import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { tableRates } from '../../electron/agents/cost/price-table.ts';
import { initialState } from '../../electron/agents/status.ts';
import { usageIn } from '../../electron/providers/acp/prompt-usage.ts';
import { migrations } from '../../electron/store/migrations/migrations.ts';
import { describeUse, spentText } from '../../shared/format/cost-wording.ts';
import { openAgents, openStore, SETTINGS } from './agent-layer.ts';
import { scratchFolder } from './scratch.ts';

const RELEASED = 5;
const dollars = (usd) => expect.closeTo(usd, 8);
const used = (model, input, more = {}) => ({
  type: 'usage',
  model,
  tokens: { input, output: 0 },
  requestInput: input,
  ...more,
});

/** Returns the row that ends the turn. */
function runTurn(agent, key, ...events) {
  agent.report({ type: 'turn-started' }, ...events, { type: 'turn-ended', key, outcome: 'completed' });
  return agent.transcript.findRow(key);
}

test.for([
  [undefined, undefined],
  [{ tokens: 9, costUsd: 0.31 }, '$0.31'],
  [{ tokens: 9, costUsd: 0.31, isCostEstimated: true }, 'about $0.31'],
  [{ tokens: 9 }, 'cost unknown'],
  [{ tokens: 0, unknownCostTurns: 1 }, 'cost unknown'],
  [{ tokens: 9, costUsd: 0, isCostEstimated: true }, 'about $0.00'],
  [{ tokens: 9, costUsd: 0.31, isCostEstimated: true, unknownCostTurns: 2 }, 'about $0.31 + 2 turns unknown'],
])('%j reads as %s', ([spent, text]) => {
  expect(spentText(spent)).toBe(text);
});

test.for([
  ['claude-sonnet-4-5[1m]', 3],
  ['claude-sonnet-4-5@20250929', 3],
  ['anthropic/claude-sonnet-4-5', 3],
  ['gateway/openai/gpt-5.5', 5],
  ['global.anthropic.claude-sonnet-4-5-20250929-v1:0', 3],
  ['ollama/deepseek-r1:8b', undefined],
  ['constructor', undefined],
])('the input price of %s is %s', ([model, input]) => {
  expect(tableRates(model, Date.now())?.input).toBe(input);
});

test("a request's own size picks its tier, and not the turn's", () => {
  const agent = openAgents().addIdle('a');
  expect(runTurn(agent, 'short', used('gpt-5.5', 200_000), used('gpt-5.5', 200_000)).costUsd).toEqual(dollars(2));
  expect(runTurn(agent, 'long', used('gpt-5.5', 400_000)).costUsd).toEqual(dollars(4));
});

test("a provider's cost replaces the estimate, also for a guard", () => {
  const { addIdle, roster } = openAgents();
  let guarded = 0;
  roster.addHooks({
    onChange(_agent, { type, costUsd }) {
      if (type === 'spent') guarded += costUsd;
    },
  });
  const row = runTurn(addIdle('a'), 'turn', used('gpt-5.5', 100_000), {
    type: 'usage',
    model: 'gpt-5.5',
    costUsd: 0.2,
  });
  expect([row.costUsd, row.isCostEstimated, guarded]).toEqual([0.2, undefined, dollars(0.2)]);
});

test('tokens that come after a turn belong to it, and a model with no price leaves the rest of its cost known', () => {
  const { addIdle, store } = openAgents();
  const agent = addIdle('a');
  runTurn(agent, 'turn', used('gpt-5.5', 100_000));
  agent.report(used('house-model', 50_000));
  expect(describeUse(agent.transcript.findRow('turn'))).toEqual([
    '150k tokens in, 0 out',
    'about $0.50 + an unknown amount',
  ]);
  expect(spentText(agent.record.spent)).toBe('about $0.50 + 1 turn unknown');
  expect(store.usage.report('agent', 0)).toMatchObject([{ turns: 1, inputTokens: 150_000, unknownCostTurns: 1 }]);
});

test("an ACP agent's cached tokens count once, whether or not its input includes them", () => {
  const tokensIn = (inputTokens) =>
    usageIn({ usage: { inputTokens, outputTokens: 5, cachedReadTokens: 40, totalTokens: 105 } })[0].tokens;
  for (const input of [100, 60]) expect(tokensIn(input)).toMatchObject({ input: 100, output: 5, cacheRead: 40 });
});

test("a release's turns keep their totals, and those with no cost count as unknown", () => {
  const home = scratchFolder();
  const db = new DatabaseSync(join(home, 'muster.db'));
  db.exec(`${migrations.slice(0, RELEASED).join('')} PRAGMA user_version = ${RELEASED}`);
  db.exec("INSERT INTO workspaces (id, path, trusted) VALUES ('w', '/w', 1)");
  const tokens = { input: 100, output: 20 };
  const turn = { startedAt: 8, added: 0, removed: 0, facts: { tokens, costUsd: 0.25 } };
  const record = {
    ...{ id: 'a', name: 'a', provider: 'claude', view: 'chat', workspaceId: 'w', cwd: '/w', createdAt: 5 },
    ...{ settings: SETTINGS, applied: {}, sessions: [], outbox: [], isQueuePaused: false, memory: {} },
    state: { ...initialState(1), turn },
    spent: { tokens: 240, costUsd: 1 },
  };
  db.prepare("INSERT INTO agents VALUES ('a', 'a', 'w', ?)").run(JSON.stringify(record));
  const addRow = db.prepare("INSERT INTO transcript_rows VALUES (NULL, 'a', ?1, ?1, 1, ?1, ?2, 0)");
  // The first is older than the agent, as the turns that a fork has copied are.
  for (const [at, costUsd] of [[1], [6], [7, 1]])
    addRow.run(at, JSON.stringify({ kind: 'turn', outcome: 'completed', tokens, costUsd }));
  db.exec("INSERT INTO usage VALUES (6, 'a', '/w', 'm', 100, 20, NULL), (7, 'a', '/w', 'm', 100, 20, 1)");
  db.close();

  const store = openStore(home);
  const agent = openAgents({ store }).roster.find('a');
  expect(agent.record.spent).toEqual({ tokens: 240, costUsd: 1, unknownCostTurns: 1 });
  runTurn(agent, 'open', used('gpt-5.5', 100_000));
  expect(agent.record.spent).toEqual({ tokens: 100_360, costUsd: 1.75, isCostEstimated: true, unknownCostTurns: 1 });
  expect(store.usage.report('agent', 0)).toMatchObject([{ turns: 3, costUsd: 1.75, unknownCostTurns: 1 }]);
  expect([store.usage.unpricedModels(), store.records.problems]).toEqual([[], []]);
});
