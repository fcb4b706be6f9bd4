import { expect, onTestFinished, test } from 'vitest';
import { LiveStream } from '../../electron/agents/live.ts';
import { idleLedger } from './idle-agent.ts';

test('text that a page had before it was published is taken back when its row comes', () => {
  let shown = [];
  const { ledger } = idleLedger(() => stream.flush());
  const stream = new LiveStream(ledger, (live) => {
    shown = live;
  });
  onTestFinished(() => stream.dispose());
  ledger.apply({ type: 'turn-started' });

  stream.add({ key: 'answer', kind: 'said', text: 'Done' });
  shown = ledger.record.live;
  expect(shown).toMatchObject([{ text: 'Done' }]);
  ledger.apply({ type: 'row', key: 'answer', body: { kind: 'said', text: 'Done' } });

  expect(shown).toEqual([]);
});
