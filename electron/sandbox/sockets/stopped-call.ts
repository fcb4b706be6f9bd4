// A system call that the filter has stopped, and the process that waits for its answer.
import { closeSync, readlinkSync } from 'node:fs';
import { constants } from 'node:os';
import { relative } from 'node:path';
import { readProc } from '../../platform/processes';
import { copyDescriptor, isErrno, O_CLOEXEC, pair, SyscallError, struct, syscall } from './syscalls';

const { EAGAIN, EFAULT, EINVAL, ENOENT } = constants.errno;

const [RECEIVE, SEND, IS_VALID, ADD_DESCRIPTOR] = [0xc0502100, 0xc0182101, 0x40082102, 0x40182103];
const NOTIFICATION_BYTES = 80;
const CONTINUE = 1;
const AT_FDCWD = -100;
const O_PATH = 0o10000000;
const [RESOLVE_NO_MAGICLINKS, RESOLVE_IN_ROOT] = [0x02, 0x10];
/** Linux has it from 6.9. */
const PIDFD_THREAD = 0o200;
/** How a program names a socket whose path is too long for an address. */
const IN_OPEN_FOLDER = /^\/(?:proc\/self|dev)\/fd\/(\d+)(?:\/(.*))?$/s;

/** Opens a file only to name it. `path` has one character for each byte. */
function openPath(path: string, folder: number, resolve: number): number {
  const how = struct(O_PATH | O_CLOEXEC, 0, resolve);
  try {
    return syscall('openat2', folder, Buffer.from(`${path}\0`, 'latin1'), how, how.byteLength);
  } catch (error) {
    // Something on the machine was renamed while Linux followed a `..`.
    if (isErrno(error, EAGAIN)) return openPath(path, folder, resolve);
    throw error;
  }
}

/** The file at a path outside the sandbox, if there is one. A link of /proc could lead back to the sandbox's mounts. */
export function openOutside(path: string): number | undefined {
  try {
    return openPath(path, AT_FDCWD, RESOLVE_NO_MAGICLINKS);
  } catch (error) {
    if (error instanceof SyscallError) return undefined;
    throw error;
  }
}

export class StoppedCall {
  readonly number: number;
  private readonly listener: number;
  private readonly id: bigint;
  private readonly thread: number;
  private readonly args: BigUint64Array;
  private readonly held: number[] = [];

  /** Takes the next one from the filter's descriptor. */
  constructor(listener: number) {
    const notification = Buffer.alloc(NOTIFICATION_BYTES);
    syscall('ioctl', listener, RECEIVE, notification);
    this.listener = listener;
    this.id = notification.readBigUInt64LE(0);
    this.thread = notification.readUInt32LE(8);
    this.number = notification.readInt32LE(16);
    this.args = new BigUint64Array(notification.buffer, notification.byteOffset + 32, 6);
  }

  /** An argument that is a C `int`. */
  int(index: number): number {
    return Number(BigInt.asIntN(32, this.args[index] ?? 0n));
  }

  /** Closes the descriptor before the answer, so that the caller's own close is the last. */
  hold(descriptor: number): number {
    this.held.push(descriptor);
    return descriptor;
  }

  /** A copy of one of the caller's descriptors. */
  descriptor(number: number): number {
    try {
      // A process whose main thread has ended has descriptors only in its other threads.
      return this.hold(copyDescriptor(this.thread, number, PIDFD_THREAD));
    } catch (error) {
      if (!isErrno(error, EINVAL)) throw error;
      return this.hold(copyDescriptor(Number(this.status()('Tgid')), number));
    }
  }

  /** Whether a signal waits for the caller. One for its whole process goes to the main thread. */
  hasSignal(): boolean {
    const field = this.status();
    const set = (name: string): bigint => BigInt(`0x${field(name)}`);
    const shared = Number(field('Tgid')) === this.thread ? set('ShdPnd') : 0n;
    return ((set('SigPnd') | shared) & ~set('SigBlk')) !== 0n;
  }

  /** What an argument points to. */
  read(index: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    this.copy('process_vm_readv', index, bytes);
    return bytes;
  }

  write(index: number, bytes: ArrayBufferView): void {
    this.requireWaiting();
    this.copy('process_vm_writev', index, bytes);
  }

  /** The file that the caller has at this path, with its own mounts and working folder. */
  open(path: string): number {
    const [, number, rest] = IN_OPEN_FOLDER.exec(path) ?? [];
    if (number) {
      const base = this.descriptor(Number(number));
      return rest ? this.hold(openPath(rest, base, RESOLVE_IN_ROOT)) : base;
    }
    const link = (name: string): string => readlinkSync(`/proc/${this.thread}/${name}`, 'latin1');
    const fromRoot = path.startsWith('/') ? path : `${relative(link('root'), link('cwd'))}/${path}`;
    const root = this.hold(openPath(`/proc/${this.thread}/root`, AT_FDCWD, 0));
    return this.hold(openPath(fromRoot, root, RESOLVE_IN_ROOT));
  }

  /** Returns the number that the descriptor has in the caller. */
  give(descriptor: number, flags: number): number {
    return syscall('ioctl', this.listener, ADD_DESCRIPTOR, struct(this.id, pair(0, descriptor), pair(0, flags)));
  }

  /** Throws if the caller has ended, after which its pid may be another's. */
  requireWaiting(): void {
    syscall('ioctl', this.listener, IS_VALID, struct(this.id));
  }

  /** With `continue` Linux makes the call, with arguments that the caller may have changed meanwhile. */
  answer(errno: number | 'continue'): void {
    for (const descriptor of this.held.splice(0)) closeSync(descriptor);
    try {
      syscall(
        'ioctl',
        this.listener,
        SEND,
        struct(this.id, 0, errno === 'continue' ? pair(0, CONTINUE) : pair(-errno, 0)),
      );
    } catch (error) {
      if (!isErrno(error, ENOENT)) throw error;
    }
  }

  private status(): (name: string) => string {
    const text = readProc(`${this.thread}/status`);
    return (name) => new RegExp(`^${name}:\\s*(\\w+)`, 'm').exec(text)?.[1] ?? '0';
  }

  private copy(name: 'process_vm_readv' | 'process_vm_writev', index: number, bytes: ArrayBufferView): void {
    const [here, there] = [struct(bytes, bytes.byteLength), struct(this.args[index] ?? 0n, bytes.byteLength)];
    if (syscall(name, this.thread, here, 1, there, 1, 0) < bytes.byteLength) throw new SyscallError(EFAULT);
  }
}
