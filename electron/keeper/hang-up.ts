// node-pty closes a terminal once nothing has its other end open, which kills a program that closes its own streams
// before it exits, as `touch` and `cat` do. So the keeper has that end open for as long as the program runs.
import { closeSync, constants, openSync } from 'node:fs';
import type { IPty } from 'node-pty';
import { findProcess } from '../platform/processes';

const held = new Map<number, () => void>();

/** node-pty reports an exit at once only if that end is closed. */
function letGoOfEnded(): void {
  for (const [pid, letGo] of held) if (!findProcess(pid)) letGo();
}
process.on('SIGCHLD', letGoOfEnded);

/** `onEnd` is told as soon as the program has ended, while its last output may still be unread. */
export function preventEarlyHangUp(pty: IPty, onEnd: () => void): void {
  const { pid, ptsName } = pty as IPty & { ptsName: string };
  const descriptor = openSync(ptsName, constants.O_RDWR | constants.O_NOCTTY);
  held.set(pid, () => {
    held.delete(pid);
    closeSync(descriptor);
    onEnd();
  });
  pty.onExit(() => held.get(pid)?.());
}
