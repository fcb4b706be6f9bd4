// The label of the login that Claude uses, and whether the user has declined a key.

import { z } from 'zod';
import { capitalised } from '../../../shared/util/text';
import type { Environment } from '../../platform/spawn';
import { optionalText } from '../kit/schemas';
import { globalConfigOf } from './session';
import { readJson } from './user-settings';

const keys = z.array(z.string()).catch([]);
const configSchema = z.object({ customApiKeyResponses: z.object({ approved: keys, rejected: keys }) });

/** Claude's TUI asks once whether to use a key from its environment, and only the TUI respects the answer. */
export function hasDeclinedKey(env: Environment): boolean {
  const key = env.ANTHROPIC_API_KEY;
  if (!key) return false;
  const path = globalConfigOf(env);
  const { approved = [], rejected = [] } = configSchema.safeParse(readJson(path)).data?.customApiKeyResponses ?? {};
  const ending = key.trim().slice(-20);
  return rejected.includes(ending) && !approved.includes(ending);
}

const loginSchema = z.object({
  apiProvider: z.string(),
  apiKeySource: optionalText,
  tokenSource: optionalText,
  authMethod: optionalText,
  email: optionalText,
  subscriptionType: optionalText,
});

/** `reported` is the handshake's `account`, or what `claude auth status` prints. `account` names Muster's account, if any. */
export function describeLogin(reported: unknown, account: string | undefined): string | undefined {
  const login = loginSchema.safeParse(reported).data;
  if (!login) return undefined;
  const { apiProvider, apiKeySource, tokenSource, authMethod, email, subscriptionType } = login;
  if (apiProvider !== 'firstParty') return capitalised(apiProvider);
  if (apiKeySource) return `API key from ${account ? `the account ${account}` : apiKeySource}`;
  const plan = subscriptionType && `Claude ${capitalised(subscriptionType.replace(/^Claude /, ''))}`;
  if (email || plan) return [email, plan].filter(Boolean).join(', ');
  if ((tokenSource ?? authMethod ?? 'none') === 'none') return 'Not signed in';
  return account ? `Token from the account ${account}` : 'Token from the environment';
}
