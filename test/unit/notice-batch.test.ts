import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { NoticeBatch } from '../../electron/features/notifications/notice-batch.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function announced(notices, { isAnyWorking = true, isAnyEnding = false, isNeeded = () => true } = {}) {
  const titles = [];
  const batch = new NoticeBatch({
    isAnyWorking: () => isAnyWorking,
    isAnyEnding: () => isAnyEnding,
    isNeeded,
    show: ({ title }) => titles.push(title),
  });
  for (const [agentId, kind] of Object.entries(notices)) batch.add({ agentId, agentName: agentId, kind, text: '' });
  return titles;
}

test('a notice does not wait when no other can follow', () => {
  expect(announced({ a: 'done' }, { isAnyWorking: false })).toEqual(['a is done']);
});

test('a notice waits only a moment for agents that work on, and longer for one that has just ended', () => {
  const titles = [false, true].map((isAnyEnding) => announced({ a: 'done' }, { isAnyEnding }));
  vi.advanceTimersByTime(100);
  expect(titles).toEqual([['a is done'], []]);
});

test("a peer's notice waits a moment for the next", () => {
  const titles = [];
  const show = ({ title }) => titles.push(title);
  const batch = new NoticeBatch({ isAnyWorking: () => true, isAnyEnding: () => false, isNeeded: () => true, show });
  for (const agentId of ['a@box', 'b@box', 'c@box']) {
    batch.add({ agentId, agentName: agentId, kind: 'done', text: '' }, { isFromPeer: true });
    vi.advanceTimersByTime(40);
  }
  vi.runAllTimers();
  expect(titles).toEqual(['3 agents are done']);
});

test('a burst is one notification, the urgent first', () => {
  const titles = announced({ a: 'done', b: 'done', c: 'request', d: 'failed' });
  vi.runAllTimers();
  expect(titles).toEqual(['1 agent needs you, 1 agent failed, 2 agents are done']);
});

test('what the user has seen meanwhile is left out', () => {
  const titles = announced({ a: 'done', b: 'request', c: 'done' }, { isNeeded: ({ agentId }) => agentId !== 'a' });
  vi.runAllTimers();
  expect(titles).toEqual(['b needs you', 'c is done']);
});
