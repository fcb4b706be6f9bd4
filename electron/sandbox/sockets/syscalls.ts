// The Linux system calls that Node lacks. Both processors that Muster supports are little-endian, with 64-bit pointers.
import { closeSync } from 'node:fs';
import { getSystemErrorMessage } from 'node:util';
import koffi from 'koffi';

/** Each call's number on x64, and on arm64. */
const NUMBERS = {
  connect: [42, 203],
  fcntl: [72, 25],
  getsockopt: [55, 209],
  io_uring_setup: [425, 425],
  ioctl: [16, 29],
  listen: [50, 201],
  openat2: [437, 437],
  pidfd_getfd: [438, 438],
  pidfd_open: [434, 434],
  ppoll: [271, 73],
  prctl: [157, 167],
  process_vm_readv: [310, 270],
  process_vm_writev: [311, 271],
  seccomp: [317, 277],
  socket: [41, 198],
  socketpair: [53, 199],
} as const;

export type SyscallName = keyof typeof NUMBERS;

export const AF_UNIX = 1;
export const O_CLOEXEC = 0o2000000;

export const isArm = process.arch === 'arm64';
export const numberOf = (name: SyscallName): number => NUMBERS[name][isArm ? 1 : 0];

export class SyscallError extends Error {
  readonly errno: number;

  constructor(errno: number) {
    super(getSystemErrorMessage(-errno));
    this.errno = errno;
  }
}

export const isErrno = (error: unknown, ...numbers: number[]): boolean =>
  error instanceof SyscallError && numbers.includes(error.errno);

const call = koffi.load(null).func('long syscall(long number, ...)');

/** An array is passed as a pointer to it. */
export function syscall(name: SyscallName, ...args: (number | ArrayBufferView)[]): number {
  const typed = args.flatMap((arg) => [typeof arg === 'number' ? 'long' : 'void *', arg]);
  const result = call(numberOf(name), ...typed);
  if (result === -1) throw new SyscallError(koffi.errno());
  return result;
}

/** A C structure of 64-bit fields. An array stands for its address, and must be kept until the call is over. */
export const struct = (...fields: (number | bigint | ArrayBufferView)[]): BigUint64Array =>
  BigUint64Array.from(fields, (field) => (typeof field === 'object' ? koffi.address(field) : BigInt(field)));

/** One 64-bit field that holds two of 32 bits. */
export const pair = (first: number, second: number): bigint => BigInt(first >>> 0) | (BigInt(second >>> 0) << 32n);

/** The address of the Unix socket whose file is open at this descriptor. */
export const addressOf = (file: number): Buffer =>
  Buffer.from(`${String.fromCharCode(AF_UNIX, 0)}/proc/self/fd/${file}`);

/** Calls back for as long as there is something to read, and once more when there never will be. */
export const onReadable = (descriptor: number, callback: () => void): { close(): void } =>
  koffi.node.poll(descriptor, { readable: true }, callback);

/** A copy of another process's descriptor. `flags` are those of `pidfd_open`. */
export function copyDescriptor(pid: number, descriptor: number, flags = 0): number {
  const process = syscall('pidfd_open', pid, flags);
  try {
    return syscall('pidfd_getfd', process, descriptor, 0);
  } finally {
    closeSync(process);
  }
}
