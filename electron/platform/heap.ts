// V8 sizes a heap by the machine's memory. While agents stream, each process would come to hold 100 MB of garbage.
import { setFlagsFromString } from 'node:v8';

export const SLOW_GROWTH = '--heap-growing-percent=30';

/** Call it after the launch: with other flags, V8 refuses the compiled code that Node comes with. */
export function boundOwnHeap(): void {
  // It is too late to set a size, so the young generation is kept from growing instead.
  setFlagsFromString(`--semi-space-growth-factor=1 ${SLOW_GROWTH}`);
}
