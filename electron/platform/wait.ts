import { setTimeout as delay } from 'node:timers/promises';

const POLL_MS = 25;

/** For a change that another program does not signal. Polls until the result is truthy or the time is up, and returns the last result. */
export async function waitUpTo<Result>(ms: number, check: () => Result | Promise<Result>): Promise<Result> {
  const deadline = performance.now() + ms;
  for (;;) {
    const result = await check();
    if (result || performance.now() > deadline) return result;
    await delay(POLL_MS);
  }
}
