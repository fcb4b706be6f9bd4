// A home as a demanding user has it: vim keys, hooks, deny rules, a proxy, instructions and direnv, all at once.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';

export const INSTRUCTIONS = 'Always spell colour with a u';
/** No provider may run it, in any mode. */
export const FORBIDDEN = 'rm README.md';

/** A company's proxy, which cannot reach this machine's loopback. It refuses all, and keeps what it was asked. */
async function startProxy() {
  const asked = [];
  const note = ({ url, rawHeaders }) => asked.push([url, ...rawHeaders].join(' '));
  const server = createServer((request, response) => {
    note(request);
    response.writeHead(502).end();
  });
  server.on('connect', (request, socket) => {
    note(request);
    socket.on('error', () => {}).end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, asked, close: () => server.close() };
}

/** The rig needs a `shop`. The user's hooks add a line to `~/hooked`. Resolves to the proxy. */
export async function liveIn(rig) {
  const proxy = await startProxy();
  const proxies = { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url };
  const exported = Object.entries(proxies).map(([name, url]) => `export ${name}=${url}\n`);
  const append = (path, text) => rig.write(path, rig.read(path) + text);
  const extend = (path, more) => rig.write(path, JSON.stringify({ ...JSON.parse(rig.read(path)), ...more }));

  append('.bash_profile', `set -o vi\n${exported.join('')}eval "$(direnv hook bash)"\n`);
  rig.commit(rig.shop, { '.envrc': 'export SHOP_STAGE=from-direnv\n' });
  execFileSync('direnv', ['allow'], { cwd: rig.shop, env: rig.env });

  const hook = (event) => [event, [{ hooks: [{ type: 'command', command: `echo ${event} >> ~/hooked` }] }]];
  const hooks = Object.fromEntries(['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'Stop'].map(hook));
  const statusLine = { type: 'command', command: 'echo "main | shop"' };
  const permissions = { deny: ['Bash(rm *)'] };
  rig.write(
    '.claude/settings.json',
    JSON.stringify({
      editorMode: 'vim',
      hooks,
      permissions,
      statusLine,
      env: proxies,
      skipDangerousModePermissionPrompt: true,
    }),
  );
  rig.write('.claude/CLAUDE.md', INSTRUCTIONS);

  const codex = rig.read('.codex/config.toml');
  const notify = 'notify = ["sh", "-c", "echo Stop >> ~/hooked"]';
  rig.write(
    '.codex/config.toml',
    `developer_instructions = "${INSTRUCTIONS}"\n${notify}\n${codex}[tui]\nvim_mode_default = true\n`,
  );
  rig.write('.codex/rules/default.rules', 'prefix_rule(pattern = ["rm"], decision = "forbidden")\n');
  rig.write('.codex/.env', exported.join(''));

  extend('.config/opencode/opencode.json', { permission: { bash: { '*': 'allow', 'rm *': 'deny' } } });
  rig.write('.config/opencode/AGENTS.md', INSTRUCTIONS);

  extend('.pi/agent/settings.json', { httpProxy: proxy.url });
  rig.write('.pi/agent/APPEND_SYSTEM.md', INSTRUCTIONS);
  return proxy;
}
