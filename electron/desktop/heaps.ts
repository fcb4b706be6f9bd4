// V8 sizes a heap by the machine's memory. While agents stream, each process would come to hold 100 MB of garbage.
import { setFlagsFromString } from 'node:v8';
import { app } from 'electron';

const SLOW_GROWTH = '--heap-growing-percent=30';

/** Must be called before the app is ready. */
export function boundPageHeap(): void {
  app.commandLine.appendSwitch('js-flags', `--max-semi-space-size=4 ${SLOW_GROWTH}`);
}

/** Call it after the launch: with other flags, V8 refuses the compiled code that Node comes with. */
export function boundOwnHeap(): void {
  // Too late for a size, so the young generation is kept from growing.
  setFlagsFromString(`--semi-space-growth-factor=1 ${SLOW_GROWTH}`);
}
