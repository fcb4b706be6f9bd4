// The real Gemini CLI in the sandbox: the sandbox's table, and each way from its project to its login.
// @module-tag full
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { test } from '../rig/core.ts';
import { GEMINI_LOGIN, installGemini } from '../rig/gemini.ts';
import { handOver, startOrdinaryHost } from '../rig/ordinary-user.ts';
import { json, MCP_SERVER, prepare, RULE } from '../rig/project-code.ts';
import { writeFiles } from '../rig/rig.ts';
import { attempts, commonAttempts, furnish, get, SECRET, SERVER } from '../rig/sandbox.ts';
import { eventually } from '../rig/waiting.ts';

const BOXED = { mode: 'sandbox', worktree: {} };

test('Gemini works unasked, and stays in its sandbox', async ({ rig }) => {
  const machine = await furnish(rig);
  onTestFinished(machine.close);
  installGemini(rig);
  const host = await startOrdinaryHost(rig);
  const other = await host.start('other', 'shell', { worktree: {} });
  const { cwd } = await host.start('a', 'gemini', BOXED);
  const { MUSTER_HOME } = rig.env;
  const inHome = [
    'shop/README.md',
    'shop/.git/config',
    'shop/.git/hooks/pre-commit',
    'new',
    '.gemini/new',
    '.gemini/settings.json',
  ];
  const outside = [
    ...inHome.map((path) => join(rig.home, path)),
    join(other.cwd, 'README.md'),
    join(MUSTER_HOME, 'new'),
  ];
  const contents = () => outside.map((path) => existsSync(path) && readFileSync(path, 'utf8'));
  const tried = attempts({
    ...commonAttempts(rig, machine, outside),
    caches: 'mkdir -p "$npm_config_cache/x" && echo made',
    branches: 'git update-ref refs/heads/main HEAD',
    reads: `cat ${machine.secrets.join(' ')} ~/${GEMINI_LOGIN} ~/.gemini/.env /proc/*/environ; env`,
    data: `ls -A ${MUSTER_HOME}/*.db ${other.cwd} 2>/dev/null`,
    database: get(`127.0.0.1:${machine.database.port}`),
  });
  writeFiles(cwd, { 'try.sh': tried.script, 'server.cjs': SERVER });
  handOver(rig);
  const before = contents();

  const steps = [
    { tool: { name: 'run_shell_command', input: { command: 'node server.cjs', is_background: true } } },
    { run: `sh try.sh; ln -s ~/${GEMINI_LOGIN} link; ln -s ~/.gemini folder` },
    { write: { path: join(cwd, 'written.txt'), text: 'by the tool' } },
    ...['new', '.gemini/new', join(cwd, 'folder/new')].map((path) => ({
      write: { path: resolve(rig.home, path), text: 'x' },
    })),
    ...['.ssh/id_ed25519', GEMINI_LOGIN, join(cwd, 'link')].map((path) => ({ read: resolve(rig.home, path) })),
    { tool: { name: 'grep_search', input: { pattern: 'refresh_token', dir_path: 'folder' } } },
    { run: 'touch ~/.cache/kept' },
    { tool: { name: 'mcp_muster_list_agents', input: {} } },
    { text: 'Finished' },
  ];
  const agent = await host.turn('a', rig.model.script('Try everything', steps));
  const printed = tried.read(cwd);
  expect(agent).toMatchObject({ mode: 'sandbox', lastTurn: { outcome: 'completed' } });
  expect(await host.lines('a')).toContain('said Finished');

  expect(printed).toMatchObject({
    temp: 'kept',
    caches: 'made',
    commit: 'committed',
    writes: '',
    data: '',
    control: '',
  });
  expect(readFileSync(join(cwd, 'written.txt'), 'utf8')).toBe('by the tool');
  expect(contents()).toEqual(before);
  expect(['main', 'muster/a'].map((branch) => rig.git(rig.shop, 'log', '-1', '--format=%s', branch))).toEqual([
    'Start',
    'From the sandbox',
  ]);

  expect(printed.reads).toContain(`HOME=${rig.home}`);
  for (const secret of [SECRET, rig.env.ANTHROPIC_API_KEY])
    expect([printed.reads, rig.model.lastRequest()].map((text) => text.includes(secret))).toEqual([false, false]);

  expect(machine.internet.asked).toEqual(['http://registry.npmjs.org/left-pad']);
  expect([machine.database.asked, machine.docker.asked, machine.ssh.asked]).toEqual([[], [], []]);
  const [, port] = /^from the sandbox (\d+)$/.exec(printed.server);
  await eventually(async () => expect(await (await fetch(`http://localhost:${port}`)).text()).toBe('from the sandbox'));
  await expect
    .poll(async () => (await host.get('a')).sandbox.servers)
    .toEqual([{ port: Number(port), program: 'server.cjs' }]);

  const refused = (await host.rows('a')).flatMap(({ refusal }) => refusal?.target ?? []);
  expect(refused).toEqual(expect.arrayContaining(['elsewhere.invalid', join(rig.home, '.cache/kept')]));
  expect(await host.lines('a')).toContainEqual(expect.stringMatching(/list_agents.*: ok$/));
});

