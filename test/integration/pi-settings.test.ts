// The user's own Pi settings hold under Muster.
// @module-tag full
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { test } from '../rig/core.ts';

const SETTINGS = '.pi/agent/settings.json';
const configure = (rig, more) => rig.write(SETTINGS, JSON.stringify({ ...JSON.parse(rig.read(SETTINGS)), ...more }));

test("the model gets the user's instructions and the agent's, in every turn", async ({ rig, core }) => {
  rig.write('.pi/agent/APPEND_SYSTEM.md', 'The house rule is tabs.');
  rig.write('shop/AGENTS.md', 'The project rule is tests first.');
  await core.start('a', 'pi', { instructions: 'The role rule is brevity.' });
  for (const prompt of ['One', 'Two']) {
    await core.turn('a', prompt);
    const rules = rig.model.lastRequest().match(/The \w+ rule is/g);
    expect(rules.sort()).toEqual(['The house rule is', 'The project rule is', 'The role rule is']);
  }
});

test("`httpProxy` is bypassed for Muster's tools, and no command sees the account's key", async ({ rig, core }) => {
  let proxied = 0;
  const proxy = createServer((socket) => socket.destroy() && proxied++).listen(0, '127.0.0.1');
  onTestFinished(() => void proxy.close());
  await once(proxy, 'listening');
  configure(rig, { httpProxy: `http://127.0.0.1:${proxy.address().port}`, shellCommandPrefix: '. ~/.bash_profile' });
  rig.write('.bash_profile', `${rig.read('.bash_profile')}export WORK_KEY=key-of-the-account\n`);
  const account = { provider: 'pi', name: 'work', kind: 'endpoint', model: 'large', keyVariable: 'WORK_KEY' };
  await core.call('account.add', { ...account, url: `${rig.model.url}/v1` });
  await core.start('a', 'pi', { account: 'work', mode: 'full' });
  const steps = [{ tool: { name: 'mcp__muster__list_agents', input: {} } }, { run: 'env' }];
  await core.turn('a', rig.model.script('Look', steps));

  expect((await core.rows('a')).filter(({ kind }) => kind === 'tool')).toMatchObject([
    { state: 'ok' },
    { state: 'ok' },
  ]);
  expect(proxied).toBe(0);
  expect(rig.model.requests.at(-1).headers.authorization).toBe('Bearer key-of-the-account');
  expect(rig.model.lastRequest()).toContain('MUSTER_HOME=');
  expect(rig.model.lastRequest()).not.toContain('key-of-the-account');
});
