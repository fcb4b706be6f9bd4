import { expect, test } from 'vitest';
import { wantsNotice } from '../../electron/features/notifications/preferences.ts';
import { positionKey, unreadResults, waitingCards } from '../../renderer/features/inbox/cards.ts';
import { DEFAULT_PREFERENCES } from '../../shared/contract/settings/preferences.ts';

const asking = (id, at, summary, cwd = '/shop') => ({
  id,
  cwd,
  status: 'blocked',
  requests: [{ id: 'r', kind: 'approval', summary, at }],
});

test('requests are oldest first, and share a card only if they are the same in the same folder', () => {
  const agents = [asking('a', 3, 'ls'), asking('b', 1, 'rm x'), asking('c', 2, 'ls'), asking('d', 4, 'ls', '/other')];
  expect(waitingCards(agents).map(({ requesters }) => requesters.map(({ agent }) => agent.id).join(''))).toEqual([
    'b',
    'ca',
    'd',
  ]);
});

test('a card is in a new place when one above it goes or it gains a request, and not for one below it', () => {
  const [above, card, twin, below] = [
    asking('a', 1, 'x'),
    asking('b', 2, 'y'),
    asking('c', 3, 'y'),
    asking('d', 4, 'z'),
  ];
  const place = (index, ...agents) => positionKey(waitingCards(agents), index);
  const before = place(1, above, card);
  expect(
    [place(0, card), place(1, above, card, twin), place(1, above, card, below)].map((now) => now === before),
  ).toEqual([false, false, true]);
});

test('a snoozed result comes back when its time is over', () => {
  const agents = [{ unread: true, status: 'idle', snoozedUntil: 10 }];
  expect([unreadResults(agents, 9), unreadResults(agents, 10)]).toEqual([[], agents]);
});

test('quiet hours may pass midnight, and each kind of notice has its own switch', () => {
  const quiet = { ...DEFAULT_PREFERENCES, quietFrom: '22:00', quietUntil: '07:30', notifyDone: false };
  const at = (time, kind) => wantsNotice(quiet, kind, new Date(`2026-01-01T${time}`));
  expect(['21:59', '22:00', '03:00', '07:30'].map((time) => at(time, 'request'))).toEqual([true, false, false, true]);
  expect(at('12:00', 'done')).toBe(false);
});
