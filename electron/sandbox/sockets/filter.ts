// The seccomp filter that stops each call by which a process could reach a Unix socket, until the supervisor answers it.
import { constants } from 'node:os';
import { AF_UNIX, isArm, isErrno, numberOf, pair, struct, syscall } from './syscalls';

const { EACCES, EAFNOSUPPORT, EINVAL, ENOSYS } = constants.errno;

/** Where `seccomp_data` has the call's number, its processor and its first two arguments. */
const [CALL, PROCESSOR, FAMILY, TYPE] = [0, 4, 16, 24];
const [X64, ARM64] = [0xc000003e, 0xc00000b7];
const X32_CALL = 0x40000000;
/** Those of a 32-bit program: socket, socketpair, connect, io_uring_setup and x86's socketcall. */
const SOCKET_CALLS_32 = isArm ? [281, 288, 283, 425] : [359, 360, 362, 425, 102];
/** IPv4, IPv6, netlink and packets, which all stay in the sandbox's network. A virtual machine's vsock does not. */
const NETWORK_FAMILIES = [2, 10, 16, 17];
/** SOCK_STREAM and SOCK_SEQPACKET. A datagram socket can name an address in every message. */
const CONNECTED_TYPES = [1, 5];
const TYPE_MASK = 0xf;

type Program = bigint[];

const instruction = (code: number, value: number, skipped = 0): Program => [pair(code | (skipped << 24), value)];
const load = (offset: number): Program => instruction(0x20, offset);
const mask = (bits: number): Program => instruction(0x54, bits);
const when = (values: number[], body: Program): Program =>
  values.flatMap((value) => [...instruction(0x15, value, body.length), ...body]);
const whenBitsSet = (bits: number, body: Program): Program => [...instruction(0x45, bits, body.length), ...body];
const fail = (errno: number): Program => instruction(0x06, 0x00050000 | errno);
const ALLOW = instruction(0x06, 0x7fff0000);
const ASK = instruction(0x06, 0x7fc00000);

const newSocket = (forDatagrams: Program): Program => [
  ...load(FAMILY),
  ...when([AF_UNIX], [...load(TYPE), ...mask(TYPE_MASK), ...when(CONNECTED_TYPES, ALLOW), ...forDatagrams]),
  ...when(NETWORK_FAMILIES, ALLOW),
  ...fail(EAFNOSUPPORT),
];

const NATIVE = [
  ...load(CALL),
  ...whenBitsSet(X32_CALL, fail(ENOSYS)),
  ...when([numberOf('connect'), numberOf('listen')], ASK),
  ...when([numberOf('socket')], newSocket(fail(EACCES))),
  ...when([numberOf('socketpair')], newSocket(ASK)),
  // io_uring connects with no system call. Programs do without it, as they must in Docker.
  ...when([numberOf('io_uring_setup')], fail(ENOSYS)),
  ...ALLOW,
];

const PROGRAM = struct(
  ...load(PROCESSOR),
  ...when([isArm ? ARM64 : X64], NATIVE),
  ...load(CALL),
  ...when(SOCKET_CALLS_32, fail(ENOSYS)),
  ...ALLOW,
);

const PR_SET_NO_NEW_PRIVS = 38;
const SET_MODE_FILTER = 1;
/** TSYNC, TSYNC_ESRCH and NEW_LISTENER. */
const ALL_THREADS_WITH_LISTENER = 1 | 16 | 8;
/** Without this, a signal can make a program repeat a call that the supervisor has made. Linux has it from 5.19. */
const WAIT_KILLABLE_RECV = 32;

/** Filters this process and all that it starts, for good. Returns the descriptor from which the supervisor reads. */
export function installFilter(): number {
  const install = (flags: number): number =>
    syscall('seccomp', SET_MODE_FILTER, flags, struct(PROGRAM.length, PROGRAM));
  syscall('prctl', PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  try {
    return install(ALL_THREADS_WITH_LISTENER | WAIT_KILLABLE_RECV);
  } catch (error) {
    if (isErrno(error, EINVAL)) return install(ALL_THREADS_WITH_LISTENER);
    throw error;
  }
}
