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
