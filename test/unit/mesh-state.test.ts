// What the mesh stores: a record that cannot be read, and a transaction that fails.
import { expect, onTestFinished, test, vi } from 'vitest';
import { PeerAccess } from '../../electron/features/mesh/access.ts';
import { Offers } from '../../electron/features/mesh/messaging/offers.ts';
import { PeerSessions } from '../../electron/features/mesh/presence/peer-sessions.ts';
import { Peers } from '../../electron/features/mesh/presence/peers.ts';
import { PresenceReceiver } from '../../electron/features/mesh/presence/receiver.ts';
import { loadHostKeyPair } from '../../electron/features/mesh/streams/keys.ts';
import { MailStore } from '../../electron/features/mesh/streams/mail-store.ts';
import { openStore } from './agent-layer.ts';

function failAfter(store, change) {
  const transact = () =>
    store.db.transaction(() => {
      change();
      throw new Error('planned');
    });
  expect(transact).toThrow('planned');
}

const keysIn = (store, table) => store.db.all(`SELECT key FROM ${table}`).map(({ key }) => key);

/** The host `a`, with no connection. */
function presenceParts(store) {
  const link = { host: 'a', credentials: { space: 'muster', name: 'a', servers: [] }, inBackground: () => {} };
  const events = [];
  const publish = (event) => store.db.afterCommit(() => events.push(event));
  const sessions = new PeerSessions();
  const peers = new Peers({ store, link, sessions, publish });
  sessions.onOffline = (peer) => peers.onOffline(peer);
  const receiver = new PresenceReceiver({ link, sessions, peers, announcer: { announceSoon() {} } });
  return { events, peers, receiver };
}

test.for(['{"may":["fly"],"mode":"ask"}', 'not JSON'])('a peer whose stored access is %s has none', (value) => {
  const store = openStore();
  new PeerAccess(store, () => {}).set('*', { may: ['send'], mode: 'full' });
  store.db.run('INSERT INTO mesh_access VALUES (?, ?)', 'b', value);
  const access = new PeerAccess(store, () => {});
  expect([access.of('b').may, access.of('c').may, access.isVisibleToAll()]).toEqual([[], ['look', 'send'], false]);
  expect(store.records.problems).toEqual([expect.stringContaining('the access of the peer b')]);

  access.set('b', { may: ['send'] });
  expect(access.of('b')).toEqual({ may: ['look', 'send'], mode: 'plan', workspaces: [] });
});

test('if the stored access of * cannot be read, a peer with no entry has none until that is removed', () => {
  const store = openStore();
  store.db.run('INSERT INTO mesh_access VALUES (?, ?)', '*', '[]');
  const access = new PeerAccess(store, () => {});
  expect(access.of('b').may).toEqual([]);
  access.set('*', null);
  expect([access.of('b').may, keysIn(store, 'mesh_access')]).toEqual([['look'], []]);
});

test('a change of access takes effect, and is announced, only if it is committed', () => {
  const store = openStore();
  const onChange = vi.fn();
  const access = new PeerAccess(store, onChange);
  access.set('b', { may: [] });
  failAfter(store, () => access.set('b', null));
  expect([access.of('b').may, onChange.mock.calls.length]).toEqual([[], 1]);
});

test('presence is written late, and a heartbeat writes nothing', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const store = openStore();
  const { receiver } = presenceParts(store);
  const writes = () => store.db.get('SELECT total_changes() AS count').count;
  const before = writes();
  const heartbeat = { instance: 'one', revision: 0, heartbeatMs: 600_000 };
  receiver.onPresence('b', { ...heartbeat, isWhole: true, agents: [] });
  expect(writes()).toBe(before);
  vi.advanceTimersByTime(10_000);
  expect(keysIn(store, 'mesh_peers')).toEqual(['b']);
  receiver.onPresence('b', heartbeat);
  vi.advanceTimersByTime(60_000);
  expect(writes()).toBe(before + 1);
});

test('a peer is added and forgotten with the transaction, together with what the user has drafted for it', () => {
  const store = openStore();
  const { events, peers } = presenceParts(store);
  const draft = { text: 'Half a sentence', attachments: [] };
  failAfter(store, () => peers.addInvitedGuest('user@guest', 'scribe'));
  expect([peers.list(), events]).toEqual([[], []]);

  peers.addInvitedGuest('user@guest', 'scribe');
  peers.annotate('user@guest', { draft });
  failAfter(store, () => peers.forget('user@guest'));
  for (const parts of [{ peers }, presenceParts(store)]) {
    expect(parts.peers.agents()).toMatchObject([{ name: 'user@guest', role: 'scribe', status: 'unknown' }]);
    expect(parts.peers.annotationOf('user@guest')).toEqual({ draft });
  }

  peers.forget('user@guest');
  expect([peers.list(), keysIn(store, 'mesh_peers'), keysIn(store, 'mesh_notes')]).toEqual([[], [], []]);
});

test('an offer and the claim for it stay if the transaction that closes them fails', async () => {
  const store = openStore();
  const offers = new Offers(store);
  const offer = { owner: 'b', offer: 'one', role: 'builder', from: 'user@b', text: 'Build it', hops: 0, at: 1 };
  const agent = {};
  offers.add(offer);
  failAfter(store, () => offers.addClaim(offer, agent));
  expect(offers.claimantOf(offer)).toBeUndefined();

  const decided = offers.addClaim(offer, agent);
  failAfter(store, () => offers.close(offer));
  expect([offers.all(), new Offers(store).all()]).toEqual([[offer], [offer]]);
  expect(offers.claimBy(agent)).toBe(decided);

  offers.close(offer);
  await decided;
  expect([offers.all(), offers.claimBy(agent)]).toEqual([[], undefined]);
});

test('a sent message that cannot be read hides no other, and its key still counts as used', () => {
  const store = openStore();
  const mail = new MailStore(store.db, store.records);
  const sent = { id: 'good', to: { peer: 'b', agentId: 'w', name: 'w@b' }, pendingReplies: [], isOpen: true };
  mail.saveSent(sent);
  store.db.run('INSERT INTO mesh_sent VALUES (?, ?, 0, 1, ?)', 'bad', 'once', 'not JSON');
  expect([mail.sentTo('b'), mail.openSent(), mail.sentIdOf('once')]).toEqual([[sent], [sent], 'bad']);
});

test('a host keeps its encryption key, and replaces one that it cannot use', () => {
  const store = openStore();
  const publicKey = () => loadHostKeyPair(store).getPublicKey('base64');
  const first = publicKey();
  expect(publicKey()).toBe(first);
  store.db.run(`UPDATE team_state SET value = '"AAAA"' WHERE key = 'mesh key'`);
  const second = publicKey();
  expect([second === first, publicKey(), store.records.problems.length]).toEqual([false, second, 1]);
});
