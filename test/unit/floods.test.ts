import { tmpdir } from 'node:os';
import { afterEach, expect, it, vi } from 'vitest';
import { ParseScheduler } from '../../electron/keeper/server/scheduler';
import { TerminalProcess } from '../../electron/keeper/server/terminal-process';

afterEach(() => vi.useRealTimers());

it('slows several floods down while a user types, and no longer', () => {
  vi.useFakeTimers();
  const restAfterKey = ({ floods, agoMs }) => {
    const scheduler = new ParseScheduler();
    let pieces = 0;
    const parseSome = () => {
      pieces++;
      vi.advanceTimersByTime(1);
      return pieces < 20;
    };
    scheduler.typed();
    vi.advanceTimersByTime(agoMs);
    const startedAt = performance.now();
    for (let count = 0; count < floods; count++) scheduler.add({ parseSome });
    vi.runAllTimers();
    return performance.now() - startedAt - pieces;
  };
  expect(restAfterKey({ floods: 2, agoMs: 0 })).toBeGreaterThan(20);
  expect([restAfterKey({ floods: 1, agoMs: 0 }), restAfterKey({ floods: 2, agoMs: 1000 })]).toEqual([0, 0]);
});

it('keeps the last output of a program that ends while its terminal waits for a turn', async () => {
  const { promise: exited, resolve } = Promise.withResolvers();
  const terminal = new TerminalProcess(
    { file: '/bin/sh', args: ['-c', 'seq 8000'], cwd: tmpdir(), env: { PATH: '/usr/bin:/bin', TERM: 'xterm' } },
    { cols: 80, rows: 24, osc: [] },
    { scheduler: { add() {} }, record: resolve, notify() {} },
  );
  expect(await exited).toMatchObject({ type: 'exit', code: 0 });
  expect(terminal.text(true).split('\n')).toHaveLength(8000);
  terminal.dispose();
});
