import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { beforeAll, beforeEach, expect, it } from 'vitest';
import { Callbacks } from '../../electron/keeper/server/callbacks';

const callbacks = new Callbacks();
const token = { 'x-muster-token': 'right' };
let records;
beforeAll(() => callbacks.listen());
beforeEach(() => {
  records = [];
  callbacks.allow('right', (entry) => records.push(entry));
});

function post(path, headers, signal) {
  return new Promise((resolve, reject) => {
    request(callbacks.url + path, { method: 'POST', headers, signal }, async (response) =>
      resolve([response.statusCode, await text(response)]),
    )
      .on('error', reject)
      .end('hello');
  });
}

it.each([
  ['no token', {}],
  ['a wrong token', { 'x-muster-token': 'wrong' }],
  ['a foreign Origin', { ...token, origin: 'https://example.com' }],
  ['a foreign Host', { ...token, host: 'example.com' }],
])('refuses a request with %s', async (_, headers) => {
  expect(await post('/notify', headers)).toEqual([403, '']);
  expect(records).toEqual([]);
});

it('journals a notification and answers it with nothing, until the token is revoked', async () => {
  expect(await post('/notify', token)).toEqual([200, '{}']);
  callbacks.revoke('right');
  expect(await post('/notify', token)).toEqual([403, '']);
  expect(records).toEqual([{ type: 'callback', body: 'hello' }]);
});

it('holds a question until it is answered, once', async () => {
  const reply = post('/ask', token);
  await expect.poll(() => records[0]).toBeDefined();
  expect([callbacks.answer(records[0].callbackId, 'yes'), callbacks.answer(records[0].callbackId, 'no')]).toEqual([
    true,
    false,
  ]);
  expect(await reply).toEqual([200, 'yes']);
});

it('journals that a caller has stopped waiting', async () => {
  const caller = new AbortController();
  post('/ask', token, caller.signal).catch(() => {});
  await expect.poll(() => records[0]).toBeDefined();
  caller.abort();
  await expect.poll(() => records[1]).toEqual({ type: 'callback-closed', callbackId: records[0].callbackId });
});
