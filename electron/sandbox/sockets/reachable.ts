// Which Unix sockets a sandbox may connect to. It can mount any file at any path, so a socket is known by its inode.
import { closeSync, fstatSync, readlinkSync } from 'node:fs';
import { type FilePolicy, mayConnectTo } from '../policy';
import { openPath } from './stopped-call';
import { SyscallError } from './syscalls';

const MAX_OWN = 2000;

function identityOf(file: number): string {
  const { dev, ino } = fstatSync(file, { bigint: true });
  return `${dev}:${ino}`;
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
      if (identity !== added && this.own.size < MAX_OWN && fstatSync(kept).nlink > 0) continue;
      this.own.delete(identity);
      closeSync(kept);
    }
    this.own.set(added, file);
  }

  has(file: number): boolean {
    return this.own.has(identityOf(file)) || this.isAllowed(file);
  }

  /** Whether the same file is at the same path outside the sandbox, where the policy opens it. */
  private isAllowed(file: number): boolean {
    let outside: number | undefined;
    try {
      outside = openPath(readlinkSync(`/proc/self/fd/${file}`, 'latin1'));
      const path = readlinkSync(`/proc/self/fd/${outside}`);
      return identityOf(outside) === identityOf(file) && mayConnectTo(this.files, path);
    } catch (error) {
      if (error instanceof SyscallError) return false;
      throw error;
    } finally {
      if (outside !== undefined) closeSync(outside);
    }
  }
}
