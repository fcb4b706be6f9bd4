// How much this machine can do at once.
import { availableParallelism, totalmem } from 'node:os';
import type { Preferences } from '../../shared/contract/settings/schemas';

const GB = 2 ** 30;

/** The machine's memory, or a container's share of it. */
export const memoryBytes = (): number => Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);

/** Half of the cores, because a test runner uses several. Two even on a small machine, since an install mostly waits. */
export const jobCapacity = (cores = availableParallelism(), memory = memoryBytes()): number =>
  Math.max(1, Math.min(Math.max(2, Math.floor(cores / 2)), Math.floor(memory / (1.5 * GB))));

/** A CLI keeps a core busy while it starts, and can take half a gigabyte. */
export const launchCapacity = (cores = availableParallelism(), memory = memoryBytes()): number =>
  Math.max(1, Math.min(Math.max(2, cores), Math.floor(memory / GB)));

type Limits = Pick<Preferences, 'maxLaunches' | 'maxJobs' | 'memoryLimitMb'>;

/** The limits in effect. By default one agent may hold half of the memory, which a large build can need. */
export const limitsOf = ({ maxLaunches, maxJobs, memoryLimitMb }: Limits): Limits => ({
  maxLaunches: maxLaunches || launchCapacity(),
  maxJobs: maxJobs || jobCapacity(),
  memoryLimitMb: memoryLimitMb || Math.round((memoryBytes() / GB / 2) * 1024),
});
