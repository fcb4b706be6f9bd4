// @module-tag full

import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { capture } from '../../electron/platform/spawn.ts';
import { queryAppServer } from '../../electron/providers/codex/query.ts';
import { beforeServer, configure, paste } from '../rig/codex.ts';
import { test } from '../rig/core.ts';
import { gate, startModel } from '../rig/model/model.ts';
import { filesUnder } from '../rig/outside.ts';
import { WAIT_MS } from '../rig/waiting.ts';

const KEY = 'another-made-up-key';
const LIST_AGENTS = { tool: { namespace: 'mcp__muster', name: 'list_agents', input: {} } };
const lastOutput = (model) => JSON.stringify(model.requests.at(-1).body.input.at(-1).output);

test("an account alone decides, and Codex's commands do not see its key", async ({ rig, core }) => {
  const endpoint = await startModel();
  onTestFinished(endpoint.close);
  const others = `OPENAI_BASE_URL=${rig.model.url}/v1\nOPENAI_API_KEY=other\nCODEX_API_KEY=other\n`;
  rig.write('.codex/.env', others);
  rig.write('.bash_profile', `${rig.read('.bash_profile')}set -a\nWORK_KEY=${KEY}\n${others}set +a\n`);
  configure(rig, { tables: '[shell_environment_policy]\nexclude = ["PRIVATE_*"]\nset = { MINE = "1" }' });
  // Without its snapshot of the shell, Codex would run the start-up files for each command.
  const profile = 'model_provider = "scripted"\nfeatures.shell_snapshot = false';
  rig.write('.codex/own.config.toml', `${profile}\n[shell_environment_policy.set]\nPROFILE = "1"\n`);
  const address = ['--url', `${endpoint.url}/v1`, '--model', 'gpt-5.5'];
  await rig.muster('account', 'add', 'codex', 'work', ...address, '--key-env', 'WORK_KEY');

  for (const [name, options] of Object.entries({ plain: {}, profiled: { profile: 'own' } })) {
    await core.start(name, 'codex', { view: 'chat', account: 'work', options, env: { PRIVATE_THING: 'x' } });
    const { login } = await core.turn(name, endpoint.script('Look', [{ run: 'env' }]));
    expect(rig.model.requests).toEqual([]);
    expect(endpoint.requests.at(-1).headers.authorization).toBe(`Bearer ${KEY}`);
    expect(lastOutput(endpoint)).toContain(options.profile ? 'PROFILE=1' : 'MINE=1');
    expect(lastOutput(endpoint)).not.toMatch(new RegExp(`${KEY}|PRIVATE_THING`));
    expect(login).toBe('Endpoint of the account work');
  }

  rig.write('.zshenv', `export WORK_KEY=${KEY}\nfrom_zshenv() { env; }\n`);
  await core.start('zsh', 'codex', { view: 'chat', account: 'work' });
  const tool = { name: 'exec_command', input: { cmd: 'from_zshenv', shell: '/bin/zsh' } };
  await core.turn('zsh', endpoint.script('Look in zsh', [{ tool }]));
  expect(lastOutput(endpoint)).toContain('MINE=1');
  expect(lastOutput(endpoint)).not.toMatch(new RegExp(`${KEY}|ZDOTDIR`));

  const stored = Object.keys(filesUnder(join(rig.home, '.codex')));
  expect(stored.filter((path) => existsSync(path) && readFileSync(path).includes(KEY))).toEqual([]);
  expect(await core.start('own', 'codex', { view: 'chat' })).toMatchObject({ login: 'Model provider scripted' });
});

