import { expect, test, vi } from 'vitest';
import { followTranscript } from '../../renderer/shell/follow-transcript.ts';
import { openSessions } from './session-layer.ts';

const bridge = vi.hoisted(() => ({}));
vi.mock('../../renderer/shell/bridge.ts', () => ({ bridge }));

test('no event leaves a page with both a reply and the live text that it replaces', () => {
  const { sessions, addIdle } = openSessions();
  const agent = addIdle('a');
  const page = { said: [], live: [] };
  const drawn = new Set();
  bridge.onEvent = (listener) => {
    bridge.session = sessions.open('window', (event) => {
      listener(event);
      drawn.add([...page.said, ...page.live].join('|'));
    }).send;
  };
  followTranscript('a', {
    onRows: (rows) => page.said.push(...rows.map(({ text }) => text)),
    onLive: (live) => Object.assign(page, { live: live.map(({ text }) => text) }),
  });

  agent.report({ type: 'turn-started' });
  agent.stream.add({ key: 'reply', kind: 'said', text: 'Hel' });
  agent.stream.flush();
  agent.report({ type: 'row', key: 'reply', body: { kind: 'said', text: 'Hello' } });
  expect(page).toEqual({ said: ['Hello'], live: [] });
  expect([...drawn]).toEqual(['Hel', 'Hello']);
});
