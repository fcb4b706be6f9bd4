import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../platform/spawn';
import { type CliNeeds, MODEL_HOSTS } from '../../sandbox/cli-needs';
import type { Sandbox } from '../../sandbox/sandbox';
import { fileGuard } from '../kit/file-guard';

const SETTINGS =
  `settings.json models.json mcp.json trust.json AGENTS.md SYSTEM.md APPEND_SYSTEM.md bin extensions git npm
  prompts skills`.split(/\s+/);

export const agentFolder = (env: Environment): string =>
  env.PI_CODING_AGENT_DIR || join(env.HOME ?? homedir(), '.pi', 'agent');

export function sandboxNeeds(env: Environment): CliNeeds {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(agentFolder(env), name));
  return {
    state: [agentFolder(env)],
    ownFolders: [],
    settings: inFolder(...SETTINGS),
    logins: inFolder('auth.json', 'mcp-auth.json', 'models.json', 'mcp.json'),
    projectSettings: ['.pi'],
    projectInstructions: ['AGENTS.override.md', 'AGENTS.md', 'CLAUDE.md'],
    modelSettings: inFolder('models.json', 'settings.json'),
    endpointVariables: /^AZURE_OPENAI_BASE_URL$/,
    hosts: MODEL_HOSTS,
    quietHosts: ['pi.dev'],
  };
}

/** Holds pi's tools to the limits of the sandbox's commands. Where a file can be shown in place of another, a setting names the shell. */
export const sandboxExtension = (sandbox: Sandbox): string => `${fileGuard(sandbox.commandLimits)}
const USES = { read: 'read', grep: 'search', write: 'write', edit: 'write' };
const quoted = (text) => "'" + text.replaceAll("'", "'\\\\''") + "'";

export default function (pi) {
  pi.on('tool_call', ({ toolName, input }, { cwd }) => {
    if (toolName === 'bash' && ${!sandbox.project}) input.command = 'exec ' + [${JSON.stringify(sandbox.scripts.shell('bash'))}, '-c', input.command].map(quoted).join(' ');
    const reason = USES[toolName] && refusalOf(USES[toolName], input.path, cwd);
    return reason ? { block: true, reason } : undefined;
  });
}
`;
