import { onTestFinished } from 'vitest';
import { AgentStore } from '../../electron/agents/agent-store.ts';
import { newMember } from '../../electron/agents/member.ts';
import { initialState } from '../../electron/agents/status.ts';
import { Store } from '../../electron/store/store.ts';
import { scratchFolder } from './scratch.ts';

const ignore = () => {};

/** The ledger of an idle agent `a`, on a store of its own. */
export function idleLedger(onCommitted = ignore) {
  const store = new Store(scratchFolder());
  onTestFinished(() => store.db.close());
  store.saveWorkspace({ id: 'w', path: '/w', trusted: true, isLocked: false, confirmed: '', policy: '{}' });
  const state = { ...initialState(0), phase: 'running', presence: 'idle' };
  const basics = { id: 'a', name: 'a', workspaceId: 'w', provider: 'claude', view: 'terminal' };
  const record = { ...basics, state, outbox: [], sessions: [], settings: {}, applied: {}, member: newMember() };
  store.saveAgent(record);
  return { ledger: new AgentStore(record, store, onCommitted, ignore), store };
}
