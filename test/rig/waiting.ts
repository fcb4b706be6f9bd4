import { setTimeout as delay } from 'node:timers/promises';

/** A wait ends on its event, so this only bounds a failure. It is generous, because a machine can be busy. */
export const WAIT_MS = 90_000;

/** Like `expect.poll`, and usable outside Vitest. Throws what the check last threw, if it never passes. */
export async function eventually(check, timeoutMs = WAIT_MS) {
  for (const deadline = performance.now() + timeoutMs; ; await delay(50)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
  }
}

/** Fails with `what` and the caller's line, where a bare wait would only run into the test's limit. */
export function bounded(promise, what) {
  const error = new Error(`${what} took more than ${WAIT_MS / 1000} s.`);
  const settled = new AbortController();
  const late = delay(WAIT_MS, undefined, { signal: settled.signal }).then(() => Promise.reject(error));
  return Promise.race([promise, late]).finally(() => settled.abort());
}

/**
 * Keeps each new timer of this length from firing, for a test of what happens before or at a deadline.
 * Returns the function that fires them. It uses no other name, so that its source can be run in the app or a page.
 */
export function holdTimers(ms) {
  const { setTimeout } = globalThis;
  const held = [];
  globalThis.setTimeout = (run, delayMs, ...args) => {
    if (delayMs === ms) held.push(run);
    return setTimeout(delayMs === ms ? () => {} : run, delayMs, ...args);
  };
  return () => {
    globalThis.setTimeout = setTimeout;
    for (const run of held.splice(0)) run();
  };
}