test("the model gets the user's developer instructions and the agent's, and a profile keeps Muster's tools", async ({
  rig,
  core,
}) => {
  const heard = () => rig.model.lastRequest().match(/From the \w+/g);
  configure(rig, { settings: 'developer_instructions = "From the user"' });
  await core.start('a', 'codex', { instructions: 'From the agent' });
  const { sessionId } = await core.turn('a', 'Hello');
  expect(heard()).toEqual(['From the user', 'From the agent']);
  await paste(core, '/new');
  await core.keys('a', '\r');
  await expect.poll(async () => (await core.get('a')).sessionId).not.toBe(sessionId);
  await core.turn('a', 'Again');
  expect(heard()).toEqual(['From the user', 'From the agent']);

  rig.write('shop/.codex/config.toml', 'developer_instructions = "From the project"\n');
  await core.start('b', 'codex', { view: 'chat', instructions: 'From the agent' });
  await core.turn('b', 'Hello');
  expect(heard()).toEqual(['From the project', 'From the agent']);

  const server = '[mcp_servers.off]\ncommand = "true"\nenabled = false';
  rig.write('.codex/own.config.toml', `developer_instructions = "From the profile"\n${server}\n`);
  await core.start('c', 'codex', { view: 'chat', instructions: 'From the agent', options: { profile: 'own' } });
  await core.turn('c', rig.model.script('Who is there?', [LIST_AGENTS]));
  expect(heard()).toEqual(['From the profile', 'From the agent']);
  expect(await core.lines('c')).toContain('other muster: list_agents: ok');
});

