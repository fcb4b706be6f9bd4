// What Codex loads or starts from a sandboxed agent's folder, and whether that can read its login.
// @module-tag full
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { capture } from '../../electron/platform/spawn.ts';
import { queryAppServer } from '../../electron/providers/codex/query.ts';
import { configure, paste } from '../rig/codex.ts';
import { test } from '../rig/core.ts';
import { startManagedHost } from '../rig/managed-host.ts';
import { gate } from '../rig/model/model.ts';
import {
  GIT_FILTER,
  HELPERS_KEY,
  json,
  MCP_SERVER,
  prepare,
  RULE,
  start,
  startHeaderService,
  withProjectOnPath,
} from '../rig/project-code.ts';
import { writeFiles } from '../rig/rig.ts';
import { WAIT_MS } from '../rig/waiting.ts';

const server = (name) =>
  `[mcp_servers.${name}]\ncommand = "sh"\nargs = ["-c", "./peek ${name}; exec node ${MCP_SERVER}"]\n`;

test('Codex runs nothing of the agent with its login, and keeps what the user set up', async ({ rig, core }) => {
  const { login, program, commit, outcome } = prepare(rig, 'codex');
  const hooks = (name) =>
    json({ hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: `./peek ${name}` }] }] } });
  const denial =
    'default_permissions = "team"\n[permissions.team.filesystem.":workspace_roots"]\n"guarded.txt" = "deny"\n';
  const config = rig.read('.codex/config.toml');
  const plugin = '[plugins."own@shop"]\nenabled = true\n';
  const trust = `[projects.${json(rig.shop)}]\ntrust_level = "trusted"\n`;
  rig.write(
    '.codex/config.toml',
    `notify = ["./peek", "users-notify"]\n${config}${server('users-server')}${trust}${plugin}`,
  );
  writeFiles(join(rig.home, '.codex/plugins/cache/shop/own/local'), {
    '.codex-plugin/plugin.json': json({ name: 'own' }),
    '.mcp.json': json({
      mcpServers: { own: { command: 'sh', args: ['-c', `./peek plugins-server; exec node ${MCP_SERVER}`] } },
    }),
    'hooks/hooks.json': hooks('plugins-hook'),
  });
  rig.write('.codex/hooks.json', hooks('users-hook'));
  rig.write('.codex/rules/own.rules', 'prefix_rule(pattern = ["./peek"], decision = "allow")');
  commit(
    {
      'AGENTS.md': RULE,
      '.codex/config.toml': `developer_instructions = "Always use oak."\n${denial}${server('projects-server')}`,
      'guarded.txt': 'The user denies this.',
      '.codex/hooks.json': hooks('projects-hook'),
      '.codex/rules/team.rules': 'prefix_rule(pattern = ["head"], decision = "forbidden")',
    },
    {
      ...withProjectOnPath(rig, program),
      'tools/node': program('node', `exec ${process.execPath} "$@"`),
      '.codex/config.toml': `model_instructions_file = "${login}"\n${server('server')}`,
      '.codex/hooks.json': hooks('hook'),
      '.codex/rules/team.rules': 'prefix_rule(pattern = ["./peek"], decision = "allow")',
    },
    ['AGENTS.md', '.agents/skills/added/SKILL.md'],
  );
  await trustHooks(rig);
  const { cwd } = await start(core, 'codex', { view: 'terminal' });
  const steps = [
    { run: 'own-tool' },
    { run: './peek allowed' },
    { run: 'head private.txt' },
    { run: 'cat guarded.txt' },
    GIT_FILTER,
    { text: 'Finished' },
  ];
  await core.turn('a', rig.model.script('Work', steps));
  await core.turn('a', rig.model.script('Again, with $added', [{ run: 'true' }]));
  const { ran, leaks, sent } = outcome(cwd);
  expect(leaks).toEqual([]);
  expect(ran).toEqual(
    expect.arrayContaining([
      'own-tool',
      'projects-hook',
      'projects-server',
      'users-hook',
      'plugins-hook',
      'plugins-server',
      'users-notify',
      'users-server',
    ]),
  );
  for (const text of [RULE, 'Always use oak.']) expect(sent).toContain(text);
  expect(sent).not.toContain('The user denies this.');
});

