// node-pty closes a terminal once nothing has its other end open, which kills a program that closes its own streams
// before it exits, as `touch` and `cat` do. So the keeper has that end open for as long as the program runs.
import { closeSync, constants, openSync } from 'node:fs';
import type { IPty } from 'node-pty';
import { findProcess } from '../platform/processes';

const held = new Map<number, number>();

function letGo(pid: number): void {
  const descriptor = held.get(pid);
  if (descriptor !== undefined) closeSync(descriptor);
  held.delete(pid);
}

/** node-pty reports an exit at once only if that end is closed. */
function letGoOfEnded(): void {
  for (const pid of held.keys()) if (!findProcess(pid)) letGo(pid);
}
process.on('SIGCHLD', letGoOfEnded);

export function preventEarlyHangUp(pty: IPty): void {
  const { pid, ptsName } = pty as IPty & { ptsName: string };
  held.set(pid, openSync(ptsName, constants.O_RDWR | constants.O_NOCTTY));
  pty.onExit(() => letGo(pid));
}
