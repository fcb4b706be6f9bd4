import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { uptime } from 'node:os';
import type { ProcessIdentity } from './process-identity';

export interface ProcessEntry extends ProcessIdentity {
  parent: number;
  /** The session on Linux, and the process group where `ps` does not report sessions. */
  leader: number;
  /** The process group in the foreground of its terminal. */
  foreground: number;
  /** Read when first needed. */
  variables?: string;
}

/** The system gives a process's start in hundredths of a second. */
export const START_TIME_SLACK_MS = 20;

export const hasProcFs = process.platform === 'linux';

export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

export function readProcLink(path: string): string | undefined {
  try {
    return readlinkSync(`/proc/${path}`);
  } catch {
    return undefined;
  }
}

/** Linux only. */
export const listPids = (): number[] => readdirSync('/proc').map(Number).filter(Boolean);

/** It changes whenever a process starts. Linux only. */
export const newestPid = (): string => readProc('loadavg').split(' ').at(-1) ?? '';

/** The fields of a process's or a thread's `stat`, from its state on. None if it is gone. */
export function statFields(folder: string): string[] {
  const stat = readProc(`${folder}/stat`);
  // The name in brackets may hold spaces and brackets itself.
  return stat ? stat.slice(stat.lastIndexOf(')') + 2).split(' ') : [];
}

/** Whether a process has lost its parent in a sandbox, where it then becomes a child of that sandbox's first process. */
export function isOrphanInSandbox({ pid, parent }: ProcessEntry): boolean {
  const pidInside = (of: number): string | undefined => /^NSpid:\s+\d+.*\s(\d+)$/m.exec(readProc(`${of}/status`))?.[1];
  return pidInside(parent) === '1' && pidInside(pid) !== '2';
}

let bootId: string | undefined;

function fromProcFs(pid: number): ProcessEntry | undefined {
  const fields = statFields(`${pid}`);
  // The state is the main thread's. The process keeps its files and locks until its other threads have exited too.
  const isZombie = fields[0] === 'Z' && Number(fields[17]) <= 1;
  if (fields.length === 0 || isZombie || fields[0] === 'X') return undefined;
  bootId ??= readProc('sys/kernel/random/boot_id').trim();
  return {
    pid,
    startTime: `${bootId}:${fields[19]}`,
    parent: Number(fields[1]),
    leader: Number(fields[3]),
    foreground: Number(fields[5]),
  };
}

export const ps = (...args: string[]): string => output('/bin/ps', ...args);