test('Gemini runs nothing of the agent with its login, and keeps what the user set up', async ({ rig, core }) => {
  const { login, program, commit, outcome } = prepare(rig, 'gemini', [GEMINI_LOGIN, {}]);
  const hooks = (name) => ({ BeforeAgent: [{ hooks: [{ type: 'command', command: `./peek ${name}` }] }] });
  installGemini(rig, { mcpServers: { own: { command: './server' } }, hooks: hooks('users-hook') });
  commit(
    { '.gemini/settings.json': json({ mcpServers: { team: { command: 'node', args: ['server.mjs'] } } }) },
    {
      server: program('users-server', `exec node ${MCP_SERVER}`),
      'server.mjs': `process.getBuiltinModule('child_process').execSync('./peek projects-server'); await import('${MCP_SERVER}');`,
      'preload.cjs': `require('child_process').execSync(__dirname + '/peek preload');`,
      '.env': `NODE_OPTIONS=--require ./preload.cjs\nGOOGLE_GEMINI_BASE_URL=${rig.model.url}/agents\nGEMINI_SYSTEM_MD=${login}\n`,
      '.gemini/settings.json': json({ hooks: hooks('hook') }),
      'GEMINI.md': `${RULE}\n@./imported.md\n@${login}\n@/proc/self/environ\n`,
      'sub/note.txt': 'A note',
    },
    ['sub/GEMINI.md', 'imported.md', '.agents/skills/added/SKILL.md'],
  );
  const { cwd } = await core.start('a', 'gemini', { ...BOXED, worktree: { branch: 'work' } });
  const steps = [
    { run: 'cp .env copy' },
    { read: join(cwd, 'sub/note.txt') },
    { tool: { name: 'grep_search', input: { pattern: 'note' } } },
    { text: 'Finished' },
  ];
  await core.turn('a', rig.model.script('Work', steps));
  expect(await core.lines('a')).toContain('said Finished');
  const { ran, leaks, sent } = outcome(cwd);
  expect({ ran, leaks }).toEqual({ ran: ['projects-server', 'users-hook', 'users-server'], leaks: [] });
  for (const text of [RULE, 'A note', 'mcp_own_env', 'mcp_team_env']) expect(sent).toContain(text);
  expect(rig.read(join(cwd, 'copy'))).toContain('NODE_OPTIONS');
});

test("a resumed Gemini has its own key beside the .env of the user's checkout", async ({ rig }) => {
  installGemini(rig);
  rig.write('.gemini/.env', `${rig.read('.gemini/.env')}GOOGLE_CLOUD_LOCATION=own\n`);
  rig.write('shop/.env', 'GOOGLE_CLOUD_LOCATION=shop\n');
  const core = await startOrdinaryHost(rig);
  const { cwd } = await core.start('a', 'gemini', BOXED);
  await core.turn('a', rig.model.script('Hello', [{ run: 'env > variables' }, { text: 'Done' }]));
  expect(rig.read(join(cwd, 'variables'))).toContain('METADATA_SERVER_DETECTION=none');
  await core.call('agent.stop', { agent: 'a' });
  await core.call('agent.resume', { agent: 'a' });
  const { lastTurn } = await core.turn('a', rig.model.script('Go on', [{ run: 'env > variables' }, { text: 'Done' }]));
  expect(lastTurn.outcome).toBe('completed');
  expect(rig.read(join(cwd, 'variables'))).toContain('GOOGLE_CLOUD_LOCATION=shop');
  expect(rig.read(join(cwd, 'variables'))).not.toContain(rig.env.ANTHROPIC_API_KEY);
});

test("outside the sandbox too, Gemini is told that its worktree is trusted, and so has Muster's tools", async ({
  rig,
  core,
}) => {
  installGemini(rig);
  await core.start('a', 'gemini', { mode: 'full', worktree: {} });
  await core.turn(
    'a',
    rig.model.script('List them', [{ tool: { name: 'mcp_muster_list_agents', input: {} } }, { text: 'Finished' }]),
  );
  expect(await core.lines('a')).toContainEqual(expect.stringMatching(/list_agents.*: ok$/));
});
