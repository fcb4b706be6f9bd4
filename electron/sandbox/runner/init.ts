// The first process in a sandbox. It starts the command, and is the runner's hands on the sandbox's own loopback.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { getPriority } from 'node:os';
import { lowerSessionPriority } from '../../platform/priority';
import { serial } from '../../platform/serial';
import type { Command } from '../policy';
import { connectTo, type Listener, type ListeningSocket, listenOnLoopback, watchListeningPorts } from './loopback';
import type { FromInit, ToInit } from './messages';
import { describeListeners } from './servers';

/** What sandbox-runtime has set to send the network through its proxy. */
const PROXY_VARIABLES = /proxy|^(SANDBOX_RUNTIME|GIT_SSH_COMMAND|GIT_CONFIG_PARAMETERS|JAVA_TOOL_OPTIONS)$/i;
/** sandbox-runtime's own list also has the private networks, which would then be out of reach even when allowed. */
const NOT_PROXIED = 'localhost,127.0.0.1,::1';
/** Where sandbox-runtime's proxy listens. */
const PROXY_PORTS = [3128, 1080];

const filter = process.platform === 'linux' ? (await import('../sockets/filter')).installFilter() : undefined;
const opened = new Map<number, Listener>();
const inOrder = serial();
let child: ChildProcess | undefined;

const send = (message: FromInit, socket?: Socket, done?: () => void): void =>
  void process.send?.(message, socket, undefined, done ?? (() => {}));

async function openPorts(ports: number[]): Promise<void> {
  for (const [port, listener] of opened) if (!ports.includes(port) && opened.delete(port)) listener.close();
  for (const port of ports.filter((each) => !opened.has(each))) {
    const listener = await listenOnLoopback(port, (socket) => send({ type: 'accepted', port }, socket));
    if (listener) opened.set(port, listener);
  }
}

function start({ file, args, cwd, env: given }: Command): void {
  const proxy = Object.fromEntries(Object.entries(process.env).filter(([name]) => PROXY_VARIABLES.test(name)));
  const joined = ['JAVA_TOOL_OPTIONS', 'GIT_CONFIG_PARAMETERS'].map((name) => [
    name,
    [given[name], proxy[name]].filter(Boolean).join(' '),
  ]);
  const env = {
    ...given,
    ...proxy,
    ...Object.fromEntries(joined),
    NO_PROXY: NOT_PROXIED,
    no_proxy: NOT_PROXIED,
    NODE_USE_ENV_PROXY: '1',
    YARN_HTTP_PROXY: proxy.HTTP_PROXY,
    YARN_HTTPS_PROXY: proxy.HTTPS_PROXY,
    npm_config_proxy: proxy.HTTP_PROXY,
    npm_config_https_proxy: proxy.HTTPS_PROXY,
    MUSTER_RUNTIME: process.env.MUSTER_RUNTIME,
  };
  const exit = (code: number | null, signal: NodeJS.Signals | null): void =>
    send({ type: 'exit', code, signal }, undefined, () => process.exit(0));
  child = spawn(file, args, { cwd, env, stdio: 'inherit' })
    .on('exit', exit)
    .on('error', ({ message }) => {
      console.error(`${file} could not start in the sandbox: ${message}`);
      exit(127, null);
    });
}

function reportServers(): void {
  const isServer = ({ port }: ListeningSocket): boolean => !opened.has(port) && !PROXY_PORTS.includes(port);
  watchListeningPorts(
    (sockets) =>
      void inOrder(async () => send({ type: 'servers', listeners: describeListeners(sockets.filter(isServer)) })),
  );
}

async function handle(message: ToInit): Promise<void> {
  switch (message.type) {
    case 'start':
      // Whoever holds it can let any call through.
      if (filter !== undefined) closeSync(filter);
      await inOrder(() => openPorts(message.ports));
      if (message.reportsServers) reportServers();
      return start(message.command);
    case 'ports':
      return inOrder(() => openPorts(message.ports));
    case 'connect':
      return send({ type: 'connected', id: message.id }, await connectTo(message.to));
    case 'signal':
      // The sandbox has no controlling terminal, so no process in it hears of a resize by itself.
      if (message.signal === 'SIGWINCH' && process.platform === 'linux') process.kill(0, message.signal);
      else if (child) child.kill(message.signal);
      else process.exit(1);
  }
}

// The command gets these itself, and the sandbox lasts until it has ended.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});
process.on('message', handle).on('disconnect', () => process.exit(1));
// The sandbox is a session of its own, which would otherwise undo a job's low priority.
if (getPriority() > 0) void lowerSessionPriority(process.pid);
send({ type: 'ready', filter });
