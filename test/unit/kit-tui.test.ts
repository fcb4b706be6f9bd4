import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { ClaudeDraftRules } from '../../electron/providers/claude/draft.ts';
import { Drafts } from '../../electron/providers/kit/tui/drafts.ts';
import { interruptTurn } from '../../electron/providers/kit/tui/interrupt.ts';
import { Readiness } from '../../electron/providers/kit/tui/readiness.ts';
import { Terminal } from '../../electron/providers/kit/tui/terminal.ts';
import { WAIT_MS } from '../rig/waiting.ts';
import { scratchFolder } from './scratch.ts';

afterEach(() => void vi.useRealTimers());

/** Each reading gives the next screen, and then the last one again. `log` has what the keeper was asked, in order. */
function fakeTerminal(screens, onWrite = () => {}) {
  const log = [];
  const call = async (method, { data }) => {
    log.push(data ?? method);
    if (method === 'write') return onWrite();
    if (screens.length === 0) throw new Error('The process has ended.');
    return { msSinceKeys: 1e9, ...(screens.length > 1 ? screens.shift() : screens[0]) };
  };
  const runtime = { terminal: {}, link: { call, notify: (method) => log.push(method) } };
  return { terminal: new Terminal(runtime, (screen) => screen), log };
}

test("the user's keys are held from before the reading, and released after a failure", async () => {
  const { terminal, log } = fakeTerminal([{}]);
  const acting = terminal.readAndAct(() => terminal.press('x').then(() => Promise.reject(new Error('failed'))));
  await expect(acting).rejects.toThrow('failed');
  expect(log).toEqual(['holdKeys', 'screen', 'x', 'releaseKeys']);
});

describe('readiness', () => {
  function starting(rules) {
    vi.useFakeTimers();
    const [events, delays] = [[], []];
    const context = { memory: { launch: {} }, emit: (...all) => events.push(...all), atomically: (work) => work() };
    const watch = { readIn: (ms) => delays.push(ms) };
    const readiness = new Readiness(context, watch, { label: 'Tui', signalGraceMs: 1000, ...rules });
    const isReadyAfter = (ms, state) => {
      vi.advanceTimersByTime(ms);
      readiness.check({ presence: 'idle', ...state });
      return context.memory.launch.isReady === true;
    };
    return { isReadyAfter, events, delays };
  }

  test('a dialog overrides a signal, and the user is notified of it', () => {
    const { isReadyAfter, events } = starting();
    expect(isReadyAfter(0, { hasDialog: true, isSignalledReady: true })).toBe(false);
    expect(isReadyAfter(0, { isSignalledReady: true })).toBe(true);
    expect(events).toEqual([
      { type: 'dialog', text: 'Look at the terminal: Tui asks something before it starts', shouldNotify: true },
      { type: 'dialog' },
      { type: 'presence', presence: 'idle' },
    ]);
  });

  test('with no signal, the composer must have been there for a while', () => {
    const { isReadyAfter, delays } = starting({ pollMs: 700 });
    expect([isReadyAfter(5000, {}), ...[0, 600, 401].map((ms) => isReadyAfter(ms, { hasComposer: true }))]).toEqual([
      false,
      false,
      false,
      true,
    ]);
    expect(delays).toEqual([700, 401]);
  });

  test.for([true, false])('a dialog restarts that time if the composer is drawn first: %s', (drawsComposerFirst) => {
    const { isReadyAfter } = starting({ drawsComposerFirst });
    isReadyAfter(0, { hasComposer: true });
    isReadyAfter(100, { hasDialog: true });
    expect(isReadyAfter(5000, { hasComposer: true })).toBe(!drawsComposerFirst);
  });
});

describe('drafts', () => {
  const rules = { keysSettleMs: 5, holdsDraft: ({ text }) => text !== '', extract: async ({ text }) => text };

  test('a key that has just been typed gets time to be drawn', async () => {
    const { terminal } = fakeTerminal([{ text: '', msSinceKeys: 0 }, { text: 'a' }]);
    expect(await new Drafts(terminal, rules).has()).toBe(true);
  });

  test.for([
    ['a draft', [{ text: 'a' }], 'a'],
    ['no draft', [{ text: '' }], ''],
    ['a draft that cannot be read', [{ text: undefined }], undefined],
    ['a terminal that is gone', [], ''],
  ])('%s is taken with one reading', async ([, screens, taken]) => {
    const { terminal, log } = fakeTerminal(screens);
    expect(await new Drafts(terminal, rules).take()).toBe(taken);
    expect(log).toEqual(['screen']);
  });

  test("Claude's editor is started again only if the user has typed since", async () => {
    vi.useFakeTimers({ toFake: ['performance'] });
    const folder = scratchFolder();
    const pathOf = (name) => join(folder, name);
    const writeFile = (name, text) => writeFileSync(pathOf(name), text) ?? pathOf(name);
    const texts = ['first', 'second'];
    const { terminal } = fakeTerminal([{}], () => writeFile('draft', texts.shift()));
    writeFile('editor', '');
    const claude = new ClaudeDraftRules({ runtime: { pathOf, writeFile } }, { terminal, keyFor: () => '\x07' });
    const extract = (msSinceKeys) => claude.extract({ composer: 'draft', msSinceKeys });
    expect([await extract(1e9), await extract(1e9), await extract(0)]).toEqual(['first', 'first', 'second']);
  });
});

describe('an interrupt', () => {
  function interrupting({ stopsAfter = Number.POSITIVE_INFINITY, ...more }) {
    let presses = 0;
    const { terminal } = fakeTerminal([{}], () => presses++);
    const limits = { maxPresses: 3, gapMs: 0, lastWaitMs: 0 };
    const checks = { hasStopped: () => presses >= stopsAfter, wasKeyConsumed: async () => true, obstacle: () => {} };
    const retry = { ...limits, ...checks, ...more };
    const done = interruptTurn('a', terminal, { inputFor: async () => 'esc', retry });
    return done.then(
      () => [presses],
      ({ message }) => [presses, message],
    );
  }

  test('presses until the turn stops, and says why if it does not', async () => {
    expect(await interrupting({ stopsAfter: 2 })).toEqual([2]);
    expect(await interrupting({})).toEqual([3, 'a could not be interrupted: it ignores the key. You can stop it.']);
    expect(await interrupting({ obstacle: () => 'it is stuck' })).toEqual([1, expect.stringContaining('it is stuck')]);
  });

  test('gives the last press more time', async () => {
    let checks = 0;
    const retry = { maxPresses: 1, lastWaitMs: WAIT_MS, hasStopped: () => ++checks > 4 };
    expect(await interrupting(retry)).toEqual([1]);
  });

  test.for([
    ['esc', ['holdKeys', 'screen', 'esc', 'releaseKeys']],
    [undefined, ['holdKeys', 'screen', 'releaseKeys']],
  ])('with no way to see the turn stop, presses at most once: %s', async ([input, asked]) => {
    const { terminal, log } = fakeTerminal([{}]);
    await interruptTurn('a', terminal, { inputFor: async () => input });
    expect(log).toEqual(asked);
  });
});
