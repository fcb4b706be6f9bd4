import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../platform/spawn';
import { type CliNeeds, MODEL_HOSTS, readIfThere } from '../../sandbox/cli-needs';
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