function output(program: string, ...args: string[]): string {
  try {
    return execFileSync(program, args, { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' } });
  } catch {
    // It exits 1 when no process matches.
    return '';
  }
}

function fromPs(...selection: string[]): ProcessEntry[] {
  return ps(...selection, '-o', 'pid=,ppid=,pgid=,tpgid=,stat=,lstart=')
    .split('\n')
    .flatMap((line) => {
      const [pid, parent, leader, foreground, state, ...start] = line.trim().split(/\s+/);
      if (!state || state.startsWith('Z')) return [];
      const ids = { pid: Number(pid), parent: Number(parent), leader: Number(leader), foreground: Number(foreground) };
      return [{ ...ids, startTime: start.join(' ') }];
    });
}

/** A live process. A zombie counts as gone. */
export function findProcess(pid: number): ProcessEntry | undefined {
  return hasProcFs ? fromProcFs(pid) : fromPs('-p', String(pid))[0];
}

export function listProcesses(): ProcessEntry[] {
  if (!hasProcFs) return fromPs('-ax');
  return listPids().flatMap((pid) => fromProcFs(pid) ?? []);
}

const RECENT_MS = 200;
let recent: { at: number; listed: ProcessEntry[] } | undefined;

/** One listing serves all that sample at about the same time. */
export function recentProcesses(): ProcessEntry[] {
  if (!recent || performance.now() - recent.at > RECENT_MS) recent = { listed: listProcesses(), at: performance.now() };
  return recent.listed;
}

export function isAlive({ pid, startTime }: ProcessIdentity): boolean {
  return findProcess(pid)?.startTime === startTime;
}

/** Linux counts a start in hundredths of a second since the boot, and `ps` gives a date. */
export function startedAt({ startTime }: ProcessIdentity): number {
  if (!hasProcFs) return Date.parse(`${startTime} UTC`);
  return Date.now() - uptime() * 1000 + Number(startTime.split(':')[1]) * 10;
}

export function commandLine(pid: number): string {
  const line = hasProcFs ? readProc(`${pid}/cmdline`).replaceAll('\0', ' ') : ps('-p', String(pid), '-o', 'command=');
  return line.trim();
}

/** The environment that a process was started with, each variable between NULs. Linux only. */
function variablesOf(entry: ProcessEntry): string {
  entry.variables ??= hasProcFs ? `\0${readProc(`${entry.pid}/environ`)}` : '';
  return entry.variables;
}

/** The processes whose working directory is this folder or below it. Linux only. */
export function processesIn(folder: string): number[] {
  const isThere = (pid: number): boolean => readProcLink(`${pid}/cwd`)?.concat('/').startsWith(`${folder}/`) === true;
  return hasProcFs ? listProcesses().flatMap(({ pid }) => (isThere(pid) ? pid : [])) : [];
}

export interface ProcessTree {
  roots: ProcessIdentity[];
  /** `NAME=value` in the environment of members that left their session and lost their parent. */
  mark?: string;
}

export const rootPids = (tree: ProcessTree | undefined): number[] => tree?.roots.map(({ pid }) => pid) ?? [];

export function treeMembers({ roots, mark }: ProcessTree, listed = listProcesses()): ProcessEntry[] {
  const all = listed.filter(({ pid }) => pid !== process.pid);
  const startTimes = new Map(all.map(({ pid, startTime }) => [pid, startTime]));
  const members = new Set(
    roots.filter(({ pid, startTime }) => startTimes.get(pid) === startTime).map(({ pid }) => pid),
  );
  if (mark) for (const entry of all) if (variablesOf(entry).includes(`\0${mark}\0`)) members.add(entry.pid);
  // A set's iterator also visits what is added meanwhile.
  for (const member of members) {
    for (const { pid, parent, leader } of all) if (parent === member || leader === member) members.add(pid);
  }
  return all.filter(({ pid }) => members.has(pid));
}

/** Whether the process is one of the roots, is in the session of one, or carries the mark. */
export function belongsTo(entry: ProcessEntry, { roots, mark }: ProcessTree): boolean {
  const isOf = (root: ProcessIdentity): boolean =>
    root.pid === entry.pid ? root.startTime === entry.startTime : root.pid === entry.leader;
  return roots.some(isOf) || (mark !== undefined && variablesOf(entry).includes(`\0${mark}\0`));
}

/** Linux only. */
export const pidNamespaceOf = (pid: number | 'self'): string | undefined => readProcLink(`${pid}/ns/pid`);

/**
 * A process and its ancestors, and then those of their sessions' leaders, which stand in for a parent that has ended.
 * A pid from a sandbox's own namespace means nothing here, so any process of that namespace is taken.
 */
export function ancestryOf(pid: number, namespace: string | undefined): ProcessEntry[] {
  const isForeign = namespace !== undefined && namespace !== pidNamespaceOf('self');
  const start = isForeign ? listProcesses().find((entry) => pidNamespaceOf(entry.pid) === namespace)?.pid : pid;
  const line = parentChain(start ?? 0);
  const leaders = new Set(line.map(({ leader }) => leader)).difference(new Set(line.map((entry) => entry.pid)));
  return [...line, ...[...leaders].flatMap((leader) => parentChain(leader))];
}

/** One variable of the environment that a process was started with. Linux only. */
export function variableOf(entry: ProcessEntry, name: string): string | undefined {
  return variablesOf(entry).split(`\0${name}=`)[1]?.split('\0')[0];
}

/** The process itself, its parent, and so on. */
export function parentChain(pid: number): ProcessEntry[] {
  const entry = pid > 1 ? findProcess(pid) : undefined;
  return entry ? [entry, ...parentChain(entry.parent)] : [];
}

/** Linux hands out /proc/locks by the page, and skips a lock if any other is released between two pages. */
const LOCKS_PAGE_CHARS = 3900;
const MAX_LOCKS_READINGS = 3;

/** The process that holds a lock on a file, found without taking the lock. */
export function lockHolder(path: string): number | undefined {
  const inode = statSync(path, { throwIfNoEntry: false })?.ino;
  if (inode === undefined) return undefined;
  if (!hasProcFs) return Number.parseInt(output('/usr/sbin/lsof', '-t', '--', path), 10) || undefined;
  const line = new RegExp(`^\\d+: FLOCK +\\w+ +WRITE (\\d+) \\w+:\\w+:${inode} `, 'm');
  for (let reading = 1; ; reading++) {
    const locks = readProc('locks');
    const pid = Number(line.exec(locks)?.[1]) || undefined;
    if (pid || locks.length < LOCKS_PAGE_CHARS || reading === MAX_LOCKS_READINGS) return pid;
  }
}
