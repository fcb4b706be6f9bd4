import { expect, test } from 'vitest';
import { AccountStore } from '../../electron/features/accounts/account-store.ts';
import { Accounts } from '../../electron/features/accounts/accounts.ts';
import { AccountEnvironments } from '../../electron/features/accounts/environments.ts';
import { openStore } from './agent-layer.ts';

const provider = { kind: 'agent', info: { id: 'plain' } };
const installed = { forLaunch: async () => ({ probe: {}, env: {} }), login: async () => ({ env: {} }) };
const named = (fields) => JSON.stringify({ provider: 'plain', name: 'work', ...fields });

test.for([
  ['is not JSON', '{"name":'],
  ['has an unknown kind', named({ kind: 'token' })],
  ['is a login without its folder', named({ kind: 'folder' })],
  ['is a key without the key', named({ kind: 'key' })],
  ['is an endpoint without its address', named({ kind: 'endpoint', model: 'm' })],
])("an account that %s fails its launch instead of using the CLI's own login, and can be removed", async ([, json]) => {
  const store = openStore();
  const stored = new AccountStore(store);
  const accounts = new Accounts({ stored, providers: { all: [provider] } });
  const environments = new AccountEnvironments({ stored, installed });
  store.db.run('INSERT INTO accounts VALUES (?, ?)', 'plain work', json);
  stored.save({ provider: 'plain', name: 'home', kind: 'folder', folder: '/home' });

  await expect(environments.forLaunch(provider, 'work')).rejects.toMatchObject({ code: 'unreadable' });
  await expect(environments.forFiles(provider, 'work')).rejects.toMatchObject({ code: 'unreadable' });
  expect(accounts.list().map(({ name }) => name)).toEqual(['default', 'home']);
  expect(store.records.problems).toEqual([expect.stringContaining('the account plain work')]);

  accounts.remove('plain', 'work');
  await expect(environments.forLaunch(provider, 'work')).rejects.toMatchObject({ code: 'not-found' });
});
