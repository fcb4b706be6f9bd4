// A model-based test of taking work in, over real git and a host that gets killed.
import fc from 'fast-check';
import { createRig } from '../rig.ts';
import { STEPS } from './steps.ts';
import { World } from './world.ts';

const MAX_STEPS = 30;

const commands = Object.entries(STEPS).flatMap(([name, [weight, fields, perform]]) =>
  Array(weight).fill(
    fc.record(fields).map((args) => ({
      check: (world) => !args.agent || world.isPresent(args.agent),
      async run(world) {
        world.history.push(name);
        await world.check(await perform(world, args));
      },
      toString: () => `\n${name} ${JSON.stringify(args)}`,
    })),
  ),
);

/** Plays the sequence of one seed, and returns the names of its steps. With `shrinks`, a failure is cut down first. */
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
