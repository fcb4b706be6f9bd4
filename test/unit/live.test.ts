import { expect, onTestFinished, test } from 'vitest';
import { LiveStream } from '../../electron/agents/live.ts';
import { openAgents } from './agent-layer.ts';

test('text that a page had before it was published is taken back when its row comes', () => {
  let shown = [];
  const { roster, addIdle } = openAgents();
  const agent = addIdle('a');
  const stream = new LiveStream(agent, agent.store.driverState, (live) => {
    shown = live;
  });
  roster.addHooks({ onCommitted: () => stream.flush() });
  onTestFinished(() => stream.dispose());
  agent.report({ type: 'turn-started' });

  stream.add({ key: 'answer', kind: 'said', text: 'Done' });
  shown = agent.live;
  expect(shown).toMatchObject([{ text: 'Done' }]);
  agent.report({ type: 'row', key: 'answer', body: { kind: 'said', text: 'Done' } });

  expect(shown).toEqual([]);
});
