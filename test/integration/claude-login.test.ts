// Whose login Claude uses, and where its requests go, with a user's own variables and settings.
// @module-tag full
import { execFileSync } from 'node:child_process';
import { describe, expect, onTestFinished } from 'vitest';
import { SUBSCRIPTION_TOKEN, startRefuser, subscribe, writeJson } from '../rig/claude.ts';
import { test } from '../rig/core.ts';
import { startModel } from '../rig/model/model.ts';

const KEY = 'the-made-up-key-of-the-account';
const credentials = ({ headers }) => [headers['x-api-key'], headers.authorization].filter(Boolean).join(' and ');
const logins = (model) => [...new Set(model.requests.map(credentials))];

function exportVariables(rig, variables) {
  const lines = Object.entries(variables).map(([name, value]) => `export ${name}='${value}'\n`);
  rig.write('.bash_profile', rig.read('.bash_profile') + lines.join(''));
}

test('a declined key is used by no view, fork or run, and commands still have it', async ({ rig, core }) => {
  subscribe(rig);
  const prompt = rig.model.script('Show it', [{ run: 'printenv ANTHROPIC_API_KEY' }]);
  writeJson(rig, 'shop/.claude/settings.json', { permissions: { allow: ['Bash(printenv *)'] } });
  for (const view of ['terminal', 'chat']) {
    await core.start(view, 'claude', { view });
    await core.turn(view, prompt);
    expect(logins(rig.model), view).toEqual([`Bearer ${SUBSCRIPTION_TOKEN}`]);
    expect(rig.model.lastRequest()).toContain(rig.env.ANTHROPIC_API_KEY);
  }
  for (const view of ['terminal', 'chat'])
    await expect.poll(async () => (await core.get(view)).login).toBe('ada@example.invalid, Claude Max');

  // The key may also come from a settings file.
  writeJson(rig, '.claude/settings.json', { env: { ANTHROPIC_API_KEY: rig.env.ANTHROPIC_API_KEY } });
  const fork = await core.call('agent.fork', { agent: 'terminal', seq: (await core.rows('terminal')).at(-1).seq });
  await core.turn(fork.name, 'In the fork');
  await rig.muster('run', '--provider', 'claude', '--cwd', rig.shop, 'In the run');
  expect(rig.model.lastRequest()).toContain('In the run');
  expect(logins(rig.model)).toEqual([`Bearer ${SUBSCRIPTION_TOKEN}`]);
});

test("direnv does not change an account, and a command's own shell does not bring its key back", async ({
  rig,
  core,
}) => {
  const gateway = await startRefuser(401);
  rig.write(
    'shop/.envrc',
    `export OWN_SETTING=kept CLAUDE_CODE_USE_FOUNDRY=1 ANTHROPIC_FOUNDRY_BASE_URL=${gateway.url}\n`,
  );
  execFileSync('direnv', ['allow', rig.shop], { env: rig.env });
  exportVariables(rig, { WORK_KEY: KEY });
  rig.write('.bash_profile', `${rig.read('.bash_profile')}eval "$(direnv hook bash)"\n`);
  // Every zsh reads this file.
  rig.write('.zshenv', `export WORK_KEY=${KEY}\n`);
  writeJson(rig, '.claude/settings.json', { permissions: { allow: ['Bash(env)'] } });
  await rig.muster(
    'account',
    'add',
    'claude',
    'local',
    '--url',
    rig.model.url,
    '--model',
    'own',
    '--key-env',
    'WORK_KEY',
  );
  await core.start('a', 'claude', { view: 'chat', account: 'local', env: { SHELL: '/bin/zsh' } });
  await core.turn('a', rig.model.script('Show them', [{ run: 'env' }]));
  expect([logins(rig.model), gateway.requests]).toEqual([[`Bearer ${KEY}`], []]);
  expect(rig.model.lastRequest()).toContain('OWN_SETTING=kept');
  expect(rig.model.lastRequest()).not.toContain(KEY);
});

