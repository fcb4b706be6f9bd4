import { setTimeout as delay } from 'node:timers/promises';
import { stretched } from './deadline';
import type { ProcessIdentity } from './process-identity';
import { isAlive, type ProcessTree, treeMembers } from './processes';
import { signalProcess } from './spawn';

const CLOSE_GRACE_MS = 300;
const TERM_GRACE_MS = 2500;
const KILL_GRACE_MS = 2000;
/** Only a process's parent is notified of its exit, so a stop polls. */
const POLL_MS = 20;

async function goneWithin(processes: ProcessIdentity[], limitMs: number): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (processes.some(isAlive) && performance.now() < deadline) await delay(POLL_MS);
}

/** Closes input, then sends SIGTERM, then SIGKILL. Returns the pids that may still be running. */
export async function stopTree({ roots, mark }: ProcessTree, closeInput?: () => void): Promise<number[]> {
  // Listed before anything ends, since children of a dead parent cannot be traced to it.
  let members = treeMembers({ roots, mark });
  if (closeInput) {
    closeInput();
    await goneWithin(roots, CLOSE_GRACE_MS);
  }
  const steps = [
    ['SIGTERM', TERM_GRACE_MS],
    // A killed process needs the CPU to exit.
    ['SIGKILL', stretched(KILL_GRACE_MS)],
  ] as const;
  for (const [signal, graceMs] of steps) {
    members = treeMembers({ roots: members, mark });
    if (members.length === 0) return [];
    for (const { pid } of members) signalProcess(pid, signal);
    await goneWithin(members, graceMs);
  }
  return treeMembers({ roots: members, mark }).map(({ pid }) => pid);
}
