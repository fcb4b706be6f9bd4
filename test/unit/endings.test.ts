import { expect, test } from 'vitest';
import { recordEnd } from '../../electron/agents/endings.ts';
import { openAgents } from './agent-layer.ts';

test('a call whose turn was never signalled ends with the runtime, in a turn that crashed', () => {
  const { addIdle, store } = openAgents();
  const agent = addIdle('a');
  agent.report({ type: 'row', key: 'call', body: { kind: 'tool', tool: 'run', title: 'make', state: 'active' } });

  recordEnd(agent, agent.store, { ending: { kind: 'orphaned' }, runtime: { processes: {} } });

  expect(store.transcripts.page('a', { limit: 10 }).rows).toMatchObject([
    { kind: 'tool', state: 'unsettled' },
    { kind: 'turn', outcome: 'failed', failure: { kind: 'crash' } },
  ]);
});
