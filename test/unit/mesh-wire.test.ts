import { expect, test } from 'vitest';
import {
  accessToWire,
  hostPresenceSchema,
  peerAgentSchema,
  toWire,
} from '../../electron/features/mesh/presence/payloads.ts';
import { guestAgent } from '../../electron/features/mesh/presence/peer-agents.ts';
import { remoteName } from '../../electron/features/mesh/repositories.ts';

test('an unknown outcome goes as one that the first release knows, and is read back as unknown', () => {
  const lastTurn = { outcome: 'unknown', at: 1 };
  const sent = toWire({ ...guestAgent('quill@guest', { status: 'idle' }), lastTurn });
  expect([sent.lastTurn.outcome, peerAgentSchema.parse(sent).lastTurn]).toEqual(['failed', lastTurn]);
});

test('the sandbox mode goes as what the first release knows, and is read back as the sandbox', () => {
  const agents = [toWire({ ...guestAgent('quill@guest', { status: 'idle' }), mode: 'sandbox' })];
  const access = { laptop: accessToWire({ may: ['look'], mode: 'sandbox' }) };
  const sent = JSON.parse(JSON.stringify({ instance: 'i', revision: 1, agents, access }));
  const modesIn = (presence) => [presence.agents[0].mode, presence.access.laptop.mode];
  expect(modesIn(sent)).toEqual([undefined, 'ask']);
  expect(modesIn(hostPresenceSchema.parse(sent))).toEqual(['sandbox', 'sandbox']);
});

test.for([
  ['git@github.com:Acme/shop.git', 'github.com/acme/shop'],
  ['https://me:token@github.com/acme/shop/', 'github.com/acme/shop'],
  ['ssh://git@github.com:22/acme/shop.git', 'github.com/acme/shop'],
  ['/srv/git/shop.git', undefined],
  ['file:///srv/git/shop.git', undefined],
  ['', undefined],
])('the remote %j names the repository %s', ([url, name]) => expect(remoteName(url)).toBe(name));
