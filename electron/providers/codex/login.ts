// The label of the login that Codex uses.

import { z } from 'zod';
import type { Account } from '../../../shared/contract/accounts/schemas';
import { capitalised } from '../../../shared/util/text';
import { optionalText } from '../kit/schemas';

export const loginSchema = z.object({
  account: z.object({ type: z.string(), email: optionalText, planType: optionalText }).nullish(),
  requiresOpenaiAuth: z.boolean(),
});

/** Undefined for a separate login, which only Codex can name. */
export function describeAccount(account: Account | undefined): string | undefined {
  if (account?.kind === 'key') return `API key from the account ${account.name}`;
  return account?.kind === 'endpoint' ? `Endpoint of the account ${account.name}` : undefined;
}

/** Takes the reply to `account/read`. */
export function describeLogin(reply: unknown, modelProvider = 'openai'): string | undefined {
  const login = loginSchema.safeParse(reply).data;
  if (!login) return undefined;
  const { account, requiresOpenaiAuth } = login;
  if (!requiresOpenaiAuth || (modelProvider !== 'openai' && !account)) return `Model provider ${modelProvider}`;
  if (!account) return 'Not signed in';
  if (account.type !== 'chatgpt') return account.type === 'apiKey' ? 'API key saved in Codex' : account.type;
  const plan = capitalised(account.planType ?? '');
  return [account.email, `ChatGPT ${plan}`.trim()].filter(Boolean).join(', ');
}
