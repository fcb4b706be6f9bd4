// What Muster believes of Codex's composer once a dialog has covered it.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DraftTracker } from '../../electron/providers/codex/draft-tracker.ts';

const SCREENS = { empty: '› Ask Codex', text: '› Half a thought', dialog: 'Press enter to confirm' };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A step is a screen that Muster looks at, `type` or `enter` from the user, or a pause in milliseconds. */
function believesInDraft(steps, isTurnOpen) {
  const context = { memory: { launch: {} }, isTurnOpen, atomically: (change) => change() };
  const tracker = new DraftTracker(context);
  let keys = { at: -1e9, hasUnsentKeys: false };
  for (const step of steps) {
    vi.advanceTimersByTime(typeof step === 'number' ? step : 20);
    if (step === 'type' || step === 'enter') keys = { at: performance.now(), hasUnsentKeys: step === 'type' };
    if (!SCREENS[step]) continue;
    const lines = [SCREENS[step]];
    // The placeholder is faint.
    const solidLines = step === 'empty' ? ['›'] : lines;
    tracker.observe({ lines, solidLines, msSinceKeys: performance.now() - keys.at, hasUnsentKeys: keys.hasUnsentKeys });
  }
  return context.memory.launch.hasDraft === true;
}

test.for([
  ['typed before any look', ['type', 'dialog'], true],
  ['typed after the last look', ['empty', 'type', 'dialog'], true],
  ['typed, and not drawn yet at the last look', ['empty', 'type', 500, 'empty', 'dialog'], true],
  ['seen, and then Enter answered one of two dialogs', ['text', 'dialog', 'enter', 'text', 'dialog'], true],
  ['seen, and then made a steer', ['type', 'text', 'enter', 'dialog'], true],
  ['typed and made a steer between two looks', ['empty', 'type', 'enter', 'dialog'], true],
  ['only the Enter that began the turn', ['enter', 'empty', 'dialog'], false],
  ['only an Enter before any look', ['enter', 'dialog'], false],
  ['never typed', ['dialog'], false],
  ['deleted a while ago', ['type', 'text', 'type', 3000, 'empty', 'dialog'], false],
  ['only a key that answered one of two dialogs', ['empty', 'dialog', 'type', 'empty', 'dialog'], false],
  ['only a key in the dialog', ['empty', 'dialog', 'type', 'dialog'], false],
])('in a turn, a draft that was %s', ([, steps, isKept]) => {
  expect(believesInDraft(steps, true)).toBe(isKept);
});

test('between turns, a command that Enter has run is no draft', () => {
  expect(believesInDraft(['type', 'text', 'enter', 500, 'text', 'dialog'], false)).toBe(false);
});
