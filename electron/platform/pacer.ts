import { setImmediate as nextTick } from 'node:timers/promises';

const SLICE_MS = 5;

/** For a long loop of synchronous steps. Await the returned function after each, and other work gets its turn. */
export function pacer(): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < SLICE_MS) return;
    await nextTick();
    since = performance.now();
  };
}
