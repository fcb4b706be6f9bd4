import { expect, onTestFinished, test } from 'vitest';
import { recordEnd } from '../../electron/agents/endings.ts';
import { Ledger } from '../../electron/agents/ledger.ts';
import { initialState } from '../../electron/agents/status.ts';
import { claude } from '../../electron/providers/claude/claude.ts';
import { Store } from '../../electron/store/store.ts';
import { scratchFolder } from './scratch.ts';

test('a call whose turn was never signalled ends with the runtime, in a turn that crashed', () => {
  const store = new Store(scratchFolder());
  onTestFinished(() => store.db.close());
  store.saveWorkspace({ id: 'w', path: '/w', trusted: true, isLocked: false, confirmed: '', policy: '{}' });
  const state = { ...initialState(0), phase: 'running', presence: 'idle' };
  const basics = { id: 'a', name: 'a', workspaceId: 'w', provider: 'claude', view: 'terminal' };
  const record = { ...basics, state, outbox: [], sessions: [], settings: {}, applied: {} };
  store.saveAgent(record);
  const ignore = () => {};
  const ledger = new Ledger(record, store, ignore, ignore);
  ledger.apply({ type: 'row', key: 'call', body: { kind: 'tool', tool: 'run', title: 'make', state: 'active' } });

  recordEnd(ledger, claude, { ending: { kind: 'orphaned' }, runtime: { processes: {} } });

  expect(store.transcripts.page('a', { limit: 10 }).rows).toMatchObject([
    { kind: 'tool', state: 'unsettled' },
    { kind: 'turn', outcome: 'failed', failure: { kind: 'crash' } },
  ]);
});
