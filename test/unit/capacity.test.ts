import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jobCapacity, launchCapacity } from '../../electron/platform/capacity.ts';
import { CapacityQueue } from '../../electron/platform/capacity-queue.ts';

const GB = 2 ** 30;

test('capacity goes by the cores and the memory, and is never none', () => {
  const machines = [
    [1, 0.5],
    [2, 8],
    [16, 64],
    [64, 6],
  ];
  expect(machines.map(([cores, gb]) => jobCapacity(cores, gb * GB))).toEqual([1, 2, 8, 4]);
  expect(machines.map(([cores, gb]) => launchCapacity(cores, gb * GB))).toEqual([1, 2, 16, 6]);
});

test('whatever comes and goes, a queue keeps to its capacity and its order, wastes no place, and reports each move', () => {
  const step = fc.record({ key: fc.nat(9), isUrgent: fc.boolean() });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 3 }), fc.array(step, { maxLength: 60 }), (capacity, steps) => {
      const [active, urgent, reported] = [new Set(), new Set(), new Map()];
      let waiting = [];
      const inOrder = () => waiting.toSorted((a, b) => urgent.has(b) - urgent.has(a));
      const queue = new CapacityQueue({
        capacity: () => capacity,
        isUrgent: (key) => urgent.has(key),
        onMoved: (key) => reported.set(key, queue.placeOf(key)),
      });
      const start = (key) => {
        expect([key, active.size < capacity + urgent.has(key)]).toEqual([inOrder()[0], true]);
        waiting = waiting.filter((other) => other !== key);
        active.add(key);
      };
      for (const { key, isUrgent } of steps) {
        if (active.delete(key) || waiting.includes(key)) {
          waiting = waiting.filter((other) => other !== key);
          urgent.delete(key);
          queue.leave(key);
        } else {
          if (isUrgent) urgent.add(key);
          waiting.push(key);
          queue.enter(key, () => start(key));
        }
        expect(inOrder().map((each) => reported.get(each))).toEqual(waiting.map((_, at) => at + 1));
        if (waiting.length > 0) expect(active.size).toBeGreaterThanOrEqual(capacity + urgent.has(inOrder()[0]));
      }
    }),
    { seed: 1 },
  );
});
