import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Environment } from '../../platform/spawn';
import { type CliNeeds, MODEL_HOSTS, readIfThere } from '../../sandbox/cli-needs';
import type { UsersProject } from '../../sandbox/users-project';
import { keysIn } from './sandbox';

const geminiHome = (env: Environment): string => env.GEMINI_CLI_HOME || env.HOME || homedir();

const hasKey = (path: string): boolean => /(GEMINI|GOOGLE)_API_KEY/.test(readIfThere(path));

/** Gemini's own, in the order in which it looks for one. */
function envFilesOf(env: Environment): string[] {
  const home = geminiHome(env);
  return [join(home, '.gemini', '.env'), ...[join(home, '.env')].filter(hasKey)];
}

/**
 * Gemini loads only the nearest `.env`, and starts in the user's checkout. One there would cost it the key in its own
 * file, so it is given what that file adds.
 */
export function geminiVariables(env: Environment, project: UsersProject): Environment {
  const projects = project.find(['.gemini/.env', '.env']).map((path) => parseEnv(project.text(path)));
  const own = Object.entries(parseEnv(envFilesOf(env).map(readIfThere).find(Boolean) ?? ''));
  const isAdded = (name: string): boolean => /^(GEMINI|GOOGLE)_/.test(name) && !projects.some((set) => name in set);
  return {
    ...Object.fromEntries(own.flatMap(([name, value = '']) => (isAdded(name) ? [[name, value]] : []))),
    // With a terminal it breaks a command's lines at 80 columns, and a refused path is not found in them.
    GEMINI_PTY_INFO: 'child_process',
  };
}

export function geminiNeeds(env: Environment): CliNeeds {
  const home = geminiHome(env);
  const own = (names: string): string[] => names.split(' ').map((name) => join(home, '.gemini', name));
  const envFiles = envFilesOf(env);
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
