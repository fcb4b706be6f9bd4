import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { homedir } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import type { CommandInput, CommandName, CommandResults } from '../../shared/contract/command';
import { fromReply, MusterError, type Reply } from '../../shared/contract/errors';
import { stretched } from '../platform/deadline';
import { dataHome } from '../platform/paths';
import { spawnIsolated } from '../platform/spawn';
import { ControlClient } from '../transports/socket/client';
import { appLaunch, hostLaunch } from './launchers';
import { withProgress } from './progress';

const APP_START_MS = 60_000;
/** How long the app may take to open its socket once a host without a window has quit for it. */
const TAKE_OVER_MS = 3000;
const POLL_MS = 50;

/** An agent's CLI can be set to hide the token from its commands. It still passes them its session id, which identifies it too. */
export function findHost(): Promise<ControlClient | undefined> {
  const { env } = process;
  if (env.MUSTER_SANDBOX === dataHome())
    throw new MusterError(
      'unsupported',
      "A sandbox cannot reach Muster's socket. An agent there has Muster's MCP tools.",
    );
  const sessionIds = Object.keys(env).flatMap((name) => (/_(SESSION|THREAD)_ID$/.test(name) && env[name]) || []);
  return ControlClient.connect(dataHome(), { token: env.MUSTER_AGENT_TOKEN || undefined, sessionIds });
}

/** Resolves once the host answers on its socket. */
export async function spawnHost(place: 'foreground' | 'background'): Promise<ChildProcess> {
  const { file, args, env } = hostLaunch();
  const host = spawn(file, [...args, `--${place}`], {
    cwd: homedir(),
    env: { ...env, MUSTER_HOME: dataHome() },
    detached: place === 'background',
    stdio: ['ignore', 'ignore', place === 'foreground' ? 'inherit' : 'ignore', 'ipc'],
  });
  const died: Reply<null> = {
    error: { code: 'no-host', message: 'The host ended while starting; run `muster host` to see why.' },
  };
  const [reply] = await Promise.race([once(host, 'message'), once(host, 'disconnect').then(() => [died])]);
  fromReply(reply as Reply<null>);
  return host;
}

/** Connects to the running host, or starts one. */
export async function connectToHost(): Promise<ControlClient> {
  const running = await findHost();
  if (running) return running;
  try {
    const host = await spawnHost('background');
    host.disconnect();
    host.unref();
  } catch (error) {
    // Another command started one at the same moment.
    if (!(error instanceof MusterError && error.code === 'host-running')) throw error;
  }
  const started = await findHost();
  if (!started) throw new MusterError('no-host', 'The host quit as soon as it had started.');
  return started;
}

async function awaitHost(
  limitMs: number,
  isWanted: (host: ControlClient | undefined) => boolean,
): Promise<ControlClient | undefined> {
  for (const start = performance.now(); performance.now() - start < stretched(limitMs); await delay(POLL_MS)) {
    const host = await findHost();
    if (isWanted(host)) return host;
    host?.close();
  }
  return undefined;
}

/** Runs a long wait, and again on the next host if the app takes over meanwhile. */
export async function acrossHosts<Result>(work: (host: ControlClient) => Promise<Result>): Promise<Result> {
  for (let host = await connectToHost(); ; ) {
    try {
      return await work(host);
    } catch (error) {
      const next = error instanceof MusterError && error.code === 'no-host' && (await awaitHost(TAKE_OVER_MS, Boolean));
      if (!next) throw error;
      host = next;
    }
  }
}

/** `acrossHosts` for one agent. Its name is looked up once, since another agent may have it later. */
export function acrossHostsFor<Result>(
  name: string,
  work: (host: ControlClient, agentId: string) => Promise<Result>,
): Promise<Result> {
  let agentId: string | undefined;
  return acrossHosts(async (host) => {
    agentId ??= (await host.call('agent.get', { agent: name })).id;
    return work(host, agentId);
  });
}

/** Connects to the running app, or opens it. */
export async function connectToApp(): Promise<ControlClient> {
  const running = await findHost();
  if (running?.hasWindow) return running;
  running?.close();
  if (process.env.MUSTER_AGENT_TOKEN) throw new MusterError('forbidden', 'Only the user opens the window.');
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new MusterError(
      'launch-failed',
      'There is no display to open the window on; `muster host` runs without one.',
    );
  }
  const { file, args, env } = appLaunch();
  const app = spawnIsolated(file, args, { cwd: homedir(), env: { ...env, MUSTER_HOME: dataHome() }, stdio: 'ignore' });
  app.unref();
  const hasFailed = (): boolean => Boolean(app.exitCode || app.signalCode);
  const opened = await awaitHost(APP_START_MS, (host) => host?.hasWindow || hasFailed());
  if (opened?.hasWindow) return opened;
  throw new MusterError('launch-failed', `The app did not open; run ${[file, ...args].join(' ')} to see why.`);
}

export async function call<Name extends CommandName>(
  name: Name,
  input: CommandInput<Name>,
): Promise<CommandResults[Name]> {
  const host = await connectToHost();
  const { agent, name: made } = input as { agent?: string; name?: string };
  return withProgress(host, agent ?? made, host.call(name, input));
}
