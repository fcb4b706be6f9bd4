import { getDefaultWritePaths, SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import { wrapCommandWithSandboxLinux } from '@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js';

const SHELL = '/bin/bash';

/**
 * The command line that runs `command` in sandbox-runtime's sandbox. Its manager takes a path with `*`, `?` or a bracket
 * for a pattern, and on Linux drops the rule. Its Linux back end takes each path as it is.
 */
export function wrapCommand(command: string, config: SandboxRuntimeConfig): Promise<string> {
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