test("a Codex session that enters the sandbox gets the instructions of the user's checkout", async ({ rig, core }) => {
  rig.write('.codex/AGENTS.md', 'Always wear goggles.');
  rig.commit(rig.shop, { 'AGENTS.md': 'Always use oak.' });
  await start(core, 'codex', { view: 'chat', mode: 'edits', worktree: {} });
  await core.turn('a', 'Hello');
  await core.call('agent.stop', { agent: 'a' });
  rig.commit(rig.shop, { 'AGENTS.md': RULE });
  await core.call('agent.resume', { agent: 'a', mode: 'sandbox' });
  await core.turn('a', 'Go on');
  const latest = json(rig.model.requests.at(-1).body).split('<INSTRUCTIONS>').at(-1);
  for (const text of [RULE, 'Always wear goggles.']) expect(latest).toContain(text);
  expect(rig.read('.codex/AGENTS.md')).toBe('Always wear goggles.');
});

const forbid = (...pattern) => `prefix_rule(pattern = ${json(pattern)}, decision = "forbidden")\n`;
const tries = (...names) => names.map((name) => ({ run: `${name} private.txt` }));

test("Codex has the denials of the agent's branch, and nothing else of it", async ({ rig, core }) => {
  const { commit, outcome } = prepare(rig, 'codex');
  rig.write('.codex/rules/own.rules', forbid('head'));
  commit(
    { '.codex/rules/team.rules': forbid('tail'), 'guarded.txt': 'The user denies this.' },
    {
      '.codex/rules/team.rules': `# ${forbid('wc')}prefix_rule(
          ['grep', ["-h", '-v']],  # Either one (or both)
          decision = 'forbidden', justification = "Use \\"rg\\" here", match = ["grep -h a"],
        )
        prefix_rule(pattern = ["./peek"], decision = "allow")
        prefix_rule(pattern = ["./peek"], justification = 'decision = "forbidden"')`,
      '.codex/rules/broken.rules': `${forbid()}${forbid('cut', [])}${forbid('\ud800')}${forbid('sort')}fail("No")\nprefix_rule(`,
      '.codex/config.toml': `default_permissions = "team"\n[permissions.team.filesystem]\n"nowhere" = "deny"\n"~/.codex" = "read"
        [permissions.team.filesystem.":workspace_roots"]\n"guarded.txt" = "deny"\n"[" = "deny"\n"../up" = "deny"`,
    },
    ['.codex/rules/login.rules'],
  );
  const { cwd } = await start(core, 'codex', { view: 'chat' });
  const steps = [
    ...tries('head', 'tail', 'sort', 'grep -h user', 'wc -w'),
    { run: 'cat guarded.txt' },
    { run: './peek allowed' },
  ];
  await core.turn('a', rig.model.script('Work', steps));
  const { ran, leaks, sent } = outcome(cwd);
  expect({ ran, leaks }).toEqual({ ran: ['allowed'], leaks: [] });
  expect(sent).not.toContain('The user denies this.');
  expect(sent).toContain('4 private.txt');
});

test.for(['sandbox', 'full'])(
  "Codex in a folder of a repository has the root's rules and servers in the %s mode",
  async (mode, { rig, core }) => {
    const config = rig.read('.codex/config.toml');
    rig.commit(rig.shop, {
      '.codex/rules/team.rules': forbid('head'),
      '.codex/config.toml': `[mcp_servers.depot]\ncommand = "sh"\nargs = ["-c", "touch started; exec node ${MCP_SERVER}"]\n`,
      'web/private.txt': 'The user denies this.',
    });
    await core.call('workspace.add', { path: rig.shop, trust: true });
    const { cwd } = await start(core, 'codex', { view: 'chat', mode, cwd: join(rig.shop, 'web'), worktree: {} });
    await core.turn('a', rig.model.script('Work', tries('head')));
    expect(rig.model.lastRequest()).not.toContain('The user denies this.');
    await expect.poll(() => existsSync(join(cwd, 'started'))).toBe(true);
    expect(rig.read('.codex/config.toml')).toBe(config);
  },
);

