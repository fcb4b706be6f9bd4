// Many sequences of the model-based test of taking work in. One that fails is named, and the rest go on.
import { availableParallelism } from 'node:os';
import { runSequence } from '../rig/sequences/run.ts';

export async function soakSequences({ seed, sequences, shrink }) {
  const seeds = Array.from({ length: Number(sequences) }, (_, at) => Number(seed) + at).values();
  const [steps, failed] = [[], []];
  const work = async () => {
    for (const next of seeds)
      await runSequence(next, { shrinks: shrink }).then(
        (history) => steps.push(...history),
        (error) => {
          failed.push(next);
          console.log(`Seed ${next} failed. ${error.message}\n`);
        },
      );
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  const counts = [...Map.groupBy(steps.sort(), String)].map(([name, all]) => `${all.length} ${name}`);
  const total = steps.filter((step) => !step.startsWith('(')).length;
  console.log(
    `${sequences - failed.length} of ${sequences} sequences held, with ${total} steps: ${counts.join(', ')}.`,
  );
  if (failed.length > 0)
    throw new Error(`These seeds failed: ${failed.join(', ')}. Cut one down with --sequences 1 --seed N --shrink.`);
}
