import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { initialState, reduce, statusOf } from '../../electron/agents/status';

const request = (id) => ({
  type: 'request',
  request: { id, kind: 'approval', title: 'Wants to run a command', summary: 'ls' },
});
const ended = (outcome) => ({ type: 'turn-ended', key: 'k', outcome });
const edit = (state) => ({
  type: 'row',
  key: 'e',
  body: { kind: 'tool', tool: 'edit', title: 'a.ts', state, added: 3, removed: 1 },
});
const run = (...signals) => signals.reduce((state, signal, index) => reduce(state, signal, index + 1), initialState(0));

const idle = { type: 'presence', presence: 'idle' };
const started = { type: 'turn-started' };
const anySignal = fc.constantFrom(
  idle,
  started,
  { type: 'presence', presence: 'unknown' },
  ...['completed', 'interrupted', 'failed'].map(ended),
  ...['a', 'b'].flatMap((id) => [request(id), { type: 'request-gone', id }]),
  { type: 'dialog', text: 'Sign in' },
  { type: 'dialog' },
  { type: 'heard' },
  { type: 'read' },
  edit('active'),
  edit('ok'),
  { type: 'launching' },
  { type: 'lost' },
  { type: 'stopped', canResume: true },
  { type: 'stopped', canResume: false, failure: { kind: 'crash', message: 'killed' } },
);
const histories = (check) =>
  fc.assert(fc.property(fc.array(anySignal, { maxLength: 40 }), check), { seed: 7, numRuns: 500 });

describe('the status reducer', () => {
  it('follows a turn through an approval, and keeps its clock', () => {
    const blocked = run(idle, started, edit('active'), request('a'));
    expect([statusOf(blocked), blocked.since]).toEqual(['blocked', 4]);
    const working = reduce(blocked, { type: 'request-gone', id: 'a' }, 9);
    expect([statusOf(working), working.since, working.activity]).toEqual(['working', 2, 'Editing a.ts']);
  });

  it('counts only edits that were made', () => {
    expect(run(idle, started, edit('active'), edit('ok'), ended('completed')).lastTurn).toMatchObject({
      added: 3,
      removed: 1,
    });
    expect(run(idle, started, edit('active'), edit('error'), ended('completed')).lastTurn.added).toBeUndefined();
  });

  it('leaves a result unread, but not an interruption', () => {
    expect(['completed', 'failed', 'interrupted'].map((outcome) => run(idle, started, ended(outcome)).unread)).toEqual([
      true,
      true,
      false,
    ]);
  });

  it('takes the first of two reports of one end', () => {
    histories((signals) => {
      const once = run(...signals, ended('completed'));
      expect(reduce(once, ended('failed'), 99)).toEqual(once);
    });
  });

  it('has no turn, request or dialog once the process is gone, whatever arrives late', () => {
    histories((signals) => {
      const late = signals.filter(({ type }) => type !== 'launching' && type !== 'stopped');
      const state = run(...signals, { type: 'stopped', canResume: true }, ...late);
      expect([statusOf(state), state.turn, state.requests, state.dialog]).toEqual(['asleep', undefined, [], undefined]);
    });
  });

  it('is never idle without evidence since the launch', () => {
    histories((signals) => {
      const noEvidence = signals.filter((signal) => signal !== idle && signal.type !== 'turn-ended');
      expect(statusOf(run(...signals, { type: 'launching' }, ...noEvidence))).not.toBe('idle');
    });
  });

  it('records an outcome for every turn that closes', () => {
    histories((signals) => {
      let state = initialState(0);
      for (const [at, signal] of signals.entries()) {
        const next = reduce(state, signal, at);
        expect(next.lastTurn !== state.lastTurn).toBe(Boolean(state.turn && !next.turn));
        state = next;
      }
    });
  });
});
