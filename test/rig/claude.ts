// A user's own set-up of Claude Code.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

export const SUBSCRIPTION_TOKEN = 'made-up-subscription-token';

export const writeJson = (rig, path, value) => rig.write(path, JSON.stringify(value));

export const commandHook = (command, more = {}) => [{ hooks: [{ type: 'command', command, ...more }] }];

/** Signs in to a plan, and declines the key that the shell has. */
export function subscribe(rig) {
  const claudeAiOauth = {
    accessToken: SUBSCRIPTION_TOKEN,
    expiresAt: 4e12,
    scopes: ['user:inference'],
    subscriptionType: 'max',
  };
  writeJson(rig, '.claude/.credentials.json', { claudeAiOauth });
  writeJson(rig, '.claude.json', {
    hasCompletedOnboarding: true,
    oauthAccount: { emailAddress: 'ada@example.invalid' },
    customApiKeyResponses: { approved: [], rejected: [rig.env.ANTHROPIC_API_KEY.slice(-20)] },
  });
}

/** A server on loopback, such as a gateway or a proxy, that records each request and refuses it. */
export async function startRefuser(status = 502) {
  const requests = [];
  const server = createServer(({ url, headers }, response) => {
    requests.push({ url, headers });
    response.writeHead(status, { 'content-type': 'application/json' }).end('{"error":{"message":"Not for you"}}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