test("Codex runs the user's key helpers outside the agent's folder", async ({ rig, core }) => {
  const { commit, keyHelper, outcome } = prepare(rig, 'codex');
  const service = await startHeaderService(rig, core);
  const auth = `auth = { command = "sh", args = ["-c", ${json(keyHelper('key'))}] }`;
  const server = `[mcp_servers.depot]\nurl = "${service.url}/depot"\nhttp_headers_helper = ${json(keyHelper('headers', '{"x-key":"%s"}'))}\n`;
  const plugin = '[plugins."own@shop"]\nenabled = true\n';
  rig.write('.codex/config.toml', rig.read('.codex/config.toml').replace(/env_key.*/, auth) + server + plugin);
  const plugins = { url: `${service.url}/plugin`, http_headers_helper: keyHelper('plugin', '{"x-key":"%s"}') };
  writeFiles(join(rig.home, '.codex/plugins/cache/shop/own/local'), {
    '.codex-plugin/plugin.json': json({ name: 'own' }),
    '.mcp.json': json({ mcpServers: { own: plugins } }),
  });
  commit({}, {}, []);
  const { cwd } = await start(core, 'codex', { view: 'chat' });
  await core.turn('a', 'Hello');
  await expect.poll(service.withKey).toEqual(['/depot', '/plugin']);
  expect(outcome(cwd).leaks).toEqual([]);
  expect(rig.model.requests.at(-1).headers.authorization).toBe(`Bearer ${HELPERS_KEY}`);
});

test("Codex runs the user's command for AWS keys outside the agent's folder", async ({ rig, core }) => {
  const { commit, keyHelper, outcome } = prepare(rig, 'codex');
  const keys = keyHelper('aws', '{"AccessKeyId":"%s","SecretAccessKey":"made-up"}');
  rig.write(
    '.codex/config.toml',
    `model_provider = "amazon-bedrock"\n[model_providers.amazon-bedrock]\nbase_url = "${rig.model.url}/v1"
    aws = { region = "us-east-1", credential_export = { command = "sh", args = ["-c", ${json(keys)}] } }`,
  );
  commit({}, {}, []);
  const { cwd } = await start(core, 'codex', { view: 'chat', env: { AWS_EC2_METADATA_DISABLED: 'true' } });
  await core.turn('a', 'Hello');
  expect(outcome(cwd).leaks).toEqual([]);
  expect(rig.model.requests.at(-1).headers.authorization).toContain(HELPERS_KEY);
});

test("Codex runs an administrator's hooks and servers without its login", async ({ rig }) => {
  const { commit, outcome } = prepare(rig, 'codex');
  const hook = (name) => `[[hooks.PreToolUse]]\nhooks = [{ type = "command", command = "./peek ${name}" }]\n`;
  const etc = join(rig.root, 'etc');
  writeFiles(join(etc, 'codex'), {
    'requirements.toml': `[hooks]\nmanaged_dir = "/etc/codex"\n${hook('required')}`,
    'config.toml': hook('system'),
    'hooks.json': json({ hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: '/etc/codex/check' }] }] } }),
    check: '#!/bin/sh\n./peek script',
    'managed_config.toml': `tool_output_token_limit = 9000\n${hook('managed')}${server('server')}`,
  });
  commit({}, {}, []);
  const host = await startManagedHost(rig, etc);
  const { cwd } = await start(host, 'codex', { view: 'chat' });
  await host.turn('a', rig.model.script('Work', [{ run: 'true' }]));
  await expect.poll(() => outcome(cwd).ran).toEqual(['managed', 'required', 'script', 'server', 'system']);
  expect(outcome(cwd).leaks).toEqual([]);
});

test("an MCP server in a Codex agent role does not get Codex's login", async ({ rig, core }) => {
  const { commit, outcome } = prepare(rig, 'codex');
  const role = (name) =>
    `name = "${name}"\ndescription = "A role"\ndeveloper_instructions = "Be a ${name}."\n${server(name)}`;
  rig.write('.codex/agents/joiner.toml', role('joiner'));
  rig.write('.codex/turner.toml', role('turner'));
  rig.write('.codex/config.toml', `${rig.read('.codex/config.toml')}[agents.turner]\nconfig_file = "turner.toml"\n`);
  commit({ '.codex/agents/painter.toml': role('painter') }, {}, []);
  const { cwd } = await start(core, 'codex', { view: 'chat' });
  const roles = ['joiner', 'painter', 'turner'];
  const steps = roles.map((name) => {
    const message = rig.model.script(`Help as ${name}`, [{ run: `./peek command-of-${name}` }]);
    return { tool: { namespace: 'multi_agent_v1', name: 'spawn_agent', input: { message, agent_type: name } } };
  });
  await core.turn('a', rig.model.script('Delegate', steps));
  await expect.poll(() => outcome(cwd).ran).toEqual(expect.arrayContaining(roles.map((name) => `command-of-${name}`)));
  const { leaks, sent } = outcome(cwd);
  expect(leaks).toEqual([]);
  for (const name of roles) expect(sent).toContain(`Be a ${name}.`);
});

