// The variables that choose Claude's login, and those that make it use an account.
import type { Environment } from '../../platform/spawn';
import type { AccountSupport } from '../provider';

/** Each sends requests to another service than Anthropic's. */
const ROUTES = `ANTHROPIC_BASE_URL ANTHROPIC_UNIX_SOCKET CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX
  CLAUDE_CODE_USE_FOUNDRY CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_USE_ANTHROPIC_AWS CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD
  CLAUDE_CODE_USE_GATEWAY CLAUDE_CODE_USE_GATEWAY_AUTH`.split(/\s+/);

const CREDENTIALS = `ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_PROFILE
  ANTHROPIC_FEDERATION_RULE_ID CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_OAUTH_REFRESH_TOKEN
  CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR`.split(/\s+/);

const MODELS = `ANTHROPIC_MODEL ANTHROPIC_SMALL_FAST_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL
  ANTHROPIC_DEFAULT_OPUS_MODEL CLAUDE_CODE_SUBAGENT_MODEL`.split(/\s+/);

/**
 * With this, Claude takes its service, key and proxy from its environment alone, whatever a settings file says, and keeps
 * the key from commands and hooks. It also ignores its stored login, so a separate login cannot have it.
 */
export const MANAGED_BY_HOST = 'CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST';

/** The variables of `env` that would override an account. Model names set with another service belong to that service. */
export function loginVariablesIn(env: Environment): string[] {
  const hasRoute = ROUTES.some((name) => env[name]);
  return [...ROUTES, ...CREDENTIALS, ...(hasRoute ? MODELS : [])].filter((name) => name in env);
}

export const accounts: AccountSupport = {
  api: 'messages',
  signIn: ['auth', 'login'],
  variables: ({ kind, folder, url, model }, key, env = {}) => ({
    ...Object.fromEntries([...ROUTES, ...CREDENTIALS, ...loginVariablesIn(env)].map((name) => [name, undefined])),
    [MANAGED_BY_HOST]: folder ? undefined : '1',
    ...(folder && { CLAUDE_CONFIG_DIR: folder }),
    ...(kind === 'key' && { ANTHROPIC_API_KEY: key }),
    ...(url && {
      // Claude adds /v1 itself.
      ANTHROPIC_BASE_URL: url.replace(/(\/v1)?\/*$/, ''),
      ANTHROPIC_AUTH_TOKEN: key ?? 'none',
      ANTHROPIC_MODEL: model,
      ANTHROPIC_DEFAULT_HAIKU_MODEL: model,
    }),
  }),
};

export interface Command {
  file: string;
  args: string[];
  env: Environment;
}

const KEY_TO_DESCRIPTOR = 'exec 3< <(printf %s "$ANTHROPIC_API_KEY"); unset ANTHROPIC_API_KEY; exec "$@"';

/** The TUI asks before it uses a key from its environment, and remembers a No. It does not ask about one on a descriptor. */
export const withKeyOnDescriptor = ({ file, args, env }: Command): Command => ({
  file: 'bash',
  args: ['--norc', '-p', '-c', KEY_TO_DESCRIPTOR, 'muster', file, ...args],
  env: { ...env, CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR: '3' },
});
