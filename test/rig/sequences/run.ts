// A model-based test of review, undo and landing, over real git and a host that gets killed.
import fc from 'fast-check';
import { createRig } from '../rig.ts';
import { STEPS } from './steps.ts';
import { World } from './world.ts';

/** About half of the generated steps apply, and the rest are skipped. */
const MAX_STEPS = 80;

const hasDone = (what) => (world, agent) => world.done.has(`${agent} ${what}`);

/** A step that could only be refused is skipped. */
const APPLIES = {
  land: (world, agent) => world.wouldLand(agent) !== world.git(world.rig.shop, ['rev-parse', 'main^{tree}']),
  update: (world, agent) => world.attempt(world.folders[agent], ['merge-base', 'main', 'HEAD']) !== world.base(),
  resolve: (world, agent) =>
    world.mergeHead(agent) !== undefined || Object.values(world.files()[agent]).join().includes('<<<<<<<'),
  rewriteBase: (world) =>
    world.git(world.rig.shop, ['log', '-1', '--format=%s']).startsWith('Colleague') &&
    world.git(world.rig.shop, ['status', '--short']) === '',
  restore: (world) => Object.keys(world.archived).length > 0,
  undo: hasDone('turn'),
  redo: hasDone('undo'),
  revert: hasDone('turn'),
  finishReview: hasDone('turn'),
  landAndSend: hasDone('turn'),
  remove: hasDone('turn'),
};

const commands = Object.entries(STEPS).flatMap(([name, [weight, fields, perform]]) =>
  Array(weight).fill(
    fc.record(fields).map((args) => ({
      check: (world) => (!args.agent || world.isPresent(args.agent)) && (APPLIES[name]?.(world, args.agent) ?? true),
      async run(world) {
        world.done.add(`${args.agent} ${name}`);
        world.history.push(name);
        await world.check(await perform(world, args));
      },
      toString: () => `\n${name} ${JSON.stringify(args)}`,
    })),
  ),
);

/** Plays the sequence of one seed, and returns its steps and what came of them. With `shrinks`, a failing sequence is shortened first. */
export async function runSequence(seed, { shrinks = false } = {}) {
  const history = [];
  const property = fc.asyncProperty(
    fc.boolean(),
    fc.commands(commands, { maxCommands: MAX_STEPS, size: 'max' }),
    async (hasCheck, steps) => {
      const rig = await createRig();
      try {
        const world = Object.assign(new World(rig), { history });
        await world.start(hasCheck);
        await fc.asyncModelRun(() => ({ model: world, real: world }), steps);
      } finally {
        rig.dispose();
      }
    },
  );
  await fc.assert(property, { seed, numRuns: 1, unbiased: true, endOnFailure: !shrinks, includeErrorInReport: true });
  return history;
}
