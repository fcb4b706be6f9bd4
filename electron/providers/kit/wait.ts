import { setTimeout as delay } from 'node:timers/promises';

const LOOK_MS = 25;

/** For what a CLI sends no signal of. Looks until the result is truthy or the time is up, and returns the last result. */
export async function waitUpTo<Result>(ms: number, look: () => Result | Promise<Result>): Promise<Result> {
  const deadline = performance.now() + ms;
  for (;;) {
    const result = await look();
    if (result || performance.now() > deadline) return result;
    await delay(LOOK_MS);
  }
}
