import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { liveView, Staged } from '../../electron/store/staged.ts';
import { openStore } from './agent-layer.ts';

const numbers = (store, prefix) =>
  store.table({ table: 'view_state', schema: z.number(), subject: 'the number', prefix });

const { step } = fc.letrec((tie) => ({
  step: fc.oneof(
    { maxDepth: 3 },
    fc.record({ key: fc.constantFrom('a', 'b', 'c'), value: fc.option(fc.nat(9), { nil: undefined }) }),
    fc.record({ single: fc.nat(9) }),
    fc.record({ steps: fc.array(tie('step'), { maxLength: 4 }), throws: fc.boolean() }),
  ),
}));

/** What is left once every transaction that throws is taken out. */
const surviving = (step) => (!step.steps ? [step] : step.throws ? [] : step.steps.flatMap(surviving));

test('memory, the database and what is acted on agree, whichever nested transaction throws', () => {
  const store = openStore();
  let round = 0;
  const property = fc.property(fc.array(step, { maxLength: 6 }), (steps) => {
    const [table, singles] = [numbers(store, `map ${++round} `), numbers(store, `single ${round} `)];
    const map = table.load();
    const single = new Staged(store.db, undefined, (value) => singles.set('', value));
    const acted = [];
    const run = (step) => {
      if ('single' in step) single.set(step.single);
      else if ('key' in step) step.value === undefined ? map.delete(step.key) : map.set(step.key, step.value);
      if (!step.steps) return store.db.afterCommit(() => acted.push(step));
      const transact = () =>
        store.db.transaction(() => {
          step.steps.forEach(run);
          if (step.throws) throw new Error('planned');
        });
      if (step.throws) expect(transact).toThrow('planned');
      else transact();
    };
    steps.forEach(run);

    const kept = steps.flatMap(surviving);
    const last = Object.fromEntries(kept.flatMap((step) => ('key' in step ? [[step.key, step.value]] : [])));
    const lastSingle = kept.findLast((step) => 'single' in step)?.single;
    expect([Object.fromEntries(map.entries()), Object.fromEntries(table.entries())]).toEqual([last, last]);
    expect([single.value, singles.get('')]).toEqual([lastSingle, lastSingle]);
    expect(acted).toEqual(kept);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a value that cannot be written stays as it was', () => {
  const staged = new Staged(openStore().db, { count: 1 }, () => {
    throw new Error('disk');
  });
  expect(() => staged.set({ count: 2 })).toThrow('disk');
  expect(staged.value).toEqual({ count: 1 });
});

test('a view follows its value, and neither can be changed in place', () => {
  const staged = new Staged(openStore().db, { tags: ['a'] }, () => {});
  const view = liveView(() => staged.value);
  staged.set({ tags: ['b'] });
  expect({ ...view }).toEqual({ tags: ['b'] });
  expect(() => Object.assign(view, { tags: [] })).toThrow(TypeError);
  expect(() => view.tags.push('c')).toThrow(TypeError);
});

test('a bad value is named and kept, even once its key is written again, and the rest are read', () => {
  const store = openStore();
  store.db.run(`INSERT INTO view_state VALUES ('good', '1'), ('text', '"one"'), ('torn', '{"a":')`);
  expect(numbers(store).entries()).toEqual([['good', 1]]);
  expect(store.records.problems).toEqual([
    expect.stringContaining('cannot read the number text: it has the wrong shape'),
    expect.stringContaining('cannot read the number torn: it is not JSON'),
  ]);
  numbers(store).set('torn', 2);
  expect(store.db.all('SELECT record FROM set_aside')).toEqual([{ record: '"one"' }, { record: '{"a":' }]);
});

test('under test, a value that would not be read back whole is refused when it is written', () => {
  vi.stubEnv('MUSTER_CHECK_OUTPUTS', '1');
  onTestFinished(() => vi.unstubAllEnvs());
  const table = openStore().table({ table: 'view_state', schema: z.object({ size: z.number() }), subject: 'the' });
  expect(() => table.set('a', { size: Number.NaN })).toThrow('expected number');
  expect(() => table.set('a', { size: 1, colour: 'red' })).toThrow('would be read back as');
});