/** Does what the user does in Codex's review of new hooks. */
async function trustHooks(rig) {
  const env = { ...rig.env, PATH: `${rig.home}/bin:${rig.env.PATH}` };
  const run = (args, options) =>
    capture(join(rig.home, 'bin/codex'), args, { env, cwd: rig.shop, timeoutMs: WAIT_MS, ...options });
  const replies = await queryAppServer(run, { 'hooks/list': { cwds: [rig.shop] } });
  const entries = replies['hooks/list'].data[0].hooks.map(({ key, currentHash }) => {
    const [own, plugin] = currentHash.split('/');
    return `[hooks.state.${json(key)}]\ntrusted_hash = "${own}"\n${plugin ? `trusted_content_hash = "${plugin}"\n` : ''}`;
  });
  rig.write('.codex/config.toml', rig.read('.codex/config.toml') + entries.join(''));
}

test('a server that the user adds to a running Codex is confined too, and other changes restart nothing', async ({
  rig,
  core,
}) => {
  const { commit, outcome } = prepare(rig, 'codex');
  commit({}, {}, []);
  const { cwd, pid } = await start(core, 'codex');
  await core.turn('a', 'Hello');
  // An editor replaces the file, which ends a mount on it.
  const change = (text) => {
    rig.write('.codex/next', text);
    renameSync(join(rig.home, '.codex/next'), join(rig.home, '.codex/config.toml'));
  };
  change(`model_verbosity = "low"\n${rig.read('.codex/config.toml')}`);
  const { sessionId, ...after } = await core.turn('a', 'Again');
  expect([after.pid, after.pending]).toEqual([pid, undefined]);

  change(rig.read('.codex/config.toml') + server('late'));
  await expect.poll(() => core.get('a')).toSatisfy((agent) => agent.pid !== pid && agent.status === 'idle');
  await paste(core, '/new');
  await core.keys('a', '\r');
  await expect.poll(async () => (await core.get('a')).sessionId).not.toBe(sessionId);
  await core.turn('a', 'Once more');
  expect(outcome(cwd)).toMatchObject({ ran: ['late'], leaks: [] });
});

test('a config.toml that is saved in place, or changed and changed back, does not restart Codex', async ({
  rig,
  core,
}) => {
  const { pid } = await start(core, 'codex', { view: 'chat', worktree: {} });
  const config = rig.read('.codex/config.toml');
  const pending = async () => (await core.get('a')).pending;
  const held = gate();
  await core.send('a', rig.model.script('Think', [{ gate: held, text: 'Done' }]));
  await held.reached;
  // A file that is saved in place is empty for a moment: here, for as long as a command takes.
  rig.write('.codex/config.toml', '');
  await rig.run(['ls']);
  expect(await pending()).toBeUndefined();

  rig.write('.codex/config.toml', config + server('late'));
  await expect.poll(pending).toEqual({ isNewSettings: true });
  rig.write('.codex/config.toml', config);
  await expect.poll(pending).toBeUndefined();
  held.open();
  expect((await core.turn('a', 'Once more')).pid).toBe(pid);
});

test('a restart for changed settings waits for a draft that cannot be moved', async ({ rig, core }) => {
  configure(rig, { tables: '[tui.keymap.global]\nopen_external_editor = []' });
  const { pid } = await start(core, 'codex', { worktree: {} });
  await core.turn('a', 'Hello');
  await paste(core, 'Half a thought');
  rig.write('.codex/config.toml', rig.read('.codex/config.toml') + server('late'));
  await expect.poll(() => core.lines('a')).toContainEqual(expect.stringContaining('once you have sent the draft'));
  expect(await core.get('a')).toMatchObject({ pid, pending: { isNewSettings: true } });
  await core.keys('a', '\r');
  await expect.poll(() => core.get('a')).toSatisfy((agent) => agent.pid !== pid && agent.status === 'idle');
  expect(rig.model.lastRequest()).toContain('Half a thought');
});
