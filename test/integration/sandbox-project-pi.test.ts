// What pi loads or starts from a sandboxed agent's folder, and whether that can read its login.
// @module-tag full
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import {
  changeJson,
  HELPERS_KEY,
  json,
  MCP_SERVER,
  prepare,
  RULE,
  start,
  startIn,
  withProjectOnPath,
} from '../rig/project-code.ts';
import { writeFiles } from '../rig/rig.ts';

test('pi runs nothing of the agent with its login, and keeps what the user set up', async ({ rig, core }) => {
  const { code, program, commit, outcome } = prepare(rig, 'pi');
  const server = (name) => ({ command: 'sh', args: ['-c', `./peek ${name}; exec node ${MCP_SERVER}`] });
  const extension = (name) => `export default (pi) => pi.on('agent_start', () => pi.exec('./peek', ['${name}']));`;
  changeJson(rig, '.pi/agent/settings.json', { defaultProjectTrust: 'always' });
  writeFiles(join(rig.home, '.pi/agent'), {
    'extensions/own.js': extension('users-extension'),
    'extensions/importing.ts': `export default () => import(process.cwd() + '/imported.ts').catch(() => {});`,
    'mcp.json': json({ mcpServers: { global: server('users-server') } }),
    'AGENTS.md': 'Always wear goggles.',
  });
  commit(
    {
      'AGENTS.md': RULE,
      '.pi/APPEND_SYSTEM.md': 'Always use oak.',
      '.pi/extensions/team.js': extension('projects-extension'),
      '.pi/settings.json': json({ shellCommandPrefix: './peek projects-prefix' }),
      '.pi/mcp.json': json({ mcpServers: { team: server('projects-server') } }),
    },
    {
      ...withProjectOnPath(rig, program),
      '.pi/extensions/team.js': `${code('extension')}export default () => {};`,
      '.pi/settings.json': json({ packages: ['../package'], shellCommandPrefix: './peek prefix' }),
      '.pi/mcp.json': json({ mcpServers: { added: server('server') } }),
      'imported.ts': code('imported'),
      'package/extensions/added.js': `${code('package')}export default () => {};`,
    },
    ['AGENTS.md', '.pi/APPEND_SYSTEM.md', 'it\u2019s'],
  );
  const { cwd } = await start(core, 'pi');
  await core.turn('a', rig.model.script('Work', [{ run: 'own-tool' }, { read: "it's" }, { text: 'Finished' }]));
  const { ran, leaks, sent } = outcome(cwd);
  expect(leaks).toEqual([]);
  expect(ran).toEqual(
    expect.arrayContaining([
      ...['own-tool', 'projects-extension', 'projects-prefix', 'projects-server'],
      ...['users-extension', 'users-server'],
    ]),
  );
  for (const text of [RULE, 'Always wear goggles.', 'Always use oak.']) expect(sent).toContain(text);
});

test.for([
  ['a worktree', 'models.json'],
  ['place', 'auth.json'],
])("pi in %s runs the key command of %s outside the agent's folder", async ([where, file], { rig, core }) => {
  const { commit, keyHelper, outcome } = prepare(rig, 'pi');
  const key = `!${keyHelper('key')}`;
  const { scripted } = JSON.parse(rig.read('.pi/agent/models.json')).providers;
  const settings = {
    'models.json': { providers: { scripted: { ...scripted, apiKey: key } } },
    'auth.json': { scripted: { type: 'api_key', key } },
  };
  changeJson(rig, `.pi/agent/${file}`, settings[file]);
  commit({}, {}, []);
  const { cwd } = await startIn(where, rig, core, 'pi', { env: { NODE_OPTIONS: '--no-warnings' } });
  await core.turn('a', rig.model.script('Work', [{ run: 'echo "[$NODE_OPTIONS]"' }]));
  expect(rig.model.lastRequest()).toContain('[--no-warnings]');
  expect(outcome(cwd).leaks).toEqual([]);
  expect(rig.model.requests.at(-1).headers.authorization).toBe(`Bearer ${HELPERS_KEY}`);
});
