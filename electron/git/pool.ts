import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';

/** A git that takes longer waits for a network, a hook or a filter, or has a huge job. It must not hold up the others. */
export const SLOW_MS = 5000;

export const POOL_SIZE = Math.max(8, availableParallelism());

const limit = pLimit(POOL_SIZE);

/** Runs a git process once there is room. Many agents can end a turn together, and each start blocks the thread. */
export function inPool<Result>(run: () => Promise<Result>): Promise<Result> {
  return new Promise((resolve) => {
    void limit(() => {
      const running = run();
      resolve(running);
      return new Promise((leave) => {
        const slow = setTimeout(leave, SLOW_MS);
        void running.then(leave, leave).then(() => clearTimeout(slow));
      });
    });
  });
}
