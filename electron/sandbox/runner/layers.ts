// Starts the processes that make a sandbox.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { getDefaultWritePaths, SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import { wrapCommandWithSandboxLinux } from '@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js';
import { quote } from 'shell-quote';
import type { Ready } from './messages';
import { outerLayer } from './mounts';

const SHELL = '/bin/bash';
const MAX_ERROR_CHARS = 2000;

/**
 * The command line that runs `command` in sandbox-runtime's sandbox. Its manager takes a path with `*`, `?` or a bracket
 * for a pattern, and on Linux drops the rule. Its Linux back end takes each path as it is.
 */
function wrapCommand(command: string, config: SandboxRuntimeConfig): Promise<string> {
  if (process.platform !== 'linux') return SandboxManager.wrapWithSandbox(command, SHELL, config);
  const { denyRead, allowRead = [], allowWrite, denyWrite } = config.filesystem;
  return wrapCommandWithSandboxLinux({
    command,
    binShell: SHELL,
    readConfig: { denyOnly: denyRead, allowWithinDeny: allowRead },
    writeConfig: {
      allowOnly: [...getDefaultWritePaths().filter((path) => path.startsWith('/dev/')), ...allowWrite],
      denyWithinAllow: denyWrite,
    },
    needsNetworkRestriction: true,
    httpSocketPath: SandboxManager.getLinuxHttpSocketPath(),
    socksSocketPath: SandboxManager.getLinuxSocksSocketPath(),
    httpProxyPort: SandboxManager.getProxyPort(),
    socksProxyPort: SandboxManager.getSocksProxyPort(),
    proxyAuthToken: SandboxManager.getProxyAuthToken(),
    allowAllUnixSockets: config.network.allowAllUnixSockets,
    javaAgentJarPath: config.javaAgentJarPath,
    ripgrepConfig: config.ripgrep,
    seccompConfig: config.seccomp,
    bwrapPath: config.bwrapPath,
    socatPath: config.socatPath,
  });
}

/** Resolves once `init` runs in the sandbox and has said so. `plan` leaves out the paths that do not exist. */
export async function startLayers(
  init: string[],
  plan: () => SandboxRuntimeConfig,
): Promise<{ child: ChildProcess; ready: Ready }> {
  const config = plan();
  const hidden = config.filesystem.denyRead.filter((path) => existsSync(path));
  // The layers' own errors go to a pipe, so that a second try leaves none in the command's output.
  const wrapped = await wrapCommand(`${quote(init)} 2>&4 4>&-`, config);
  const layers = quote([...(config.bwrapPath ? outerLayer(config.bwrapPath) : []), SHELL, '--norc', '-c', wrapped]);
  // A stop signals every process. The layers ignore it, since the end of one would kill the command at once.
  const child = spawn(SHELL, ['--norc', '-c', `trap '' TERM INT HUP; exec ${layers}`], {
    cwd: '/',
    env: { PATH: process.env.PATH, HOME: process.env.HOME, MUSTER_RUNTIME: process.env.MUSTER_RUNTIME },
    stdio: ['inherit', 'inherit', 'pipe', 'ipc', 2],
  });
  let errors = '';
  child.stderr?.on('data', (data) => {
    errors = `${errors}${data}`.slice(-MAX_ERROR_CHARS);
  });
  const [ready] = await Promise.race([once(child, 'message'), once(child, 'close').then(() => [])]);
  if (ready) return { child, ready };
  // bubblewrap cannot hide a path that has just gone, as Docker's socket may.
  if (hidden.some((path) => !existsSync(path))) return startLayers(init, plan);
  throw new Error(errors.trim() || 'it ended before its command began.');
}