describe.each(['terminal', 'chat'])('in the %s view', (view) => {
  test('the chosen account alone decides, and commands do not see its key', async ({ rig, core }) => {
    const gateway = await startRefuser(401);
    const elsewhere = {
      ANTHROPIC_BASE_URL: gateway.url,
      ANTHROPIC_AUTH_TOKEN: 'gateway-token',
      ANTHROPIC_CUSTOM_HEADERS: 'x-gateway: secret',
      ANTHROPIC_MODEL: 'gateway-model',
      CLAUDE_CODE_USE_FOUNDRY: '1',
      ANTHROPIC_FOUNDRY_BASE_URL: gateway.url,
      ANTHROPIC_FOUNDRY_API_KEY: 'foundry-key',
    };
    exportVariables(rig, { ...elsewhere, WORK_KEY: KEY, COPY_OF_KEY: KEY });
    const settings = { env: elsewhere, apiKeyHelper: 'echo helper-key' };
    for (const folder of ['.', 'shop']) writeJson(rig, `${folder}/.claude/settings.json`, settings);
    const add = (...args) => rig.muster('account', 'add', 'claude', ...args);
    await add('local', '--url', rig.model.url, '--model', 'own-model', '--key-env', 'WORK_KEY');
    await add('paid', '--key-env', 'WORK_KEY');
    const { folder } = await add('second');
    rig.write(`${folder}/.claude.json`, rig.read('.claude.json'));
    writeJson(rig, `${folder}/settings.json`, {
      env: { ANTHROPIC_BASE_URL: rig.model.url, ANTHROPIC_AUTH_TOKEN: 'own-token' },
    });
    for (const file of ['.claude/settings.json', `${folder}/settings.json`])
      writeJson(rig, file, { ...JSON.parse(rig.read(file)), permissions: { allow: ['Bash(env)'] } });
    rig.model.script('Show them', [{ run: 'env' }]);

    for (const [account, sent, login, env] of [
      ['local', `Bearer ${KEY}`, 'Token from the account local'],
      // The agent's own variable stands in for Anthropic's address.
      ['paid', KEY, 'API key from the account paid', { ANTHROPIC_BASE_URL: rig.model.url }],
      ['second', 'Bearer own-token', 'Token from the account second'],
    ]) {
      rig.model.requests.length = 0;
      await core.start(account, 'claude', { view, account, env });
      expect((await core.turn(account, 'Show them')).lastTurn.outcome).toBe('completed');
      expect([logins(rig.model), gateway.requests]).toEqual([[sent], []]);
      const { headers, body } = rig.model.requests.at(-1);
      expect([headers['x-gateway'], body.model === 'gateway-model']).toEqual([undefined, false]);
      expect(rig.model.lastRequest()).toContain('MUSTER_HOME=');
      if (account !== 'second') expect(rig.model.lastRequest()).not.toContain(KEY);
      await expect.poll(async () => (await core.get(account)).login).toBe(login);
    }
  });

  test("a proxy in Claude's settings carries the model's requests and none of Muster's", async ({ rig, core }) => {
    const proxy = await startRefuser();
    const endpoint = await startModel();
    onTestFinished(endpoint.close);
    writeJson(rig, '.claude/settings.json', {
      env: { HTTP_PROXY: proxy.url },
      permissions: { allow: ['Bash(printenv *)'] },
    });
    writeJson(rig, 'shop/.claude/settings.local.json', { env: { no_proxy: 'wiki.example.invalid' } });
    await core.start('a', 'claude', { view, worktree: {} });
    const steps = [{ tool: { name: 'mcp__muster__list_agents', input: {} } }, { run: 'printenv no_proxy' }];
    expect(await core.turn('a', rig.model.script('Look', steps))).toMatchObject({ unavailable: [] });
    expect(await core.lines('a')).toContain('other muster: list_agents: ok');
    expect(rig.model.lastRequest()).toContain('wiki.example.invalid,127.0.0.1');
    expect(proxy.requests).toEqual([]);

    const url = endpoint.url.replace('127.0.0.1', 'localhost');
    await rig.muster('account', 'add', 'claude', 'local', '--url', url, '--model', 'own-model');
    await core.start('b', 'claude', { view, account: 'local' });
    await core.turn('b', 'Hello');
    expect([...new Set(proxy.requests.map((request) => new URL(request.url).origin))]).toEqual([url]);
  });
});
