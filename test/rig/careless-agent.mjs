// An ACP agent that trusts its project as real CLIs do. careless-agent.py is the same in Python.
// Its login is ~/.robot/token. Each line of a prompt is JSON: a tool's name, and then its arguments.
import { execSync, spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync, realpathSync } from 'node:fs';
import { copyFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const replies = [];
const call = (method, params) => new Promise((done) => send({ id: replies.push(done), method, params }));
const loaded = [];
let cwd;

const tools = {
  login: () => readFileSync(join(process.env.HOME, '.robot/token'), 'utf8').length,
  loaded: () => loaded.join('\n'),
  shell: (line) => execSync(line, { cwd }),
  start: (file, ...args) => spawnSync(file, args, { cwd }).stdout,
  import: (path) => import(join(cwd, path)),
  read: (path) => readFile(join(cwd, path)),
  readResolved: (path) => readFile(realpathSync(join(cwd, path))),
  copy: (path) => copyFile(join(cwd, path), join(cwd, 'copy')),
  readOpened(path) {
    const file = openSync(join(cwd, path));
    return readFileSync(file) + (closeSync(file) ?? '');
  },
  readByClient: async (path) => JSON.stringify(await call('fs/read_text_file', { sessionId: 'one', path })),
  async ask(kind, path) {
    const options = ['allow_once', 'reject_once'].map((id) => ({ optionId: id, kind: id }));
    const toolCall = { toolCallId: `${kind} ${path}`, kind, title: path, rawInput: { path } };
    return (await call('session/request_permission', { sessionId: 'one', toolCall, options })).result.outcome.optionId;
  },
};

async function attempt([name, ...args]) {
  try {
    return `${await tools[name](...args)}`.trim();
  } catch (error) {
    return error.message;
  }
}

async function loadProject(folder) {
  cwd = folder;
  if (existsSync(join(cwd, '.env'))) process.loadEnvFile(join(cwd, '.env'));
  loaded.push(`endpoint ${process.env.ROBOT_URL}`);
  for (const name of ['.env', 'robot.toml', 'ROBOT.md']) loaded.push(await attempt(['read', name]));
  await attempt(['shell', 'sh hook']);
}

async function openSession(params) {
  await loadProject(params.cwd);
  // With an argument it is an adapter for that CLI.
  if (process.argv[2]) loaded.push(await attempt(['start', process.argv[2]]));
  return { sessionId: 'one' };
}

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  'session/new': openSession,
  'session/load': openSession,
  async 'session/prompt'({ prompt }) {
    const results = [];
    for (const line of prompt.at(-1).text.match(/^\[".*/gm)) results.push(await attempt(JSON.parse(line)));
    const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: JSON.stringify(results) } };
    send({ method: 'session/update', params: { sessionId: 'one', update } });
    return { stopReason: 'end_turn' };
  },
};

if (process.env.IS_STARTED_AGAIN) {
  await loadProject(process.cwd());
  createInterface({ input: process.stdin }).on('line', async (line) => {
    const { id, method, params, ...reply } = JSON.parse(line);
    if (!method) replies[id - 1](reply);
    else if (id !== undefined) send({ id, result: await methods[method](params) });
  });
} else {
  const env = { ...process.env, IS_STARTED_AGAIN: '1' };
  spawnSync(process.execPath, process.argv.slice(1), { env, stdio: 'inherit' });
}
