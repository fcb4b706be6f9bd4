// Tells the servers that an agent's commands started from its CLI's own listeners. This runs in the sandbox.
import { basename } from 'node:path';
import { namesIn } from '../../platform/file-tail';
import { findProcess, listPids, parentChain, readProc, readProcLink, variableOf } from '../../platform/processes';
import { HELPER_VARIABLE } from '../command-shell';
import type { ListeningPort } from '../policy';
import type { ListeningSocket } from './loopback';

const INTERPRETERS = /^(node|bun|deno|tsx|python[\d.]*|ruby|perl|php)$/;
const MAX_PROGRAM_CHARS = 40;

/** Commands run in a further layer, which has mounts of its own. That holds even for one whose parent has ended. */
function isOfCommand(pid: number): boolean {
  const mounts = readProcLink(`${pid}/ns/mnt`);
  if (mounts === undefined || mounts === readProcLink('self/ns/mnt')) return false;
  return !parentChain(pid).some((entry) => variableOf(entry, HELPER_VARIABLE));
}

/** Such as `vite` or `server.js`. The other arguments may hold a secret. */
function programOf(pid: number): string {
  const [path = '', ...args] = readProc(`${pid}/cmdline`).split('\0');
  // A process may have put a title in place of its arguments, such as `next-server (v15)`.
  const program = /^[\w.+-]*/.exec(path.startsWith('/') ? basename(path) : path.replace(/^\S*\//, ''))?.[0] || 'server';
  const script = INTERPRETERS.test(program) && args.find((word) => /^(?!-)[^=:]*[./][\w.-]+$/.test(word));
  return (script ? basename(script) : program).slice(0, MAX_PROGRAM_CHARS);
}

/** By socket, the processes that have it open. */
function holdersOf(sockets: string[]): Map<string | undefined, number[]> {
  const holders = new Map<string | undefined, number[]>(sockets.map((socket) => [socket, []]));
  for (const pid of listPids())
    for (const descriptor of namesIn(`/proc/${pid}/fd`))
      holders.get(readProcLink(`${pid}/fd/${descriptor}`))?.push(pid);
  return holders;
}

/** Only a server of the agent's commands has a `program`. */
export function describeListeners(sockets: ListeningSocket[]): ListeningPort[] {
  const holders = holdersOf(sockets.map(({ name }) => name));
  return [...Map.groupBy(sockets, ({ port }) => port)].map(([port, ofPort]) => {
    const pids = ofPort.flatMap(({ name }) => holders.get(name) ?? []).filter((pid) => findProcess(pid));
    const [first] = pids;
    // A command may have inherited a socket of the CLI's.
    return { port, program: first !== undefined && pids.every(isOfCommand) ? programOf(first) : undefined };
  });
}
