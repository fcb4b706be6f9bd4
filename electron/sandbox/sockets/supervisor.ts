// Makes a sandbox's connections for it, from outside. To check an address and let the call go on would not do, since
// another thread can change the address or the descriptor in between.
import type { ChildProcess } from 'node:child_process';
import { constants as files } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { findProcess, readProcLink, treeMembers } from '../../platform/processes';
import type { FilePolicy } from '../policy';
import { ReachableSockets } from './reachable';
import { StoppedCall } from './stopped-call';
import {
  AF_UNIX,
  addressOf,
  copyDescriptor,
  isErrno,
  numberOf,
  O_CLOEXEC,
  onReadable,
  SyscallError,
  syscall,
} from './syscalls';

const { EAGAIN, EALREADY, EINPROGRESS, EINTR, EINVAL, EIO, ENOENT } = constants.errno;
/** With a signal waiting, Linux turns this into EINTR or makes the call again, as the signal's handler has asked. */
const ERESTARTSYS = 512;

const [F_GETFL, F_SETFL] = [3, 4];
const [SOL_SOCKET, SO_SNDTIMEO, SO_DOMAIN] = [1, 21, 39];
const SOCK_SEQPACKET = 5;
/** Opens the file that a Unix socket is bound to. */
const SIOCUNIXFILE = 0x89e0;
const [POLLIN, POLLHUP] = [1, 16];
const MAX_ADDRESS_BYTES = 128;
const MAX_RETRY_MS = 100;

/** Empty for any other address. One that starts with a NUL has no file, and is of the sandbox's own network. */
const pathIn = (address: Buffer): string =>
  address.length > 2 && address.readUInt16LE() === AF_UNIX ? address.toString('latin1', 2).replace(/\0.*/s, '') : '';

function optionOf<Value extends ArrayBufferView>(socket: number, name: number, value: Value): Value {
  syscall('getsockopt', socket, SOL_SOCKET, name, value, Int32Array.of(value.byteLength));
  return value;
}

const isUnix = (socket: number): boolean => optionOf(socket, SO_DOMAIN, new Int32Array(1))[0] === AF_UNIX;

/** How long its program lets a blocking socket wait. Zero is no limit. */
function timeoutMsOf(socket: number): number {
  const [seconds = 0n, microseconds = 0n] = optionOf(socket, SO_SNDTIMEO, new BigInt64Array(2));
  return Number(seconds) * 1000 + Number(microseconds) / 1000;
}

/** False if a blocking socket must wait, which this process may not. */
function tryToConnect(socket: number, address: Buffer): boolean {
  const flags = syscall('fcntl', socket, F_GETFL);
  syscall('fcntl', socket, F_SETFL, flags | files.O_NONBLOCK);
  try {
    syscall('connect', socket, address, address.length);
    return true;
  } catch (error) {
    if (!(flags & files.O_NONBLOCK) && isErrno(error, EINPROGRESS, EALREADY, EAGAIN)) return false;
    throw error;
  } finally {
    syscall('fcntl', socket, F_SETFL, flags);
  }
}

/** Resolves to the call's errno, or zero. */
async function connect(call: StoppedCall, reachable: ReachableSockets): Promise<number> {
  const [socket, length] = [call.descriptor(call.int(0)), call.int(2)];
  if (length < 0 || length > MAX_ADDRESS_BYTES) throw new SyscallError(EINVAL);
  const given = call.read(1, length);
  const address = pathIn(given) ? addressOf(reachable.open(call, pathIn(given))) : given;
  const startedAt = performance.now();
  for (let tries = 0; ; tries++) {
    call.requireWaiting();
    if (tryToConnect(socket, address)) return 0;
    // On loopback the first try has nearly always finished by now.
    if (tries === 0) continue;
    const timeoutMs = timeoutMsOf(socket);
    if (call.hasSignal()) return timeoutMs > 0 ? EINTR : ERESTARTSYS;
    if (timeoutMs > 0 && performance.now() - startedAt >= timeoutMs) return isUnix(socket) ? EAGAIN : EINPROGRESS;
    await setTimeout(Math.min(tries, MAX_RETRY_MS));
  }
}

function noteListener(call: StoppedCall, reachable: ReachableSockets): void {
  const socket = call.descriptor(call.int(0));
  call.requireWaiting();
  if (isUnix(socket)) reachable.addOwn(syscall('ioctl', socket, SIOCUNIXFILE));
}

/** A pair of datagram sockets could send to any address. One of packet sockets keeps messages apart too, and cannot. */
function givePacketPair(call: StoppedCall): void {
  const [type, ends] = [call.int(1), new Int32Array(2)];
  syscall('socketpair', AF_UNIX, SOCK_SEQPACKET | O_CLOEXEC | (type & files.O_NONBLOCK), 0, ends);
  for (const end of ends) call.hold(end);
  call.write(
    3,
    ends.map((end) => call.give(end, type & O_CLOEXEC)),
  );
}

async function handle(call: StoppedCall, reachable: ReachableSockets): Promise<void> {
  const isListen = call.number === numberOf('listen');
  let errno = 0;
  try {
    if (isListen) noteListener(call, reachable);
    else if (call.number === numberOf('connect')) errno = await connect(call, reachable);
    else givePacketPair(call);
  } catch (error) {
    errno = error instanceof SyscallError ? error.errno : EIO;
  }
  call.answer(isListen ? 'continue' : errno);
}

/** Answers the filter that a process below `root` has at `descriptor`, until the last process under it has ended. */
export function supervise(root: ChildProcess, descriptor: number, policy: FilePolicy): void {
  const holder = treeMembers({ roots: [findProcess(root.pid ?? 0) ?? []].flat() }).find(
    ({ pid }) => readProcLink(`${pid}/fd/${descriptor}`) === 'anon_inode:seccomp notify',
  );
  if (!holder) throw new Error('it ended before its command began.');
  const listener = copyDescriptor(holder.pid, descriptor);
  const reachable = new ReachableSockets(policy);
  const watch = onReadable(listener, () => {
    // A read with no call to take would wait for the next one.
    const poll = Int32Array.of(listener, POLLIN);
    syscall('ppoll', poll, 1, new BigInt64Array(2), 0, 0);
    const events = (poll[1] ?? 0) >>> 16;
    try {
      if (events & POLLIN) void handle(new StoppedCall(listener), reachable);
      else if (events & POLLHUP) watch.close();
    } catch (error) {
      // A signal has just taken the call back.
      if (!isErrno(error, ENOENT)) throw error;
    }
  });
}
