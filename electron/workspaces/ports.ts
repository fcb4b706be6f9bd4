import { MusterError } from '../../shared/contract/errors';
import { isFree } from '../platform/ports';

export const PORTS_PER_WORKTREE = 10;
/** Above those that tools choose by default, and below those of `reservePort`. */
const FIRST_PORT = 21_000;
const LAST_PORT = 31_000;

/** The first port of a range that nothing listens on and that is not `taken`. */
export async function freePorts(taken: number[]): Promise<number> {
  for (let first = FIRST_PORT; first < LAST_PORT; first += PORTS_PER_WORKTREE) {
    if (taken.includes(first)) continue;
    const free = await Promise.all(Array.from({ length: PORTS_PER_WORKTREE }, (_, offset) => isFree(first + offset)));
    if (free.every(Boolean)) return first;
  }
  throw new MusterError('in-use', `No range of ports between ${FIRST_PORT} and ${LAST_PORT} is free.`);
}
