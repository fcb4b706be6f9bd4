// @module-tag full
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, vi } from 'vitest';
import { CLIS, startCore, test } from '../rig/core.ts';
import { startModel } from '../rig/model/model.ts';
import { filesUnder, trustInClis } from '../rig/outside.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

const KEY = 'another-made-up-key';
const exportKey = (rig) => rig.write('.bash_profile', `${rig.read('.bash_profile')}export WORK_KEY=${KEY}\n`);

someQuick(test, [...CLIS, 'pi'])(
  '%s uses an endpoint with its key and model, also after a resume, and the key is stored nowhere',
  async (provider, { rig, core, onTestFinished }) => {
    const endpoint = await startModel();
    onTestFinished(endpoint.close);
    const url = provider === 'claude' ? endpoint.url : `${endpoint.url}/v1`;
    const sizes = provider === 'pi' ? ['--context-window', '9000', '--max-output', '777'] : [];
    await rig.muster(
      'account',
      'add',
      provider,
      'Work',
      '--url',
      url,
      '--model',
      'gpt-5.4',
      '--key-env',
      'WORK_KEY',
      ...sizes,
    );
    const start = () => core.start('a', provider, { view: 'chat', account: 'work' });
    await expect(start()).rejects.toMatchObject({ code: 'no-key', message: expect.stringContaining('WORK_KEY') });
    exportKey(rig);
    await start();
    await core.turn('a', 'Remember the walrus');
    await core.call('agent.stop', { agent: 'a' });
    const agent = await core.turn('a', 'Again');

    expect([agent.account, agent.lastTurn.outcome, rig.model.requests]).toEqual(['work', 'completed', []]);
    expect(endpoint.requests.at(-1)).toMatchObject({
      headers: { authorization: `Bearer ${KEY}` },
      body: { model: 'gpt-5.4' },
    });
    expect(endpoint.lastRequest()).toContain('walrus');
    if (provider === 'pi')
      expect([agent.context.limit, endpoint.lastRequest()]).toEqual([
        9000,
        expect.stringMatching(/max_\w*tokens":777/),
      ]);
    expect(Object.keys(filesUnder(rig.env.MUSTER_HOME)).filter((path) => readFileSync(path).includes(KEY))).toEqual([]);
    await expect(core.call('account.remove', { provider, name: 'work' })).rejects.toMatchObject({ code: 'in-use' });
  },
);

test(
  "a separate login has its own folder and signs in with the CLI's own command; a key needs the app or a variable",
  QUICK,
  async ({ rig, core }) => {
    const { folder } = await rig.muster('account', 'add', 'codex', 'second');
    await core.call('workspace.add', { path: rig.shop, trust: true });
    expect(await core.call('provider.check', { provider: 'codex', account: 'second' })).toMatchObject({
      state: 'signed-out',
      advice: { command: 'muster account login codex second' },
    });
    const tab = await core.call('account.signIn', { provider: 'codex', name: 'second' });
    await core.shows(tab.name, /login|sign in/i);

    rig.write(join(folder, 'config.toml'), rig.read('.codex/config.toml'));
    await core.start('a', 'codex', { view: 'chat', account: 'second' });
    const { sessionId } = await core.turn('a', 'Hello');
    expect(Object.keys(filesUnder(folder))).toContainEqual(expect.stringContaining(`${sessionId}.jsonl`));

    const refused = await rig.run(['account', 'add', 'claude', 'paid', '--key-stdin'], { input: KEY });
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('while the app is open')]);
  },
);

test('usage adds up by agent, workspace, model and day, and outlasts its agent', QUICK, async ({ rig, core }) => {
  const headers = {
    'x-codex-primary-used-percent': '42',
    'x-codex-primary-window-minutes': '300',
    'x-codex-primary-reset-at': '4000000000',
  };
  for (const provider of CLIS) {
    await core.start(provider, provider, { view: 'chat' });
    await core.turn(provider, rig.model.script('Hello', [{ text: 'Hi', headers }]));
  }
  await core.turn('claude', 'Once more');
  await core.call('agent.remove', { agent: 'claude' });
  expect(await rig.muster('usage')).toEqual([
    {
      name: 'claude',
      turns: 2,
      inputTokens: 200,
      outputTokens: 40,
      costUsd: expect.any(Number),
      isCostEstimated: false,
      unknownCostTurns: 0,
    },
    {
      name: 'codex',
      turns: 1,
      inputTokens: 100,
      outputTokens: 20,
      costUsd: 0.0011,
      isCostEstimated: true,
      unknownCostTurns: 0,
    },
  ]);
  expect((await rig.run(['usage', '--by', 'model'])).stdout).toMatch(/gpt-5.5 +1 +100 +20 +about \$0.0011/);
  expect(await core.call('usage.report', { by: 'workspace' })).toMatchObject([
    { name: rig.shop, turns: 3, isCostEstimated: true },
  ]);
  expect((await core.call('usage.report', { by: 'day' })).at(-1).name).toMatch(/^\d{4}-\d\d-\d\d$/);
  expect((await rig.muster('account')).find(({ provider }) => provider === 'codex').limits.windows).toEqual([
    { name: '5 hours', usedPercent: 42, resetsAt: 4e12 },
  ]);
});

