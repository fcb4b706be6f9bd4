import { tmpdir } from 'node:os';
import { afterEach, expect, it, vi } from 'vitest';
import { ParseScheduler } from '../../electron/keeper/server/scheduler';
import { ScrollbackSlots } from '../../electron/keeper/server/scrollback-slots';
import { TerminalProcess } from '../../electron/keeper/server/terminal-process';
import { holdTimers } from '../rig/waiting.ts';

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
    { scheduler: { add() {} }, slots: new ScrollbackSlots(), record: resolve, notify() {} },
  );
  expect(await exited).toMatchObject({ type: 'exit', code: 0 });
  expect(terminal.text(true).split('\n')).toHaveLength(8000);
  terminal.dispose();
});

it('holds the lines of only one of the terminals that fill at once unparked, and loses none', async () => {
  const [scheduler, slots] = [new ParseScheduler(), new ScrollbackSlots()];
  const command = (name) => `seq 2500 | sed 's/.*/\\x1b[32m${name}\\x1b[m &/'`;
  const ends = [];
  const terminals = [...'abcd'].map((name) => {
    const { promise, resolve } = Promise.withResolvers();
    ends.push(promise);
    return new TerminalProcess(
      { file: '/bin/sh', args: ['-c', command(name)], cwd: tmpdir(), env: { PATH: '/usr/bin:/bin', TERM: 'xterm' } },
      { cols: 40, rows: 10, osc: [] },
      { scheduler, slots, record: resolve, notify() {} },
    );
  });
  const parkQuietOnes = holdTimers(2000);
  await Promise.all(ends);
  const longOnes = () => terminals.filter(({ emulator }) => emulator.terminal.buffer.normal.length > 400).length;
  await expect.poll(longOnes).toBe(1);
  parkQuietOnes();
  await expect.poll(() => [longOnes(), terminals.some((terminal) => slots.has(terminal))]).toEqual([0, false]);
  for (const [at, terminal] of terminals.entries()) {
    expect(terminal.text(true)).toBe(Array.from({ length: 2500 }, (_, line) => `${'abcd'[at]} ${line + 1}`).join('\n'));
    terminal.dispose();
  }
});