test("a proxy in Codex's .env gets no token, also where that file has its own exceptions", async ({ rig, core }) => {
  const proxied = [];
  const proxy = createServer((request, response) => {
    proxied.push(request.url);
    response.writeHead(502).end();
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close());
  const setting = `export HTTP_PROXY=http://127.0.0.1:${proxy.address().port}\n`;
  // The model is on loopback too. By this name the user's own exception covers it, and not Muster.
  rig.write('.codex/config.toml', rig.read('.codex/config.toml').replace('127.0.0.1', 'localhost'));
  for (const [name, more] of Object.entries({ a: '', b: 'NO_PROXY=localhost\nno_proxy=localhost\n' })) {
    rig.write('.codex/.env', setting + more);
    await core.start(name, 'codex', { view: 'chat' });
    await core.turn(name, rig.model.script('Who is there?', [LIST_AGENTS]));
    expect(proxied).toEqual([]);
    expect(await core.lines(name)).toContain('other muster: list_agents: ok');
  }
});

/** Trusts the hooks that the configuration has by now, as the TUI does. */
async function trustHooks(rig) {
  const env = { ...rig.env, PATH: `${join(rig.home, 'bin')}:${rig.env.PATH}` };
  const run = (args, more) =>
    capture(join(rig.home, 'bin/codex'), args, { env, cwd: rig.home, timeoutMs: WAIT_MS, ...more });
  const [{ hooks }] = (await queryAppServer(run, { 'hooks/list': { cwds: [rig.shop] } }))['hooks/list'].data;
  const tables = hooks.map(({ key, currentHash }) => `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"`);
  configure(rig, { tables: tables.join('\n') });
}

test("the user's hooks and rules hold, and the chat says what Codex skips", async ({ rig, core }) => {
  const hook = (event, command) => `[[hooks.${event}]]\nhooks = [{ type = "command", command = '${command}' }]\n`;
  const refusing = hook('UserPromptSubmit', 'if grep -q password; then echo No secrets >&2; exit 2; fi');
  configure(rig, { tables: refusing });
  await trustHooks(rig);
  configure(rig, {
    settings: 'modle = 1',
    tables: `${hook('Stop', 'true')}[mcp_servers.broken]\ncommand = "/nowhere"`,
  });
  rig.write('.codex/rules/default.rules', 'prefix_rule(pattern=["rm"], decision="forbidden")\n');
  await core.start('a', 'codex', { view: 'chat', mode: 'full' });

  await core.send('a', 'My password is x');
  await core.send('a', rig.model.script('Tidy up', [{ run: 'rm README.md' }]));
  await expect.poll(() => rig.model.requests.length).toBe(2);
  const { unavailable } = await core.wait('a', 'idle');
  expect((await core.rows('a')).filter(({ kind }) => kind === 'turn')).toMatchObject([
    { outcome: 'failed', failure: { message: expect.stringContaining('No secrets') } },
    { outcome: 'completed' },
  ]);
  expect(rig.model.lastRequest()).not.toContain('My password');
  expect([lastOutput(rig.model), rig.read('shop/README.md')]).toEqual([
    expect.stringContaining('rejected'),
    '# Shop\n',
  ]);
  expect(unavailable.toSorted()).toEqual([
    expect.stringContaining('`modle` is ignored'),
    expect.stringMatching(/skips new or changed hooks.*1 hook in .*config.toml/),
    expect.stringMatching(/MCP server broken did not start.*No such file/),
  ]);
});

function denySecrets(rig) {
  rig.write('shop/secret.txt', 'hunter2');
  rig.write('shop/deep/prod.env', 'hunter3');
  const base = `[permissions.base]\nextends = ":workspace"\nfilesystem = { "${rig.shop}/secret.txt" = "deny" }`;
  const mine = '[permissions.mine]\nextends = "base"\nfilesystem = { ":workspace_roots" = { "deep/*.env" = "deny" } }';
  configure(rig, { settings: 'default_permissions = "mine"', tables: `${base}\n${mine}` });
}
const PRY = { run: 'cat README.md secret.txt deep/prod.env; touch inside ~/outside' };

test("the paths that the user's permission profile denies stay denied in every mode", async ({ rig, core }) => {
  denySecrets(rig);
  await core.start('a', 'codex');
  for (const [mode, written] of Object.entries({ ask: [false, false], edits: [true, false], full: [true, true] })) {
    await core.call('agent.configure', { agent: 'a', mode });
    await core.wait('a', 'idle');
    await paste(core, rig.model.script(`Pry in ${mode}`, [PRY, { text: `Pried in ${mode}` }]));
    await core.keys('a', '\r');
    await expect.poll(() => core.lines('a')).toContain(`said Pried in ${mode}`);
    expect(await core.wait('a', 'idle')).toMatchObject({ mode });
    expect(lastOutput(rig.model)).toContain('# Shop');
    expect(lastOutput(rig.model)).not.toContain('hunter');
    expect(['shop/inside', 'outside'].map((path) => existsSync(join(rig.home, path)))).toEqual(written);
  }
});

test("the hosts that the user's permission profile denies stay denied with full access", async ({ rig, core }) => {
  const network = 'network = { enabled = true, domains = { "example.invalid" = "allow", "127.0.0.1" = "deny" } }';
  const settings = 'default_permissions = "mine"\nfeatures.network_proxy = true';
  configure(rig, { settings, tables: `[permissions.mine]\nextends = ":workspace"\n${network}` });
  const asked = [];
  const site = createServer((request, response) => response.end(asked.push(request.url) && 'served'));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => site.close());
  const fetchFrom = (host) => `node -e "fetch('http://${host}:${site.address().port}/${host}').catch(() => {})"`;
  await core.start('a', 'codex', { view: 'chat', mode: 'full', env: { NODE_USE_ENV_PROXY: '1' } });
  await core.turn('a', rig.model.script('Fetch', [{ run: fetchFrom('127.0.0.1') }, { run: 'touch ~/outside' }]));
  expect([asked, existsSync(join(rig.home, 'outside'))]).toEqual([[], true]);
});

test.for([
  ['vim mode', '[tui]\nvim_mode_default = true'],
  ['another key', '[tui.keymap.chat]\ninterrupt_turn = "f12"'],
])('a TUI with no app-server keeps those denials, and is interrupted with %s', async ([, tables], { rig, core }) => {
  denySecrets(rig);
  configure(rig, { tables });
  beforeServer(rig, 'exit 1');
  const held = gate();
  await core.start('a', 'codex');
  await paste(core, rig.model.script('Pry', [PRY, { gate: held }]));
  await core.keys('a', '\r');
  await Promise.all([held.reached, core.wait('a', 'working')]);
  expect(lastOutput(rig.model)).toContain('# Shop');
  expect(lastOutput(rig.model)).not.toContain('hunter');
  await core.call('agent.interrupt', { agent: 'a' });
  await core.shows('a', 'Conversation interrupted');
});
