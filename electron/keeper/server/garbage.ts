import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { dropSpareLines } from './spare-lines';

const QUIET_MS = 2000;

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc') as (options: object) => void;
let timer: NodeJS.Timeout | undefined;

/** An emulator's lines are buffers outside the heap, so an idle process would never free parked lines and ended terminals. */
export function collectGarbageSoon(): void {
  clearTimeout(timer);
  timer = setTimeout(() => {
    dropSpareLines();
    collect({ type: 'major', execution: 'sync', flavor: 'last-resort' });
  }, QUIET_MS).unref();
}
