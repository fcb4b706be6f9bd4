import { expect, onTestFinished, test, vi } from 'vitest';

test('while the user types, updates wait for the frame of a key every two seconds, a pause or Enter', async () => {
  let onKeyDown;
  vi.useFakeTimers();
  vi.stubGlobal('addEventListener', (_, listener) => {
    onKeyDown = listener;
  });
  vi.stubGlobal('requestAnimationFrame', (draw) => setTimeout(draw, 16));
  onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
  const { betweenKeys } = await import('../../renderer/ui/between-keys.ts');
  const ran = [];
  const update = (name) => betweenKeys(() => ran.push(name));
  const ranAfter = (ms) => {
    vi.advanceTimersByTime(ms);
    return ran.splice(0);
  };

  vi.advanceTimersByTime(2000);
  update('idle');
  onKeyDown({ key: 'a' });
  expect(ranAfter(50)).toEqual(['idle']);
  for (const name of ['first', 'second']) update(name);
  for (const key of 'typing on and on..') {
    onKeyDown({ key });
    expect(ranAfter(110)).toEqual([]);
  }
  onKeyDown({ key: 'b' });
  expect([ranAfter(15), ranAfter(5)]).toEqual([[], ['first', 'second']]);
  update('paused');
  expect([ranAfter(170), ranAfter(10)]).toEqual([[], ['paused']]);
  onKeyDown({ key: 'c' });
  onKeyDown({ key: 'Enter' });
  update('sent');
  expect(ran).toEqual(['sent']);
});
