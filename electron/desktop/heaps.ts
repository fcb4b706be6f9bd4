// V8 sizes a heap by the machine's memory. While agents stream, each process would come to hold 100 MB of garbage.
import { setFlagsFromString } from 'node:v8';
import { app } from 'electron';

const SLOW_GROWTH = '--heap-growing-percent=30';
/** A page that is never idle would keep the room of its dead DOM nodes: 35 KB more for each tab shown. */
const GIVE_BACK = '--memory-saver-mode';
/** A fixed size, because the memory saver would shrink the young generation and collect more often. */
const YOUNG_GENERATION = '--min-semi-space-size=4 --max-semi-space-size=4';

/** Must be called before the app is ready. */
export function boundPageHeap(): void {
  app.commandLine.appendSwitch('js-flags', `${YOUNG_GENERATION} ${SLOW_GROWTH} ${GIVE_BACK}`);
}

/** Call it after the launch: with other flags, V8 refuses the compiled code that Node comes with. */
export function boundOwnHeap(): void {
  // It is too late to set a size, so the young generation is kept from growing instead.
  setFlagsFromString(`--semi-space-growth-factor=1 ${SLOW_GROWTH}`);
}
