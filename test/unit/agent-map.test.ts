import { expect, test, vi } from 'vitest';
import { selectGroups } from '../../renderer/features/roster/groups.ts';
import { agentMapOf, agentsSelector, agentsWhere, withAgent } from '../../renderer/shell/agent-map.ts';

const agent = (id, more?) => ({ id, name: id, workspaceId: 'shop', status: 'idle', ...more });
const changed = (state, id, change) => withAgent(state, id, { ...state.agents.get(id), ...change });

test('a change keeps the order, and leaves the other agents the same objects', () => {
  const before = agentMapOf([agent('a'), agent('b')]);
  const after = changed(before, 'a', { status: 'working' });
  expect([...after.agents.keys()]).toEqual(['a', 'b']);
  expect(after.agents.get('b')).toBe(before.agents.get('b'));
  expect(before.agents.get('a').status).toBe('idle');
});

test('a selector computes again only when a key changes, an agent comes or goes, or it has missed a change', () => {
  const compute = vi.fn((agents) => agents.map(({ status }) => status).join());
  const select = agentsSelector(({ status }) => status, compute);
  let state = agentMapOf([agent('a'), agent('b')]);
  const after = (next) => {
    state = next;
    return [select(state), compute.mock.calls.length];
  };
  expect(after(state)).toEqual(['idle,idle', 1]);
  expect(after(changed(state, 'a', { activity: 'Reading' }))).toEqual(['idle,idle', 1]);
  expect(after(changed(state, 'b', { activity: 'Reading' }))).toEqual(['idle,idle', 1]);
  expect(after(changed(state, 'a', { status: 'working' }))).toEqual(['working,idle', 2]);
  expect(after(withAgent(state, 'c', agent('c')))).toEqual(['working,idle,idle', 3]);
  expect(after(withAgent(state, 'b'))).toEqual(['working,idle', 4]);
  const unseen = changed(state, 'c', { status: 'blocked' });
  expect(after(changed(unseen, 'a', { activity: 'Writing' }))).toEqual(['working,blocked', 5]);
});

test('a filter follows the agents that match, and ignores the others', () => {
  const select = agentsWhere(({ unread }) => unread);
  const first = agentMapOf([agent('a', { unread: true }), agent('b')]);
  const matches = select(first);
  const second = changed(first, 'b', { status: 'working' });
  expect(select(second)).toBe(matches);
  expect(select(changed(second, 'a', { name: 'renamed' }))).toMatchObject([{ name: 'renamed' }]);
});

test("the roster's groups follow families, and a change of status leaves them alone", () => {
  const first = agentMapOf([agent('a'), agent('b'), agent('c', { parent: 'a' }), agent('d@box', { host: 'box' })]);
  const groups = selectGroups(first);
  const rows = (all, host?) =>
    all
      .get(host)
      .get('shop')
      .map(({ agentId, depth }) => `${agentId} ${depth}`);
  expect([rows(groups), rows(groups, 'box')]).toEqual([['a 0', 'c 1', 'b 0'], ['d@box 0']]);
  const second = changed(first, 'c', { status: 'working' });
  expect(selectGroups(second)).toBe(groups);
  expect(rows(selectGroups(changed(second, 'c', { parent: 'b' })))).toEqual(['a 0', 'b 0', 'c 1']);
});
