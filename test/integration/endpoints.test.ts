// Accounts that are an address: trying them and changing them.
// @module-tag full
import { expect } from 'vitest';
import { startRefuser } from '../rig/claude.ts';
import { CLIS, test } from '../rig/core.ts';

const KEY = 'another-made-up-key';

test.for([...CLIS, 'pi'])('an endpoint of %s is ready only once it has answered', async (provider, { rig, core }) => {
  const refuser = await startRefuser(401);
  rig.write('.bash_profile', `${rig.read('.bash_profile')}export WORK_KEY=${KEY}\n`);
  const check = async (url) => {
    const account = { provider, name: 'work', kind: 'endpoint', url, model: 'own-model', keyVariable: 'WORK_KEY' };
    await core.call('account.add', { ...account, replace: true });
    const { state, advice } = await core.call('provider.check', { provider, account: 'work' });
    return `${state}: ${advice?.text}`;
  };
  expect(await check(`${refuser.url}/v1`)).toMatch(/^signed-out: .*401.*Not for you/);
  expect(refuser.requests).toMatchObject([{ headers: { authorization: `Bearer ${KEY}` } }]);
  expect(await check(`${rig.model.url}/wrong`)).toMatch(/^broken: .*\/wrong\/.*404/);
  expect(await check(`${rig.model.url}/v1/`)).toBe('ready: undefined');
});

test("a running agent takes its account's new address, with or without /v1, and a key can be cleared", async ({
  rig,
  core,
}) => {
  const refuser = await startRefuser(401);
  rig.write('.bash_profile', `${rig.read('.bash_profile')}export WORK_KEY=${KEY}\n`);
  const save = (url, ...more) =>
    rig.muster('account', 'add', 'claude', 'work', '--url', url, '--model', 'own-model', '--replace', ...more);
  const tryAgain = async () => (await core.turn('a', 'Hello')).lastTurn.outcome;
  await save(refuser.url, '--key-env', 'WORK_KEY');
  await core.start('a', 'claude', { view: 'chat', account: 'work' });
  expect(await tryAgain()).toBe('failed');

  await save(`${rig.model.url}/v1`);
  expect(await tryAgain()).toBe('completed');
  expect(rig.model.requests.at(-1).headers.authorization).toBe(`Bearer ${KEY}`);

  expect(await save(rig.model.url, '--clear-key')).not.toHaveProperty('keyVariable');
  expect(await tryAgain()).toBe('completed');
  expect(rig.model.requests.at(-1).headers.authorization).toBe('Bearer none');
});
