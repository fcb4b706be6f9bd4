import { expect, test } from 'vitest';
import { peerAgentSchema, toWire } from '../../electron/features/mesh/presence/payloads.ts';
import { guestAgent } from '../../electron/features/mesh/presence/peer-agents.ts';
import { remoteName } from '../../electron/features/mesh/repositories.ts';

test('an unknown outcome goes as one that the first release knows, and is read back as unknown', () => {
  const lastTurn = { outcome: 'unknown', at: 1 };
  const sent = toWire({ ...guestAgent('quill@guest', { status: 'idle' }), lastTurn });
  expect([sent.lastTurn.outcome, peerAgentSchema.parse(sent).lastTurn]).toEqual(['failed', lastTurn]);
});

test.for([
  ['git@github.com:Acme/shop.git', 'github.com/acme/shop'],
  ['https://me:token@github.com/acme/shop/', 'github.com/acme/shop'],
  ['ssh://git@github.com:22/acme/shop.git', 'github.com/acme/shop'],
  ['/srv/git/shop.git', undefined],
  ['file:///srv/git/shop.git', undefined],
  ['', undefined],
])('the remote %j names the repository %s', ([url, name]) => expect(remoteName(url)).toBe(name));
