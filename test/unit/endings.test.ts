import { expect, test } from 'vitest';
import { recordEnd } from '../../electron/agents/endings.ts';
import { claude } from '../../electron/providers/claude/claude.ts';
import { idleLedger } from './idle-agent.ts';

test('a call whose turn was never signalled ends with the runtime, in a turn that crashed', () => {
  const { ledger, store } = idleLedger();
  ledger.apply({ type: 'row', key: 'call', body: { kind: 'tool', tool: 'run', title: 'make', state: 'active' } });

  recordEnd(ledger, claude, { ending: { kind: 'orphaned' }, runtime: { processes: {} } });

  expect(store.transcripts.page('a', { limit: 10 }).rows).toMatchObject([
    { kind: 'tool', state: 'unsettled' },
    { kind: 'turn', outcome: 'failed', failure: { kind: 'crash' } },
  ]);
});
