// node-pty closes a terminal once nothing has its other end open, which kills a program that closes its own streams
// before it exits, as `touch` and `cat` do. So the keeper has that end open for as long as the program runs.
import { closeSync, constants, openSync, readSync } from 'node:fs';
import type { ReadStream } from 'node:tty';
import type { IPty } from 'node-pty';
import { findProcess } from '../../platform/processes';

/** More than a pty holds. A job that the program left behind could write for ever. */
const MAX_LAST_BYTES = 256_000;

const held = new Map<number, () => void>();

/** node-pty reports an exit at once only if that end is closed. */
function releaseEnded(): void {
  for (const [pid, release] of held) if (!findProcess(pid)) release();
}
process.on('SIGCHLD', releaseEnded);

/** After a hang-up, libuv 1.51 takes the first short read for the end. So the rest is put in the stream before that. */
function readRest(pty: IPty): void {
  const { fd, _socket: stream } = pty as IPty & { fd: number; _socket: ReadStream };
  if (!stream.readable) return;
  const rest = Buffer.allocUnsafe(MAX_LAST_BYTES);
  let length = 0;
  try {
    for (let count = 1; count > 0 && length < rest.length; length += count) count = readSync(fd, rest.subarray(length));
  } catch {
    // EAGAIN, or EIO if it has hung up: there is no more to read.
  }
  if (length > 0) stream.push(rest.subarray(0, length));
}

/** `onEnd` is called as soon as the program has ended, while its last output may still be unread. */
export function preventEarlyHangUp(pty: IPty, onEnd: () => void): void {
  const { pid, ptsName } = pty as IPty & { ptsName: string };
  const descriptor = openSync(ptsName, constants.O_RDWR | constants.O_NOCTTY);
  held.set(pid, () => {
    held.delete(pid);
    onEnd();
    readRest(pty);
    closeSync(descriptor);
  });
  pty.onExit(() => held.get(pid)?.());
}
