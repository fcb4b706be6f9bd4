import { powerSaveBlocker } from 'electron';

let blocker: number | undefined;

/** The screen may still turn off. */
export function keepAwake(isWanted: boolean): void {
  if (isWanted) blocker ??= powerSaveBlocker.start('prevent-app-suspension');
  else if (blocker !== undefined) {
    powerSaveBlocker.stop(blocker);
    blocker = undefined;
  }
}
