import { expect } from 'vitest';
import { eventually, WAIT_MS } from './waiting.ts';

const PRESS_GAP_MS = 1000;

/** A transcript as one short line per row. */
export const outline = (rows) =>
  rows.map((row) => {
    if (row.kind === 'tool') return `${row.tool} ${row.title}: ${row.state}`;
    return row.kind === 'turn' ? `turn ${row.outcome}` : `${row.kind} ${row.text}`;
  });

/** Short forms of the commands that tests call most. */
export function shorthand(call, rig) {
  const core = {
    call,
    get: (agent) => call('agent.get', { agent }),
    rows: async (agent) => (await call('transcript.page', { agent, limit: 1000 })).rows,
    lines: async (agent) => outline(await core.rows(agent)),
    approvals: async (agent) => (await core.rows(agent)).flatMap(({ approval }) => approval ?? []),
    screen: async (agent) => (await call('terminal.screen', { agent, scrollback: true })).text,
    /** The text that is still arriving. */
    live: async (agent) => (await call('transcript.page', { agent, limit: 0 })).live.map(({ text }) => text).join('|'),
    answer: (agent, decision, more = {}) => call('agent.answer', { agent, decision, ...more }),
    keys: (agent, text) => call('terminal.keys', { agent, text }),
    send: (agent, text, more = {}) => call('agent.send', { agent, text, ...more }),
    wait: (agent, ...until) => call('agent.wait', { agent, until, timeoutSeconds: WAIT_MS / 1000 }),
    shows: (agent, text) => expect.poll(() => core.screen(agent)).toMatch(text),

    /** A TUI drops keys while its dialog opens. A slow one gets the key several times, so that must do no harm. */
    async pressUntil(agent, key, isDone) {
      let pressedAt = Number.NEGATIVE_INFINITY;
      await eventually(async () => {
        if (performance.now() - pressedAt > PRESS_GAP_MS) {
          await core.keys(agent, key);
          pressedAt = performance.now();
        }
        expect(await isDone(), `after pressing ${JSON.stringify(key)}`).toBe(true);
      });
    },
    press: (agent, key, status) => core.pressUntil(agent, key, async () => (await core.get(agent)).status === status),

    /** Presses a key once, when the dialog that shows this text has been seen to take an arrow key. */
    async choose(agent, text, key) {
      await core.shows(agent, text);
      await core.pressUntil(agent, '\x1b[B', async () => /[›❯] [2-9]\./.test(await core.screen(agent)));
      await core.keys(agent, key);
    },

    /** Empties Muster's composer, and returns the text that it had. */
    async takeDraft(agent) {
      const { draft } = await call('composer.read', { agent });
      await call('composer.save', { agent, draft: { text: '', attachments: [] } });
      return draft.text;
    },

    async start(name, provider, more = {}) {
      const cwd = more.cwd ?? rig.shop;
      await call('workspace.add', { path: cwd, trust: true });
      return call('agent.start', { name, provider, cwd, ...more });
    },

    /** Sends a message and resolves when its turn has ended. */
    async turn(agent, text) {
      await core.send(agent, text);
      return core.wait(agent, 'idle');
    },
  };
  return core;
}
