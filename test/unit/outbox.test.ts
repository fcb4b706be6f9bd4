import { setImmediate as settled } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openAgents, openStore } from './agent-layer.ts';

/** An agent's outbox on the real store, with a driver that does nothing until a step tells it to. */
class World {
  added = [];
  dropped = [];
  handed = [];
  returned = [];
  turns = 0;

  constructor(store, id) {
    openAgents({ store }).addIdle(id).dispose();
    Object.assign(this, { store, id });
    this.restart();
  }

  restart() {
    this.close();
    const deliver = (message, markSent) =>
      new Promise((resolve, reject) => {
        this.offer = { message, markSent, resolve, reject };
      });
    const driver = { deliver };
    this.agent = openAgents({ store: this.store }).roster.find(this.id);
    Object.defineProperty(this.agent.lifecycle, 'driver', { value: driver });
    this.outbox = this.agent.outbox;
    this.outbox.process();
  }

  close() {
    this.agent?.dispose();
    this.offer = undefined;
  }

  /** The driver goes on with the message that it was offered. */
  take(ending) {
    const { offer } = this;
    this.offer = undefined;
    if (!offer || ending === 'refuses') return offer?.resolve('Not now');
    try {
      offer.markSent();
    } catch (error) {
      return offer.reject(error);
    }
    const { id, text, isSteer } = offer.message;
    this.handed.push({
      id,
      isIntruder: !isSteer && this.agent.record.state.turn !== undefined,
      isStale: this.outbox.entries[0].edit !== undefined || text !== this.agent.transcript.findMessage(id).text,
    });
    return ending === 'breaks' ? offer.reject(new Error('The pipe broke')) : offer.resolve();
  }

  startTurn() {
    if (!this.agent.record.state.turn) this.turns++;
    this.agent.report({ type: 'turn-started' });
  }

  confirm() {
    const { sent } = this.outbox;
    if (!sent) return;
    this.startTurn();
    this.agent.report({ type: 'delivered', messageId: sent.id });
  }

  /** The provider drops the newest message of this turn. */
  giveBack() {
    const { delivered } = this.outbox.deps.queue.stored;
    const id = this.outbox.sent?.id ?? (this.agent.record.state.turn && delivered.at(-1)?.id);
    if (!id) return;
    this.returned.push(id);
    this.agent.report({ type: 'returned', messageId: id }, { type: 'returned', messageId: id });
  }

  hold(at, isHeld) {
    const id = this.outbox.queue[at]?.id;
    if (id) this.outbox.hold(id, isHeld ? 'Half an edit' : undefined);
  }

  endTurn() {
    this.agent.report({ type: 'turn-ended', key: `turn:${this.turns}`, outcome: 'completed' });
  }

  crash() {
    this.agent.commit(() => {
      this.outbox.setPaused(true);
      this.outbox.markUncertain('It ended');
      this.agent.report(
        { type: 'stopped', canResume: true },
        { type: 'launching' },
        { type: 'presence', presence: 'idle' },
      );
    });
  }

  add(place) {
    this.added.push(this.outbox.add({ id: `m${this.added.length}`, text: 'Do it', from: 'user', place }).id);
  }

  change(verb, at) {
    const id = this.outbox.queue[at]?.id;
    if (id && verb === 'drop') this.dropped.push(id);
    if (id) this.outbox[verb](id, verb === 'edit' ? `${this.outbox.read(id).text}!` : 0);
  }

  pause(isPaused) {
    this.outbox.setPaused(isPaused);
  }
}

const anyStep = fc.constantFrom(
  ...[undefined, undefined, 'first', 'steer'].map((place) => ['add', place]),
  ...['writes', 'writes', 'refuses', 'breaks'].map((ending) => ['take', ending]),
  ...['edit', 'move', 'drop'].flatMap((verb) => [0, 1].map((at) => ['change', verb, at])),
  ...['startTurn', 'confirm', 'confirm', 'endTurn', 'endTurn', 'crash', 'restart', 'giveBack'].map((name) => [name]),
  ...[0, 1].flatMap((at) => [true, false].map((isHeld) => ['hold', at, isHeld])),
  ...[true, false].map((isPaused) => ['pause', isPaused]),
);

test('under any order of signals, faults and restarts no message is lost or sent twice unless it came back, and no turn stays open', async () => {
  const store = openStore();

  const holds = async (steps) => {
    store.eraseAgent('a');
    const world = new World(store, 'a');
    const play = async (some) => {
      for (const [name, ...args] of some) await settled(world[name](...args));
    };
    await play(steps);
    for (const _ of [0, ...world.added])
      await play([['pause', false], ['hold', 0, false], ['take', 'writes'], ['confirm'], ['endTurn']]);
    world.close();

    const { rows } = store.transcripts.page('a', { limit: 1000 });
    const receipts = rows.flatMap(({ receipt }) => receipt ?? []);
    expect(receipts.map(({ id }) => id)).toEqual(world.added);
    for (const { id, state } of receipts)
      expect(world.dropped.includes(id) ? ['dropped'] : ['delivered', 'uncertain']).toContain(state);
    expect([...world.handed.map(({ id }) => id), ...world.dropped].sort()).toEqual(
      [...world.added, ...world.returned].sort(),
    );
    expect(world.handed.filter(({ isIntruder, isStale }) => isIntruder || isStale)).toEqual([]);
    expect(rows.filter(({ kind }) => kind === 'turn')).toHaveLength(world.turns);
  };
  await fc.assert(fc.asyncProperty(fc.array(anyStep, { maxLength: 40, size: 'max' }), holds), {
    seed: 3,
    numRuns: 300,
  });
});
