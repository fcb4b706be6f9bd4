// Which servers of a sandboxed agent the user is offered. sandbox.test.ts finds a server for each provider and view.
// @module-tag full
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { writeFiles } from '../rig/rig.ts';
import { eventually } from '../rig/waiting.ts';

/** Answers with its own name, and ends when asked to. */
const serverOn = (port) => `require('node:http').createServer(({ url }, response) =>
  response.end(require('node:path').basename(__filename), () => url === '/end' && process.exit())).listen(${port})`;

/** An MCP server that also listens on a port. */
const HELPER = `require('node:net').createServer().listen(0, () => require('node:fs').writeFileSync('helper-listens', ''));
require('node:readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  const result = { protocolVersion: '2025-06-18', capabilities: {}, serverInfo: { name: 'helper', version: '1' } };
  const reply = method === 'initialize' ? { result } : { error: { code: -32601, message: 'Unknown' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});`;

const BACKGROUND = {
  claude: (command) => ({ tool: { name: 'Bash', input: { command, run_in_background: true } } }),
  codex: (cmd) => ({ tool: { name: 'exec_command', input: { cmd, yield_time_ms: 250 } } }),
};
const detached = (command) => ({ run: `nohup ${command} > /dev/null 2>&1 &` });

test.for(['claude', 'codex'])(
  "the servers of %s's commands are found on any port until they end, and its own listeners are not",
  async (provider, { rig, core }) => {
    writeFiles(rig.shop, { 'helper.cjs': HELPER });
    const mcpServers = { helper: { command: 'node', args: [join(rig.shop, 'helper.cjs')] } };
    const args = provider === 'claude' ? ['--mcp-config', JSON.stringify({ mcpServers })] : [];
    const { cwd } = await core.start('a', provider, { view: 'chat', mode: 'sandbox', worktree: {}, args });
    if (provider === 'claude') await eventually(() => readFileSync(join(cwd, 'helper-listens')));
    await expect(core.call('job.address', { agent: 'a' })).rejects.toThrow('a has no server running');

    writeFiles(cwd, { 'any.cjs': serverOn(0), 'api.cjs': serverOn('process.env.PORT') });
    const start = BACKGROUND[provider];
    const steps = [start('node any.cjs'), (provider === 'codex' ? start : detached)('node api.cjs')];
    await core.turn('a', rig.model.script('Serve', [...steps, { text: 'Serving' }]));
    const programs = async () => (await core.get('a')).sandbox.servers.map(({ program }) => program);
    await expect.poll(programs).toEqual(['api.cjs', 'any.cjs']);
    const { url, servers } = await rig.muster('job', 'address', 'a');
    expect(url).toBe(servers[0].url);
    for (const server of servers) expect(await (await fetch(server.url)).text()).toBe(server.program);

    await fetch(`${url}/end`);
    await expect.poll(programs).toEqual(['any.cjs']);
    expect(await rig.muster('job', 'address', 'a')).toMatchObject({ url: servers[1].url });
    await fetch(`${servers[1].url}/end`);
    await expect.poll(programs).toEqual([]);
    await expect(rig.muster('job', 'address', 'a')).rejects.toThrow('a has no server running');
  },
);
