// Which Unix sockets a sandbox may connect to. It can mount any file at any path, so a socket is known by its inode.
import { closeSync, fstatSync, readlinkSync } from 'node:fs';
import { constants } from 'node:os';
import { isAbsolute } from 'node:path';
import { type FilePolicy, mayConnectTo } from '../policy';
import { openOutside, type StoppedCall } from './stopped-call';
import { AF_UNIX, addressOf, isErrno, O_CLOEXEC, SyscallError, syscall } from './syscalls';

const { ECONNREFUSED, ENOENT } = constants.errno;

const MAX_OWN = 2000;
const SOCK_DGRAM = 2;

function identityOf(file: number): string {
  const { dev, ino } = fstatSync(file, { bigint: true });
  return `${dev}:${ino}`;
}

/** A listener refuses a datagram socket with another error, and never hears of it. */
function isLeftBehind(file: number): boolean {
  const [probe, address] = [syscall('socket', AF_UNIX, SOCK_DGRAM | O_CLOEXEC, 0), addressOf(file)];
  try {
    syscall('connect', probe, address, address.length);
    return false;
  } catch (error) {
    return isErrno(error, ECONNREFUSED);
  } finally {
    closeSync(probe);
  }
}

/** With its real path. */
function findOutside(call: StoppedCall, path: string): { file: number; path: string } | undefined {
  const file = openOutside(path);
  return file === undefined ? undefined : { file: call.hold(file), path: readlinkSync(`/proc/self/fd/${file}`) };
}

export class ReachableSockets {
  private readonly files: FilePolicy;
  /** The files of the sandbox's own listeners. Each is kept open, so that no other socket gets its inode. */
  private readonly own = new Map<string, number>();

  constructor(files: FilePolicy) {
    this.files = files;
  }

  /** Takes over the descriptor. */
  addOwn(file: number): void {
    const added = identityOf(file);
    for (const [identity, kept] of this.own) {
      if (identity !== added && this.own.size < MAX_OWN && !isLeftBehind(kept)) continue;
      this.own.delete(identity);
      closeSync(kept);
    }
    this.own.set(added, file);
  }

  /** The socket file that a call may connect to for `path`. The call holds the descriptor. */
  open(call: StoppedCall, path: string): number {
    let file: number;
    try {
      file = call.open(path);
    } catch (error) {
      const listed = isErrno(error, ENOENT) && isAbsolute(path) ? this.openListed(call, path) : undefined;
      if (listed === undefined) throw error;
      return listed;
    }
    if (this.own.has(identityOf(file))) return file;
    const found = readlinkSync(`/proc/self/fd/${file}`, 'latin1');
    if (this.isAllowed(call, file, found)) return file;
    const listed = this.openListed(call, found.replace(/ \(deleted\)$/, ''));
    // Programs take this error for a socket that was left behind, which it may also be.
    if (listed === undefined) throw new SyscallError(ECONNREFUSED);
    return listed;
  }

  /** Whether the same file is at the same path outside the sandbox, where the policy opens it. */
  private isAllowed(call: StoppedCall, file: number, path: string): boolean {
    const outside = findOutside(call, path);
    return !!outside && identityOf(outside.file) === identityOf(file) && mayConnectTo(this.files, outside.path);
  }

  /** In a hidden folder the sandbox sees an allowed socket as it was at the launch. Its service may have made another. */
  private openListed(call: StoppedCall, path: string): number | undefined {
    const outside = findOutside(call, path);
    const isListed = outside && this.files.readable.includes(outside.path) && fstatSync(outside.file).isSocket();
    return isListed && mayConnectTo(this.files, outside.path) ? outside.file : undefined;
  }
}
