import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import { type CliNeeds, MODEL_HOSTS, readIfThere } from '../../sandbox/cli-needs';
import type { UsersProject } from '../../sandbox/users-project';
import { keysIn } from './sandbox';

const geminiHome = (env: Environment): string => env.GEMINI_CLI_HOME || env.HOME || homedir();

export function geminiNeeds(env: Environment): CliNeeds {
  const home = geminiHome(env);
  const own = (names: string): string[] => names.split(' ').map((name) => join(home, '.gemini', name));
  const hasKey = (path: string): boolean => /(GEMINI|GOOGLE)_API_KEY/.test(readIfThere(path));
  const envFiles = [...own('.env'), ...[join(home, '.env')].filter(hasKey)];
  const configs = [...own('settings.json'), ...envFiles];
  return {
    state: [join(home, '.gemini')],
    ownFolders: [],
    settings: [...configs, ...own('GEMINI.md trustedFolders.json extensions commands hooks skills agents policies')],
    logins: [
      ...configs,
      ...own(
        'oauth_creds.json google_accounts.json gemini-credentials.json mcp-oauth-tokens.json a2a-oauth-tokens.json',
      ),
    ],
    projectSettings: ['.gemini'],
    isProjectCovered: true,
    modelSettings: configs,
    keyVariables: keysIn(envFiles),
    endpointVariables: /^GOOGLE_(GEMINI|VERTEX)_BASE_URL$/,
    hosts: MODEL_HOSTS,
    quietHosts: ['play.googleapis.com'],
  };
}

/** Of the user's rules that cover the folder, Gemini takes the longest. */
function isTrusted(folder: string, env: Environment): boolean {
  const path = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(geminiHome(env), '.gemini/trustedFolders.json');
  const [[, level] = []] = Object.entries(parse(readIfThere(path)) ?? {})
    .filter(([rule, each]) => isInside(realPathOf(each === 'TRUST_PARENT' ? dirname(rule) : rule), folder))
    .sort(([a], [b]) => b.length - a.length);
  return level === 'TRUST_FOLDER' || level === 'TRUST_PARENT';
}

export const geminiVariables = (project: UsersProject, env: Environment): Environment => ({
  // It gets the settings of the user's checkout, and so the trust of that. Without trust it has no MCP servers, nor Muster's.
  ...(isTrusted(project.usersPath(project.cwd), env) && { GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
  // With a terminal it breaks a command's lines at 80 columns, and a refused path is not found in them.
  GEMINI_PTY_INFO: 'child_process',
});
