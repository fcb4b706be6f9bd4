// Tests a key or an endpoint with one small request.
import { readFile } from 'node:fs/promises';
import * as http from 'node:http';
import * as https from 'node:https';
import { rootCertificates } from 'node:tls';
import { z } from 'zod';
import type { Account } from '../../../shared/contract/accounts/schemas';
import type { Probe } from '../../../shared/contract/providers/schemas';
import { excerpt } from '../../../shared/util/text';
import { parseJson } from '../../platform/lines';
import { withoutProxyForLoopback } from '../../platform/login-environment';
import type { Environment } from '../../platform/spawn';
import type { AccountSupport } from '../../providers/provider';

type Api = NonNullable<AccountSupport['api']>;

/** A local server may have to load its model first. */
const TIMEOUT_MS = 60_000;
const MAX_ERROR_CHARS = 10_000;

const messages = [{ role: 'user', content: 'Hi' }];
const APIS: Record<Api, { vendor: string; path: string; body: object }> = {
  messages: { vendor: 'https://api.anthropic.com/v1', path: 'messages', body: { messages, max_tokens: 1 } },
  responses: {
    vendor: 'https://api.openai.com/v1',
    path: 'responses',
    body: { input: [{ type: 'message', role: 'user', content: [{ type: 'input_text', text: 'Hi' }] }], store: false },
  },
  'chat-completions': { vendor: 'https://api.openai.com/v1', path: 'chat/completions', body: { messages } },
};

interface CheckRequest {
  url: string;
  headers: Record<string, string>;
  /** Absent for a GET. */
  body?: string;
}

/** A key lists its vendor's models, which is free. An endpoint gets a prompt, so that its model is tested too. */
export function checkRequestOf(
  api: Api,
  { url, model }: Pick<Account, 'url' | 'model'>,
  key: string | undefined,
): CheckRequest {
  const { vendor, path, body } = APIS[api];
  const isMessages = api === 'messages';
  const headers = {
    ...(isMessages && { 'anthropic-version': '2023-06-01' }),
    ...(key && (isMessages && !url ? { 'x-api-key': key } : { authorization: `Bearer ${key}` })),
  };
  if (!url) return { url: `${vendor}/models`, headers };
  const base = isMessages ? url.replace(/(\/v1)?\/*$/, '/v1') : url.replace(/\/+$/, '');
  return {
    url: `${base}/${path}`,
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify({ ...body, model, stream: true }),
  };
}

/** Goes through the proxy and trusts the certificates that `env` names, as the CLI does. Only an error's body is read. */
async function send({ url, headers, body }: CheckRequest, env: Environment): Promise<{ status: number; text: string }> {
  const { Agent, request } = new URL(url).protocol === 'https:' ? https : http;
  const extraCa = env.NODE_EXTRA_CA_CERTS && (await readFile(env.NODE_EXTRA_CA_CERTS, 'utf8').catch(() => ''));
  const agent = new Agent({
    proxyEnv: withoutProxyForLoopback(env),
    ...(extraCa && { ca: [...rootCertificates, extraCa] }),
  });
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const options = { method: body ? 'POST' : 'GET', headers, agent, signal: AbortSignal.timeout(TIMEOUT_MS) };
      request(url, options, resolve).on('error', reject).end(body);
    });
    const status = response.statusCode ?? 0;
    let text = '';
    for await (const chunk of status < 300 ? [] : response.setEncoding('utf8')) {
      text += chunk;
      if (text.length > MAX_ERROR_CHARS) break;
    }
    return { status, text };
  } finally {
    agent.destroy();
  }
}

const errorSchema = z.object({ error: z.union([z.string(), z.object({ message: z.string() })]) });

export async function checkCredentials(
  api: Api,
  account: Pick<Account, 'url' | 'model'>,
  key: string | undefined,
  env: Environment,
): Promise<Pick<Probe, 'state' | 'advice'>> {
  const request = checkRequestOf(api, account, key);
  try {
    const { status, text } = await send(request, env);
    if (status < 300) return { state: 'ready', advice: undefined };
    const { error = '' } = errorSchema.safeParse(parseJson(text)).data ?? {};
    const message = typeof error === 'string' ? error : error.message;
    // Some servers repeat the key that they refuse.
    const cause = excerpt(key ? message.replaceAll(key, '…') : message);
    return {
      state: status === 401 || status === 403 ? 'signed-out' : 'broken',
      advice: { text: `${request.url} answered ${status}${cause ? `: ${cause}` : '.'}` },
    };
  } catch (error) {
    const { name, message, code } = error as NodeJS.ErrnoException;
    const cause = name === 'AbortError' ? `it did not answer within ${TIMEOUT_MS / 1000} s` : message || code;
    return { state: 'broken', advice: { text: `${request.url} could not be reached: ${cause}.` } };
  }
}
