// V8 sizes a heap by the machine's memory. While agents stream, each process would come to hold 100 MB of garbage.
import { setFlagsFromString } from 'node:v8';
import { app } from 'electron';

const SLOW_GROWTH = '--heap-growing-percent=30';
/** A fixed size, because a smaller young generation is collected more often. */
const YOUNG_GENERATION = '--min-semi-space-size=4 --max-semi-space-size=4';

/** Must be called before the app is ready. Do not add `--memory-saver-mode`: it can freeze the page (docs/internals.md). */
export function boundPageHeap(): void {
  app.commandLine.appendSwitch('js-flags', `${YOUNG_GENERATION} ${SLOW_GROWTH}`);
}

/** Call it after the launch: with other flags, V8 refuses the compiled code that Node comes with. */
export function boundOwnHeap(): void {
  // It is too late to set a size, so the young generation is kept from growing instead.
  setFlagsFromString(`--semi-space-growth-factor=1 ${SLOW_GROWTH}`);
}
