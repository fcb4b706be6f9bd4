import { app } from 'electron';
import { SLOW_GROWTH } from '../platform/heap';

/** A fixed size, because a smaller young generation is collected more often. */
const YOUNG_GENERATION = '--min-semi-space-size=4 --max-semi-space-size=4';

/** Must be called before the app is ready. Do not add `--memory-saver-mode`: it can freeze the page (docs/internals.md). */
export function boundPageHeap(): void {
  app.commandLine.appendSwitch('js-flags', `${YOUNG_GENERATION} ${SLOW_GROWTH}`);
}
