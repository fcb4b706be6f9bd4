import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Mirrors } from '../../electron/features/mirrors/mirrors.ts';
import { mirrorSchema } from '../../electron/features/mirrors/state.ts';
import { openAgents, openStore } from './agent-layer.ts';
import { scratchFolder } from './scratch.ts';

/** Each line of a session's file is one event. */
const files = { reader: () => (line) => [JSON.parse(line)], find: () => undefined };
const said = (text) => ({ type: 'row', key: text, body: { kind: 'said', text } });
const call = (openCall) => ({ type: 'facts', facts: { openCall } });

/** The test's own process has the session open. */
function openHost(store = openStore()) {
  const world = openAgents({
    store,
    define(agents) {
      const slice = agents.slice('mirror', mirrorSchema);
      const sessionRoots = { filesOf: () => files, ownersIn: () => [{ sessionId: 's', pid: process.pid }] };
      const mirrors = new Mirrors({ agents, slice, sessionRoots, store });
      agents.addHooks({ status: (agent) => (mirrors.isStatusUnknown(agent) ? 'unknown' : undefined) });
      return { slice, mirrors };
    },
  });
  onTestFinished(() => world.mirrors.dispose());
  return world;
}

function followedMirror() {
  const world = openHost();
  const file = { id: 's', path: join(scratchFolder(), 's.jsonl'), isArchived: false };
  const append = (...events) => appendFileSync(file.path, events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  append({ type: 'turn-ended', key: 'first', outcome: 'completed' });
  const mirror = world.launcher.addMirror(
    { provider: 'plain', workspaceId: 'w', cwd: '/w', title: 'outside', sessions: [] },
    (agent) => world.slice.set(agent, { root: '/root', file, offset: 0, sent: [] }),
  );
  world.mirrors.followAll();
  return { ...world, mirror, file, append };
}

test('any number of new lines is one commit, which stores the slice once', () => {
  const { roster, slice, mirrors, mirror, append } = followedMirror();
  const commits = [];
  roster.addHooks({ onCommitted: (_, { rows }) => commits.push(rows.length) });
  const set = vi.spyOn(slice, 'set');
  append(...Array.from({ length: 500 }, (_, index) => said(`line ${index}`)));
  mirrors.followAll();
  mirrors.followAll();
  expect([commits, set.mock.calls.length]).toEqual([[500, 0], 1]);
  expect(slice.readStored(mirror.record.id)).toEqual(slice.get(mirror));
});

test('after a failed commit the same lines are read again', () => {
  const { roster, slice, mirrors, mirror, append } = followedMirror();
  const before = slice.get(mirror);
  let isFailing = true;
  roster.addHooks({
    onChange(_, { key }) {
      if (isFailing && key === 'second') throw new Error('planned');
    },
  });
  append(said('one'), said('second'));
  expect(() => mirrors.followAll()).toThrow('planned');
  expect([slice.get(mirror), mirror.transcript.findRow('one')]).toEqual([before, undefined]);
  isFailing = false;
  mirrors.followAll();
  expect(['one', 'second'].map((key) => mirror.transcript.findRow(key)?.text)).toEqual(['one', 'second']);
});

test('a mirror is unknown to the next host until that has followed it', () => {
  const first = followedMirror();
  expect(first.mirror.status).toBe('idle');
  first.close();
  const { roster, mirrors } = openHost(first.store);
  const mirror = roster.find('outside');
  expect(mirror.status).toBe('unknown');
  mirrors.followAll();
  expect(mirror.status).toBe('idle');
});

test('a tool call that stays open makes the status unknown, and a quick one does not', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const { mirrors, mirror, append } = followedMirror();
  const statusAfter = (...events) => {
    append(...events);
    mirrors.followAll();
    vi.advanceTimersByTime(1000);
    return mirror.status;
  };
  expect(statusAfter({ type: 'turn-started' }, call('tool'), call('none'))).toBe('working');
  expect(statusAfter(call('tool'))).toBe('unknown');
  expect(statusAfter(call('none'))).toBe('working');
  expect(statusAfter({ type: 'facts', facts: { neverAsks: true } })).toBe('working');
  expect(statusAfter(call('tool'))).toBe('working');
});

test('a file that is truncated or gone is stored as stale', () => {
  const { slice, mirrors, mirror, file } = followedMirror();
  const staleAfter = (change) => {
    change();
    mirrors.followAll();
    return [mirror.status, slice.readStored(mirror.record.id).stale];
  };
  expect(staleAfter(() => writeFileSync(file.path, ''))).toEqual(['unknown', "the session's file was truncated"]);
  expect(staleAfter(() => rmSync(file.path))).toEqual(['unknown', "the session's file is gone"]);
});
