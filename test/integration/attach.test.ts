import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { USER } from '../../electron/core/api.ts';
import { startSshd, test } from '../rig/mesh.ts';
import { checkout } from '../rig/rig.ts';
import { FULL } from '../rig/tiers.ts';

/** The socket once it has said something, or the status that refused it. */
function dial(port, path, secret, headers = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`, secret, { headers });
  return new Promise((resolve) => {
    socket.once('message', (data) => resolve(Object.assign(socket, { first: JSON.parse(data) })));
    socket.once('unexpected-response', (_, { statusCode }) => resolve(statusCode));
  });
}

const statusOf = async (port, path, headers = {}) =>
  (await once(get({ host: '127.0.0.1', port, path, headers, agent: false }), 'response'))[0].resume().statusCode;

test('the attach endpoint takes a ticket once and not for long, from no foreign Host or Origin', async ({ core }) => {
  await core.start('sh', 'shell');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now());
  onTestFinished(() => clock.mockRestore());
  const issue = () => core.call('terminal.ticket', { agent: 'sh' });
  const { port, ticket } = await issue();
  expect(await dial(port, '/attach', undefined)).toBe(403);
  expect(await dial(port, '/attach', 'made-up')).toBe(403);
  expect(await dial(port, '/console', ticket)).toBe(403);
  for (const headers of [
    { host: `rebound.invalid:${port}` },
    { origin: 'http://other.invalid' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
  ])
    expect(await dial(port, '/attach', ticket, headers)).toBe(403);
  expect(await statusOf(port, '/')).toBe(404);

  const socket = await dial(port, '/attach', ticket);
  expect(socket.first.type).toBe('snapshot');
  socket.send(JSON.stringify({ type: 'keys', data: 'echo $((6 * 7))\r' }));
  await core.shows('sh', '42');
  expect(await dial(port, '/attach', ticket)).toBe(403);

  const late = await issue();
  clock.mockReturnValue(Date.now() + 31_000);
  expect(await dial(port, '/attach', late.ticket).finally(() => clock.mockRestore())).toBe(403);
  const { id: agentId } = await core.start('a', 'claude', { view: 'chat' });
  for (const name of ['terminal.ticket', 'console.link', 'mesh.status'])
    await expect(
      core.host.call(name, name === 'terminal.ticket' ? { agent: 'sh' } : {}, { kind: 'agent', agentId }),
    ).rejects.toThrow(/for the user alone/);
});

test("the console's link works once, its key until the console is off, and neither changes settings", async ({
  rig,
  core,
}) => {
  expect((await rig.run(['console', '--origin', 'https://tunnel.invalid/muster'])).stderr).toMatch(/must have no path/);
  const { url } = await rig.muster('console', '--origin', 'https://tunnel.invalid');
  const [, ticket] = /^https:\/\/tunnel\.invalid\/#(.+)$/.exec(url);
  await core.start('sh', 'shell');
  const { port } = await core.call('terminal.ticket', { agent: 'sh' });
  const tunnel = { host: 'tunnel.invalid', origin: 'https://tunnel.invalid' };
  const statuses = [
    ['/'],
    ['/', tunnel],
    ['/', { host: 'other.invalid' }],
    ['/../main/host.js'],
    ['/%2e%2e/main/host.js'],
  ];
  expect(await Promise.all(statuses.map((one) => statusOf(port, ...one)))).toEqual([200, 200, 403, 404, 404]);
  expect(await dial(port, '/attach', ticket)).toBe(403);
  expect(await dial(port, '/console', ticket, { ...tunnel, origin: 'https://other.invalid' })).toBe(403);
  const { key } = (await dial(port, '/console', ticket, tunnel)).first;
  expect(await dial(port, '/console', ticket)).toBe(403);

  const socket = await dial(port, '/console', key);
  const refused = [
    { name: 'preferences.set', input: { editor: 'x' } },
    { name: 'agent.answer', input: { agent: 'a', decision: 'allow', scope: 'always' } },
    { name: 'agent.resume', input: { agent: 'a', mode: 'full' } },
    { name: 'agent.resume', input: { agent: 'a', skipSetup: true } },
  ];
  for (const [id, call] of refused.entries()) socket.send(JSON.stringify({ type: 'call', id, ...call }));
  const replies = [];
  socket.on('message', (data) => replies.push(JSON.parse(data).reply?.error.code));
  await expect.poll(() => replies.filter(Boolean)).toEqual(refused.map(() => 'unsupported'));
  await Promise.all([once(socket, 'close'), rig.muster('console', '--off')]);
  expect(await statusOf(port, '/')).toBe(404);
  await rig.muster('console');
  expect(await dial(port, '/console', key)).toBe(403);
});

test('of several viewers, the last to open or to type sets the size', async ({ core }) => {
  await core.start('sh', 'shell');
  let cols;
  const open = (width) => {
    const view = core.host.openTerminal('sh', USER, (output) => {
      cols = output.cols ?? cols;
    });
    return { ...view, fit: (to = width) => view.send({ type: 'resize', cols: to, rows: 20 }) };
  };
  const isAt = (width) => expect.poll(() => cols).toBe(width);
  const first = open(90);
  await isAt(120);
  first.fit();
  await isAt(90);
  const second = open(50);
  await Promise.resolve();
  second.fit();
  first.fit(95);
  second.send({ type: 'keys', data: 'echo wide$(tput cols)\r' });
  await core.shows('sh', 'wide50');
  first.send({ type: 'keys', data: 'echo wide$(tput cols)\r' });
  await core.shows('sh', 'wide95');
  first.close();
  await isAt(50);
});

test('attach reaches another host through ssh, with no terminal byte on the mesh', FULL, async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  const sshd = await startSshd(a.rig, 'the-box');
  const plan = JSON.parse(a.rig.read(join(a.rig.env.MUSTER_HOME, 'mesh/spaces.json')));
  a.rig.write(
    'owner',
    JSON.stringify({ version: 1, space: 'muster', name: 'owner', servers: [plan.url], seed: plan.spaces[0].key.seed }),
  );
  const overheard = [];
  const { core } = await mesh.client(join(a.rig.home, 'owner'));
  core.subscribe('>', { callback: (_, message) => void overheard.push(message.string()) });
  await core.flush();
  await b.start('far', 'shell', { args: ['cat'] });
  await expect.poll(a.roster).toHaveLength(1);
  const attach = (name) => a.start(name, 'shell', { args: [a.rig.command, 'attach', 'far@b'] });
  const fails = async (name, text) => {
    await attach(name);
    expect((await a.wait(name, 'exited')).exitCode).toBe(1);
    expect((await a.screen(name)).replaceAll('\n', '')).toMatch(text);
  };
  await fails('unallowed', /b does not let a use terminals/);
  await b.allow('a', { mode: 'full' });
  await fails('lost', /ssh b did not reach the terminal.*muster mesh ssh b DESTINATION/);
  expect(await a.refuses('mesh.ssh', { peer: 'b', destination: '-oProxyCommand=x' })).toMatch(/^invalid/);

  await a.rig.muster('mesh', 'ssh', 'b', 'the-box');
  await b.keys('far', 'marker-before\r');
  for (const name of ['one', 'two']) {
    await attach(name);
    await a.shows(name, 'marker-before');
  }
  await a.keys('one', 'marker-typed\r');
  await Promise.all([b.shows('far', 'marker-typed'), a.shows('two', 'marker-typed')]);
  await a.keys('one', '\x1d');
  expect((await a.wait('one', 'exited')).exitCode).toBe(0);
  await b.allow('a', { may: ['look'] });
  await a.shows('two', 'That is no longer allowed');
  expect(overheard.join()).toContain('terminal.ticket');
  expect(overheard.join()).not.toContain('marker-');
  await sshd.stop();
});

function ownTmux(rig) {
  const socket = join(rig.root, 'tmux');
  const tmux = (...args) =>
    execFileSync('tmux', ['-S', socket, '-f', '/dev/null', ...args], { env: rig.env, encoding: 'utf8' }).trim();
  tmux('new-session', '-d', '-s', 'mine', '-n', 'first', '-x', '120', '-y', '40', 'cat');
  tmux('set-option', '-gw', 'remain-on-exit', 'on');
  return {
    tmux,
    env: { TMUX: `${socket},0,0` },
    windows: () => tmux('list-windows', '-F', '#W #{window_active}').split('\n'),
  };
}

test('an agent shown in tmux has its status and transcript as ever, and its window closes when it stops', async ({
  rig,
  core,
}) => {
  const { tmux, env, windows } = ownTmux(rig);
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const prompt = rig.model.script('Say it', [{ text: 'Said in a window' }]);
  const { stderr } = await rig.run(
    ['start', 'my one', '--provider', 'claude', '--cwd', rig.shop, '--show-in', 'auto'],
    { env },
  );
  expect(stderr).toBe('It is shown in the tmux window mine:1.\n');
  expect(windows()).toEqual(['first 1', 'my one 0']);
  await expect.poll(() => tmux('capture-pane', '-p', '-t', 'mine:1')).toContain('Claude Code');
  tmux('send-keys', '-t', 'mine:1', '-l', prompt);
  await core.shows('my one', prompt);
  await core.press('my one', '\r', 'idle');
  await expect.poll(() => core.notices()).toMatchObject([{ kind: 'done', text: 'Said in a window' }]);
  await expect.poll(() => tmux('capture-pane', '-p', '-t', 'mine:1')).toContain('Said in a window');
  // This takes a new launch, which the window follows.
  await rig.muster('set', 'my one', '--mode', 'edits');
  await expect.poll(() => tmux('capture-pane', '-p', '-t', 'mine:1')).toContain('accept edits on');
  await core.call('agent.stop', { agent: 'my one' });
  await expect.poll(windows).toEqual(['first 1']);
});

test(
  "no window opens for another host's terminal that cannot be reached, and the command says why",
  FULL,
  async ({ mesh }) => {
    const [a, b] = await mesh.of('a', 'b');
    const { env, windows } = ownTmux(a.rig);
    await b.call('workspace.add', { path: b.rig.shop, trust: true });
    await b.allow('a', { may: ['start'], mode: 'full' });
    const start = ['start', 'far@b', '--provider', 'shell', '--cwd', b.rig.shop, '--show-in', 'tmux'];
    const { code, stderr } = await a.rig.run(start, { env });
    expect(`${code} ${stderr}`).toMatch(/^1 far@b has started, but has no window: b does not let a use terminals/);
    expect(windows()).toEqual(['first 1']);
  },
);

test('a multiplexer that is missing is an error before anything starts', async ({ rig, core }) => {
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const start = async (where, env, ...more) => {
    const { code, stderr } = await rig.run(
      ['start', 'a', '--provider', 'claude', '--cwd', rig.shop, '--show-in', where, ...more],
      { env },
    );
    return `${code} ${stderr}`;
  };
  expect(await start('tmux', { PATH: rig.root })).toMatch(/^1 tmux was not found/);
  expect(await start('tmux', { TMUX: `${rig.root}/gone,0,0` })).toMatch(/^1 tmux failed/);
  expect(await start('cmux', {})).toMatch(/^1 cmux was not found/);
  expect(await start('auto', {})).toMatch(/^1 --show-in auto needs to be run inside/);
  expect(await start('tmux', ownTmux(rig).env, '--view', 'chat')).toMatch(/^2 --show-in needs the terminal view/);
  expect(await core.call('agent.list')).toEqual([]);
});

test('cmux, by a stand-in, gets an unfocused tab that attaches and closes', async ({ rig, core }) => {
  const { tmux, env, windows } = ownTmux(rig);
  tmux('set-option', '-gw', 'remain-on-exit', 'off');
  rig.write(
    'stand-in/cmux',
    `#!/bin/sh\nTMUX=${env.TMUX} exec ${process.execPath} ${join(checkout, 'test/rig/cmux.mjs')} "$@"\n`,
  );
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const inside = { CMUX_WORKSPACE_ID: 'workspace:1', PATH: `${rig.home}/stand-in:${rig.env.PATH}` };
  const args = ['start', 'my one', '--provider', 'shell', '--cwd', rig.shop, '--show-in', 'auto'];
  expect((await rig.run(args, { env: inside })).stderr).toBe('It is shown in a cmux tab.\n');
  expect(windows()).toEqual(['first 1', 'my one 0']);
  await core.keys('my one', 'echo $((6 * 7))\r');
  await expect.poll(() => tmux('capture-pane', '-p', '-t', 'mine:1')).toMatch(/^42$/m);
  await core.call('agent.stop', { agent: 'my one' });
  await expect.poll(windows).toEqual(['first 1']);
});