test(
  'at a limit it waits, goes on at the reset once that is chosen, and hands its work over with a brief',
  QUICK,
  async ({ rig }) => {
    const core = await startCore(rig);
    const limit = (seconds) => ({
      status: 429,
      error: {
        type: 'usage_limit_reached',
        plan_type: 'plus',
        resets_at: Math.floor(Date.now() / 60_000) * 60 + seconds,
      },
    });
    const { cwd } = await core.start('a', 'codex', { view: 'chat', mode: 'edits', worktree: {} });
    const waiting = await core.turn(
      'a',
      rig.model.script('Build the gate', [
        { write: { path: join(cwd, 'gate.txt'), text: 'oak and iron\n' } },
        limit(7200),
      ]),
    );
    expect(waiting.continuesAt).toBeUndefined();
    const { retryAt } = waiting.lastTurn.failure;
    expect(await rig.muster('at-reset', 'a', 'continue')).toMatchObject({ continuesAt: retryAt });
    await core.close();

    rig.model.script('The usage limit has reset', [limit(20_000)]);
    vi.useFakeTimers({ toFake: ['Date'], now: retryAt + 1, shouldAdvanceTime: true });
    const later = await startCore(rig);
    await expect.poll(() => later.lines('a')).toContainEqual(expect.stringContaining('The usage limit has reset'));
    vi.useRealTimers();
    await later.wait('a', 'idle');

    const { text } = await rig.muster('brief', 'a');
    expect(text).toMatch(/Build the gate.*\+oak and iron/s);
    await rig.muster(
      'hand-over',
      'a',
      '--provider',
      'claude',
      '--brief',
      `${text}\n${rig.model.script('Paint it green.', [])}`,
    );
    expect(await later.wait('a', 'idle')).toMatchObject({
      provider: 'claude',
      cwd,
      mode: 'edits',
      lastTurn: { outcome: 'completed' },
    });
    expect(rig.model.requests.at(-1).body.model).toMatch(/claude/);
    expect(rig.model.lastRequest()).toMatch(/oak and iron.*Paint it green/);
    await later.close();
  },
);

someQuick(describe, [...CLIS, 'pi', 'opencode'])('%s', (provider) => {
  test('skills and MCP servers are added, listed and removed, for the user and for a project', async ({
    rig,
    core,
  }) => {
    rig.write('deploy/SKILL.md', '\ufeff---\r\nname: deploy\r\ndescription: Ships it\r\n---\r\nRun the script.\r\n');
    await core.call('workspace.add', { path: rig.shop, trust: true });
    trustInClis(rig);
    const all = { provider, cwd: rig.shop };
    const server = [process.execPath, join(import.meta.dirname, '../rig/mcp-server.mjs')];
    for (const scope of ['user', 'project']) {
      const { path } = await core.call('skill.install', { ...all, scope, from: join(rig.home, 'deploy') });
      expect(path.startsWith(rig.shop)).toBe(scope === 'project');
      await core.call('mcp.add', { ...all, scope, name: `${scope}-depot`, server });
    }
    expect(await rig.muster('skill', 'ls', provider, '--project', rig.shop)).toMatchObject(
      ['user', 'project'].map((scope) => ({ name: 'deploy', scope, description: 'Ships it' })),
    );
    const listed = await core.call('mcp.list', all);
    expect(listed.map(({ name, scope }) => `${scope} ${name}`).sort()).toEqual([
      'project project-depot',
      'user user-depot',
    ]);
    expect(listed.find(({ scope }) => scope === 'user').state).toMatch(/connected|enabled/);

    await expect(core.call('mcp.add', { ...all, name: 'user-depot', server })).rejects.toMatchObject({
      code: 'name-taken',
    });
    await expect(core.call('mcp.remove', { ...all, scope: 'project', name: 'user-depot' })).rejects.toMatchObject({
      code: 'not-found',
    });
    await rig.muster('mcp', 'rm', provider, 'project-depot', '--project', rig.shop);
    const { keptAt } = await core.call('skill.remove', { ...all, scope: 'user', name: 'deploy' });
    expect(existsSync(join(keptAt, 'SKILL.md'))).toBe(true);
    expect([await core.call('mcp.list', all), await core.call('skill.list', all)]).toMatchObject([
      [{ scope: 'user' }],
      [{ scope: 'project' }],
    ]);
  });
});

test("OpenCode's servers are edited in its files, whose comments stay and whose mistakes are named", async ({
  rig,
}) => {
  await rig.muster('add', rig.shop, '--trust');
  const file = join(rig.shop, 'opencode.jsonc');
  const inShop = (...args) => rig.muster('mcp', ...args, '--project', rig.shop);
  const listed = async () => (await inShop('ls', 'opencode')).map(({ name, scope }) => `${scope} ${name}`);
  const off = '{ "type": "local", "command": ["true"], "enabled": false }';
  rig.write(
    file,
    `\ufeff{\r\n  "$schema": "https://opencode.ai/config.json",\r\n  "mcp": {\r\n    // Before.\r\n    "old": ${off}, // After.\r\n  },\r\n}\r\n`,
  );

  // At once, since OpenCode's first run makes its database.
  await Promise.all([
    rig.muster('mcp', 'add', 'opencode', 'depot', rig.model.url),
    inShop('add', 'opencode', 'depot', rig.model.url),
  ]);
  expect(await listed()).toEqual(['user depot', 'project depot', 'project old']);
  await rig.muster('mcp', 'rm', 'opencode', 'depot');
  await inShop('rm', 'opencode', 'depot');
  await inShop('rm', 'opencode', 'old');
  expect(await listed()).toEqual([]);
  expect(rig.read(file)).toMatch(/Before\.\r\n.*After\.\r\n/s);
  expect(JSON.parse(rig.read('.config/opencode/opencode.json'))).toMatchObject({ model: 'scripted/large' });

  rig.write(file, '{\n  "mcp": oops\n}');
  await expect(inShop('add', 'opencode', 'depot', rig.model.url)).rejects.toThrow('opencode.jsonc:2');
  expect(rig.read(file)).toBe('{\n  "mcp": oops\n}');
});
