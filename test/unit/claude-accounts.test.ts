// What cannot be tried on loopback: the vendors' own addresses, and an administrator's settings.
import { expect, test } from 'vitest';
import { checkRequestOf } from '../../electron/features/accounts/credential-check.ts';
import { accounts } from '../../electron/providers/claude/accounts.ts';
import { launchEnvironment } from '../../electron/providers/claude/environment.ts';
import { classifyFailure } from '../../electron/providers/claude/records.ts';
import { resetTime } from '../../electron/providers/kit/failures.ts';

test("a key goes to its vendor and not to the shell's gateway, and keeps a model that is not the gateway's", () => {
  const withKey = (env) => ({ ...env, ...accounts.variables({ kind: 'key' }, 'k', env) });
  expect(withKey({ ANTHROPIC_BASE_URL: 'gateway', ANTHROPIC_MODEL: 'theirs' })).toEqual({
    ANTHROPIC_API_KEY: 'k',
    CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: '1',
  });
  expect(withKey({ ANTHROPIC_MODEL: 'sonnet' }).ANTHROPIC_MODEL).toBe('sonnet');
  expect([checkRequestOf('messages', {}, 'k'), checkRequestOf('responses', {}, 'k')]).toMatchObject([
    { url: 'https://api.anthropic.com/v1/models', headers: { 'x-api-key': 'k' } },
    { url: 'https://api.openai.com/v1/models', headers: { authorization: 'Bearer k' } },
  ]);
});

test("a key does not get round an administrator's choice of service", () => {
  const spec = { env: accounts.variables({ kind: 'key' }, 'k') };
  const files = [
    { scope: 'managed', path: 'managed-settings.json', settings: { env: { CLAUDE_CODE_USE_BEDROCK: '1' } } },
  ];
  expect(() => launchEnvironment({}, spec, { files, own: {} }, { isTui: false })).toThrow(
    'managed-settings.json sets CLAUDE_CODE_USE_BEDROCK',
  );
});

test('a reset is read with its weekday and its time zone', () => {
  const friday = new Date(2027, 0, 1, 10).getTime();
  expect(resetTime('Weekly limit · resets Mon 12:00am', friday)).toBe(new Date(2027, 0, 4).getTime());
  expect(resetTime('resets Friday at 9am', friday)).toBe(new Date(2027, 0, 8, 9).getTime());
  expect(resetTime('resets 3pm (Asia/Tokyo)', Date.UTC(2027, 0, 1, 7))).toBe(Date.UTC(2027, 0, 2, 6));
  expect(resetTime('resets 3pm (soon)', friday)).toBe(new Date(2027, 0, 1, 15).getTime());
});

test("a gateway's 429 is a limit only when it says that something is used up", () => {
  const kind = (words) => classifyFailure('rate_limit', `API Error: Request rejected (429) · ${words}`, 0).kind;
  expect([kind('Slow down'), kind('Budget has been exceeded')]).toEqual(['capacity', 'quota']);
});
