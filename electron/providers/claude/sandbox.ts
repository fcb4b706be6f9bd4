import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { quote } from 'shell-quote';
import { realPathOf } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import type { CliNeeds } from '../../sandbox/cli-needs';
import type { Sandbox } from '../../sandbox/sandbox';
import { inAgentsFolder } from './confined';
import { SECOND_SETTINGS, secondSettingsVariables } from './own-settings';
import { INSTRUCTIONS } from './project-documents';
import { configDirOf, globalConfigOf } from './session';

const SETTINGS =
  `settings.json settings.local.json CLAUDE.md keybindings.json agents commands hooks local output-styles plugins
  rules scripts skills`.split(/\s+/);

/** The login and the hosts of a cloud that serves the model. */
function cloudOf(env: Environment, home: string): { logins: string[]; hosts: string[] } {
  if (env.CLAUDE_CODE_USE_BEDROCK) {
    const region = env.AWS_REGION ?? 'us-east-1';
    const services = ['bedrock', 'bedrock-runtime', 'sts', 'oidc', 'portal.sso'];
    return { logins: [join(home, '.aws')], hosts: services.map((service) => `${service}.${region}.amazonaws.com`) };
  }
  if (!env.CLAUDE_CODE_USE_VERTEX) return { logins: [], hosts: [] };
  return {
    logins: [env.GOOGLE_APPLICATION_CREDENTIALS ?? join(home, '.config', 'gcloud')],
    hosts: ['oauth2', 'aiplatform', `${env.CLOUD_ML_REGION}-aiplatform`].map((name) => `${name}.googleapis.com`),
  };
}

export function sandboxNeeds(env: Environment): CliNeeds {
  const home = env.HOME ?? homedir();
  const folder = configDirOf(env);
  const inFolder = (...names: string[]): string[] => names.map((name) => join(folder, name));
  const global = globalConfigOf(env);
  const cloud = cloudOf(env, home);
  return {
    state: [folder],
    ownFolders: inFolder('sessions', 'session-env', 'shell-snapshots', 'ide'),
    logs: /(^|[-_.])logs?($|[-_.])/,
    settings: [global, ...inFolder(...SETTINGS)],
    logins: [
      global,
      `${global}.backup`,
      ...inFolder('.credentials.json', 'settings.json', SECOND_SETTINGS, 'backups'),
      ...cloud.logins,
    ],
    projectSettings: ['.claude', '.mcp.json'],
    projectInstructions: INSTRUCTIONS,
    modelSettings: inFolder('settings.json'),
    endpointVariables: /^ANTHROPIC_(\w+_)?BASE_URL$/,
    hosts: ['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com', 'claude.ai', ...cloud.hosts],
    quietHosts: [
      'statsig.anthropic.com',
      'downloads.claude.ai',
      'raw.githubusercontent.com',
      'sentry.io',
      'datadoghq.com',
    ],
  };
}

/** Claude ends each of the agent's commands by noting the shell's folder. */
const COMMAND_SIGN = 'pwd -P >|';

/** Claude runs each command, hook and MCP server through the prefix. As root it asks nothing only when told of a sandbox. */
export function sandboxVariables(sandbox: Sandbox, env: Environment): Environment {
  const prefix = sandbox.scripts.commandPrefix(COMMAND_SIGN);
  if (!sandbox.project) return { CLAUDE_CODE_SHELL_PREFIX: prefix, IS_SANDBOX: '1' };
  // A login shell runs the user's profile in the agent's folder. One does so to save a snapshot for all later commands.
  const shell = `#!/bin/sh
[ "$2" != -l ] || exec ${quote([sandbox.scripts.shellThatWrites(join(configDirOf(env), 'shell-snapshots'))])} "$@"
exec ${quote([sandbox.scripts.usersShell])} "$@"
`;
  return {
    CLAUDE_CODE_SHELL_PREFIX: inAgentsFolder(sandbox, sandbox.project, prefix),
    CLAUDE_CODE_SHELL: sandbox.scripts.write(`claude/${basename(sandbox.scripts.usersShell)}`, shell),
    IS_SANDBOX: '1',
    ...secondSettingsVariables(env),
    ...sandbox.cliVariables(env),
  };
}

/** Claude's snapshot of the shell has Claude's own PATH. This line gives a command the agent's. */
export function restorePath({ commandLimits: { restored } }: Sandbox): string[] {
  return restored.flatMap(({ name, forCli, forCommands }) => {
    const [own, agents] = [quote([forCli]), quote([forCommands])];
    return name === 'PATH' ? `case $PATH in *${own}*) PATH=\${PATH%%${own}*}${agents}\${PATH#*${own}} ;; esac` : [];
  });
}

/**
 * The entries of Claude's folder, but for `skills` and `plugins`. Those are mounted read-only, and a rule against editing them
 * would also deny a `cp` out of them. A rule can have no exception.
 */
const BUT_SKILLS_AND_PLUGINS = ['[a-oq-rt-z0-9._]*', 's[a-jl-z]*', 'p[a-km-z]*', 'pla*', 'plugins/data'];

/** Claude's file tools run in its own process, so rules keep them from what only the CLI may read or write. */
export function sandboxSettings({ commandLimits: { hidden, readOnly }, project }: Sandbox, env: Environment): object {
  const own = realPathOf(configDirOf(env));
  const hasMounts = (path: string): boolean => !!project && path === own;
  // A rule is a pattern, in which a bracket would not match itself.
  const rules = (tool: string, paths: string[]): string[] =>
    paths
      .flatMap((path) => {
        const pattern = path.replace(/[*[\]\\]/g, '?');
        return hasMounts(path) ? BUT_SKILLS_AND_PLUGINS.map((names) => `${pattern}/${names}`) : pattern;
      })
      .flatMap((path) => [`${tool}(/${path})`, `${tool}(/${path}/**)`]);
  return {
    skipDangerousModePermissionPrompt: true,
    permissions: { deny: [...rules('Read', [...hidden, '/proc']), ...rules('Edit', readOnly)] },
  };
}
