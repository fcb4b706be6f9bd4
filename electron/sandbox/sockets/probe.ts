// Fails, and prints why, on a machine that would not let a runner make its sandbox's connections.
import { closeSync, existsSync, readFileSync } from 'node:fs';
import { constants, release } from 'node:os';

const PTRACE_SCOPE = '/proc/sys/kernel/yama/ptrace_scope';

try {
  if (!['x64', 'arm64'].includes(process.arch)) throw new Error(`the processor is ${process.arch}`);
  if (release().localeCompare('5.9', 'en', { numeric: true }) < 0) throw new Error(`this is Linux ${release()}`);
  if (existsSync(PTRACE_SCOPE) && Number(readFileSync(PTRACE_SCOPE, 'utf8')) > 2)
    throw new Error('kernel.yama.ptrace_scope is 3');
  const [{ installFilter }, { copyDescriptor }] = await Promise.all([import('./filter'), import('./syscalls')]);
  closeSync(copyDescriptor(process.pid, installFilter()));
} catch (error) {
  const { errno, message } = error as NodeJS.ErrnoException;
  console.error(errno === constants.errno.EBUSY ? 'Muster already runs under one' : message);
  process.exitCode = 1;
}
