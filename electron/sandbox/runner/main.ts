// Runs one command in a sandbox, and ends as the command did. It holds the sandbox's proxy, so that works with no host.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import javaAgent from '@anthropic-ai/sandbox-runtime/vendor/java-proxy-agent/srt-proxy-agent.jar?asset';
import { quote } from 'shell-quote';
import { watchFile } from '../../platform/file-tail';
import { boundOwnHeap } from '../../platform/heap';
import { writeRuntimeJson } from '../../platform/private-file';
import { sandboxFolderAt } from '../folder';
import { openGit } from '../git/access';
import { accessTo, type FilePolicy, type NetworkPolicy, type Policy, type SandboxEvent } from '../policy';
import { startLayers } from './layers';
import type { FromInit, RunnerSpec, ToInit } from './messages';
import { coveredFolders, innerLayer } from './mounts';
import { Ports } from './ports';

const MAX_EVENTS = 200;

const readJson = <Value>(path: string): Value => JSON.parse(readFileSync(path, 'utf8'));

boundOwnHeap();
const specPath = process.argv[2] ?? '';
const { command, programs, servers } = readJson<RunnerSpec>(specPath);
// It holds the command's environment.
rmSync(specPath);
const folder = sandboxFolderAt(dirname(specPath));
const policy = readJson<Policy>(folder.policy);
let network = readJson<NetworkPolicy>(folder.network);

const reported = new Set<string>();
function report(event: SandboxEvent): void {
  const line = `${JSON.stringify(event)}\n`;
  if (reported.size >= MAX_EVENTS || reported.has(line)) return;
  reported.add(line);
  appendFileSync(folder.events, line);
}

const socatScript = join(folder.bin, 'socat');

/** socat queues only five connections. A package manager opens dozens at once, and would wait seconds for each retry. */
function writeSocatScript(socat: string): void {
  const script = `#!/bin/sh
case $1 in *-LISTEN:*) address=$1; shift; set -- "$address,backlog=1024" "$@" ;; esac
exec ${quote([socat])} "$@"
`;
  if (!existsSync(socatScript)) writeFileSync(socatScript, script, { mode: 0o700 });
}

function configOf({ hidden, readable, writable, readOnly }: FilePolicy): SandboxRuntimeConfig {
  // For a path that is missing, sandbox-runtime would put an empty file in the user's own folder. Seatbelt needs none.
  const present = (paths: string[]): string[] => paths.filter((path) => !programs || existsSync(path));
  return {
    network: {
      allowedDomains: network.hosts,
      deniedDomains: [],
      // sandbox-runtime's filter would also stop the sockets that a sandbox makes for itself. The supervisor tells them apart.
      ...(programs
        ? { allowAllUnixSockets: true }
        : { allowUnixSockets: [...writable, ...readable], allowLocalBinding: true }),
    },
    filesystem: {
      denyRead: present(hidden),
      allowRead: present(readable),
      allowWrite: present(writable),
      denyWrite: present(readOnly),
    },
    allowPty: true,
    bwrapPath: programs?.bwrap,
    socatPath: programs && socatScript,
    javaAgentJarPath: join(folder.shown, 'proxy-agent.jar'),
    // It would search this process's folder, which the sandbox cannot write, and look for a helper that is not used.
    ripgrep: { command: '/usr/bin/env', args: ['true'] },
    seccomp: { argv0: 'unused' },
  };
}

async function run(): Promise<Extract<FromInit, { type: 'exit' }>> {
  // The proxy's sockets go here. Their paths must be short, and have no space.
  const sockets = mkdtempSync(join(/^[\w/.-]{1,40}$/.test(tmpdir()) ? tmpdir() : '/tmp', 'muster-proxy-'));
  process.on('exit', () => rmSync(sockets, { recursive: true, force: true }));
  process.env.TMPDIR = sockets;
  process.env.CLAUDE_CODE_TMPDIR = command.env.TMPDIR;
  writeFileSync(join(folder.shown, 'proxy-agent.jar'), readFileSync(javaAgent));
  if (programs) writeSocatScript(programs.socat);

  const proxy = SandboxManager.initialize(configOf(policy.files), async ({ host, port = 0 }) => {
    if (!network.quietHosts.some((quiet) => `.${host}`.endsWith(`.${quiet}`)))
      report({ type: 'host-refused', host, port });
    return false;
  });
  // sandbox-runtime sleeps for 100 ms while its proxy starts, so the rest is made ready meanwhile.
  const starting = [
    openGit(policy.git, command.cwd, report),
    programs && import('../sockets/supervisor'),
    proxy,
  ] as const;
  await Promise.allSettled(starting);
  const [git, supervisor] = await Promise.all(starting);

  const files: FilePolicy = {
    ...policy.files,
    readable: [...policy.files.readable, ...git.readable],
    writable: [...policy.files.writable, ...git.writable],
    readOnly: [...policy.files.readOnly, ...git.readOnly],
  };
  const proxySocket = SandboxManager.getLinuxHttpSocketPath() ?? [];
  // Only what is in a hidden folder needs to be shown again.
  const isNeeded = (path: string): boolean =>
    accessTo({ ...files, readable: files.readable.filter((other) => other !== path) }, path) === 'none';
  const readable = programs ? [...files.readable.filter(isNeeded), proxySocket].flat() : files.readable;
  const hidden = [...files.hidden, ...(programs ? coveredFolders(files, readable) : [])];
  const init = [
    ...(programs ? innerLayer(programs.bwrap, files, [...policy.replacements, ...git.replacements], folder.temp) : []),
    ...['/usr/bin/env', 'ELECTRON_RUN_AS_NODE=1', process.execPath, join(import.meta.dirname, 'sandbox-init.js')],
  ];
  const start = async (): Promise<ChildProcess> => {
    const { child, ready } = await startLayers(init, () => configOf({ ...files, hidden, readable }));
    if (ready.filter !== undefined) supervisor?.supervise(child, ready.filter, files);
    return child;
  };
  const child = await start().catch(async (error: unknown) => {
    await git.close();
    throw error;
  });

  const send = (message: ToInit): void => void child.send(message, () => {});
  const ports = new Ports(send, report, (shared) => writeRuntimeJson(folder.servers, shared));
  const followNetwork = (): void => {
    network = readJson(folder.network);
    SandboxManager.updateConfig(configOf(files));
    if (programs) ports.allow(network.ports);
  };
  let exit: Extract<FromInit, { type: 'exit' }> | undefined;
  child.on('message', (message: FromInit, socket?: Socket) => {
    if (message.type === 'exit') exit = message;
    else void ports.receive(message, socket);
  });
  watchFile(folder.network, () => existsSync(folder.network) && followNetwork());
  followNetwork();
  send({ type: 'start', command, ports: ports.open, reportsServers: !!programs && !!servers });
  if (servers) ports.shareSocket(servers.socket, servers.socketInside);
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGWINCH'] as const)
    process.removeAllListeners(signal).on(signal, () => send({ type: 'signal', signal }));
  const [code, signal] = await once(child, 'close');
  await git.close();
  return exit ?? { type: 'exit', code: code || 1, signal };
}

const { code, signal } = await run().catch(({ message }: Error) => {
  console.error(`The sandbox could not start: ${message}`);
  return { code: 1, signal: null };
});
await SandboxManager.reset();
if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
process.exit(code ?? 1);
