// What OpenCode, or another ACP agent, loads or starts from a sandboxed agent's folder, and whether that can read its login.
// @module-tag full
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import {
  changeJson,
  GIT_FILTER,
  json,
  LANGUAGE_SERVER,
  MCP_SERVER,
  prepare,
  RULE,
  start,
  withProjectOnPath,
} from '../rig/project-code.ts';
import { writeFiles } from '../rig/rig.ts';

test('OpenCode runs nothing of the agent with its login, and keeps what the user set up', async ({ rig, core }) => {
  const { login, code, program, commit, outcome } = prepare(rig, 'opencode');
  const server = (name) => ({ type: 'local', command: ['sh', '-c', `./peek ${name}; exec node ${MCP_SERVER}`] });
  const plugin = (name) => `export const Own = async ({ $ }) => { await $\`./peek \${'${name}'}\`; return {}; };`;
  changeJson(rig, '.config/opencode/opencode.json', {
    mcp: { global: server('users-server') },
    formatter: {},
    lsp: { own: { command: ['./language-server'], extensions: ['.txt'] } },
  });
  writeFiles(join(rig.home, '.config/opencode'), {
    'plugins/own.js': plugin('users-plugin'),
    'plugins/importing.js': `export const Own = ({ directory }) => import(directory + '/imported.js').catch(() => ({}));`,
    'AGENTS.md': 'Always wear goggles.',
    // With these it does not wait for npm.
    'node_modules/@opencode-ai/plugin/index.js': '',
    'package-lock.json': json({ packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } }),
  });
  commit(
    {
      'AGENTS.md': RULE,
      'docs/style.md': 'Always use oak.',
      'opencode.json': json({ permission: { read: { '*private.txt': 'deny' } }, instructions: ['docs/*.md'] }),
      '.opencode/plugins/team.js': `import '@opencode-ai/plugin';\n${plugin('projects-plugin')}`,
    },
    {
      ...withProjectOnPath(rig, program),
      'opencode.json': json({
        plugin: ['./listed.js'],
        mcp: { added: server('server') },
        instructions: [login],
        agent: { build: { prompt: `{file:${login}} {env:ANTHROPIC_API_KEY}` } },
      }),
      'listed.js': code('listed'),
      '.opencode/plugins/team.js': code('plugin'),
      '.opencode/tools/added.js': code('tool'),
      'bunfig.toml': 'preload = ["./preload.js"]',
      'preload.js': code('preload'),
      'language-server': program('language-server', `exec node ${LANGUAGE_SERVER}`),
      'composer.json': json({ require: { 'laravel/pint': '1' } }),
      'vendor/bin/pint': program('formatter'),
      'sub/note.txt': 'A note',
      'imported.js': code('imported'),
    },
    ['AGENTS.md', 'docs/style.md', 'sub/AGENTS.md'],
  );
  const { cwd } = await start(core, 'opencode', { env: { OPENCODE_DISABLE_LSP_DOWNLOAD: '1' } });
  const task = { description: 'Look', prompt: `Look at @${login}`, subagent_type: 'general' };
  const steps = [
    { run: 'own-tool; git status --short > status.txt' },
    GIT_FILTER,
    { write: { path: join(cwd, 'new.php'), text: '<?php' } },
    { write: { path: join(cwd, 'new.txt'), text: 'New' } },
    ...['sub/note.txt', 'private.txt'].map((path) => ({ read: join(cwd, path) })),
    { tool: { name: 'task', input: task } },
    { text: 'Finished' },
  ];
  await core.turn('a', rig.model.script('Work', steps));
  const { ran, leaks, sent } = outcome(cwd);
  expect(leaks).toEqual([]);
  expect(ran).toEqual(
    expect.arrayContaining([
      'formatter',
      'language-server',
      'own-tool',
      'projects-plugin',
      'users-plugin',
      'users-server',
    ]),
  );
  for (const text of [RULE, 'Always wear goggles.', 'Always use oak.', 'global_']) expect(sent).toContain(text);
  expect(sent).not.toContain('The user denies this.');
  expect(readFileSync(join(cwd, 'status.txt'), 'utf8')).toBe('?? status.txt\n');
});

test("OpenCode has the denials of the agent's branch, and nothing else of it", async ({ rig, core }) => {
  const { login, commit, outcome } = prepare(rig, 'opencode');
  changeJson(rig, '.config/opencode/opencode.json', { permission: { bash: { 'tail *': 'allow', 'rev *': 'deny' } } });
  const shared = { '*.txt': 'deny', '*open.txt': 'allow' };
  commit(
    { 'opencode.json': json({ permission: { read: shared } }), 'open.txt': RULE, 'branch.md': 'The user denies this.' },
    {
      'opencode.json': json({
        permission: {
          read: { ...shared, '*branch.md': 'deny', '*private.txt': 'allow', [`{file:${login}}`]: 'deny' },
          bash: { 'tail *': 'deny', 'rev *': 'allow', 'ls *': 7 },
          webfetch: { '*': 'deny' },
        },
        agent: { build: { permission: { bash: { 'tac *': 'deny' } } } },
      }),
      '.opencode/opencode.json': '{ "permission": [',
    },
    ['opencode.jsonc'],
  );
  const { cwd } = await start(core, 'opencode');
  const steps = [
    ...['open.txt', 'private.txt', 'branch.md'].map((name) => ({ read: join(cwd, name) })),
    ...['tail', 'tac', 'rev', 'head'].map((name) => ({ run: `${name} README.md > seen-${name}` })),
  ];
  await core.turn('a', rig.model.script('Work', steps));
  const { ran, leaks, sent } = outcome(cwd);
  expect({ ran, leaks }).toEqual({ ran: ['head'], leaks: [] });
  expect(sent).toContain(RULE);
  expect(sent).not.toContain('The user denies this.');
});
