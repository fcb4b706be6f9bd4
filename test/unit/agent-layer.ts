import { onTestFinished } from 'vitest';
import { createAgentLayer } from '../../electron/agents/create.ts';
import { initialState } from '../../electron/agents/status.ts';
import { Store } from '../../electron/store/store.ts';
import { scratchFolder } from './scratch.ts';

export const SETTINGS = { mode: 'ask', addDirs: [], env: {}, args: [], options: {} };

const info = { id: 'plain', label: 'Plain', views: ['chat'], options: [], can: { resume: true, transcript: true } };
const provider = { kind: 'agent', info, check: () => {} };

export function openStore(home = scratchFolder()) {
  const store = new Store(home);
  onTestFinished(() => store.db.close());
  store.saveWorkspace({ id: 'w', path: '/w', trusted: true, isLocked: false, confirmed: '', policy: '{}' });
  return store;
}

/** The agents layer on a real store, with no processes. `define` adds slices and hooks before the agents are loaded. */
export function openAgents({ store = openStore(), define = () => ({}), publish = () => {} } = {}) {
  const events = [];
  const layer = createAgentLayer({
    home: '/nowhere',
    store,
    providers: { find: () => provider },
    workspaces: { admit: async (cwd) => ({ workspace: { id: 'w' }, cwd }) },
    publish(event) {
      events.push(event);
      publish(event);
    },
    terminalSize: () => ({ cols: 80, rows: 24 }),
  });
  const { roster } = layer;
  roster.addHooks({ resolveCliAndAccount: async () => ({ probe: { models: [] }, env: {} }) });
  const defined = define(roster);
  roster.load();

  /** An agent that counts as running and idle. */
  const addIdle = (id, driverState = {}) => {
    const state = { ...initialState(0), phase: 'running', presence: 'idle' };
    const basics = { id, kind: 'agent', name: id, provider: 'plain', view: 'chat', workspaceId: 'w', cwd: '/w' };
    const record = { ...basics, createdAt: 0, settings: SETTINGS, applied: {}, sessions: [], state };
    return roster.insert(record, driverState, () => {});
  };
  const close = () => {
    for (const agent of roster.all()) agent.dispose();
  };
  onTestFinished(close);
  return { ...layer, ...defined, store, events, addIdle, close };
}
