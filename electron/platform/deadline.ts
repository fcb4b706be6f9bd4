// Time limits that a busy machine does not use up.
import { availableParallelism, loadavg } from 'node:os';
import { sampleActivity } from './activity';

const MAX_STRETCH = 10;

/** The pids of the processes whose work is waited for. Their descendants count too. */
export type Workers = () => number[];

/**
 * Calls `expire` once the workers have had `limitMs`. Time in which they waited for the CPU or the disk does not count,
 * so workers that hang or spin reach the limit, and starved ones do not. Returns the function that cancels it.
 */
export function setDeadline(workers: Workers, limitMs: number, expire: () => void): () => void {
  let lostMs = 0;
  const stopSampling = sampleActivity(workers, limitMs, ({ elapsedMs, ownMs }) => {
    lostMs += elapsedMs - ownMs;
  });
  const onDue = (): void => {
    if (lostMs >= 1) timer = setTimeout(onDue, lostMs);
    else {
      stopSampling();
      expire();
    }
    lostMs = 0;
  };
  let timer = setTimeout(onDue, limitMs);
  return () => {
    stopSampling();
    clearTimeout(timer);
  };
}

/** Runs `work` with a signal that aborts at such a deadline. */
export async function withDeadline<Result>(
  workers: Workers,
  limitMs: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const cancel = setDeadline(workers, limitMs, () => controller.abort());
  try {
    return await work(controller.signal);
  } finally {
    cancel();
  }
}

/** For a wait on no known process: the time, made longer in proportion to the machine's load. */
export function stretched(ms: number): number {
  return ms * Math.min(Math.max((loadavg()[0] ?? 0) / availableParallelism(), 1), MAX_STRETCH);
}
