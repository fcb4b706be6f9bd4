import { execFile } from 'node:child_process';
import { readdir, readFile, readlink } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { hasProcFs } from './processes';

const SAMPLE_MS = 500;
/** Linux reports CPU time in hundredths of a second. */
const TICK_MS = 10;
const LISTENING = '0A';

export interface Usage {
  /** Negative for a process that has just ended, whose whole time has gone to its parent. */
  cpuPercent: number;
  memoryKb: number;
  ports: number[];
}

const readProc = (path: string): Promise<string> => readFile(`/proc/${path}`, 'utf8').catch(() => '');

/** The CPU time of a process and of its children that have ended. */
async function cpuMsOf(pid: number): Promise<number> {
  const stat = await readProc(`${pid}/stat`);
  const ticks = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15)
    .map(Number);
  return ticks.reduce((sum, each) => sum + each, 0) * TICK_MS;
}

/** The listening ports, by the name that a descriptor of the socket links to. */
async function listeningPorts(): Promise<Map<string, number>> {
  const tables = await Promise.all(['net/tcp', 'net/tcp6'].map(readProc));
  const rows = tables.flatMap((table) => table.split('\n').map((row) => row.trim().split(/\s+/)));
  return new Map(
    rows
      .filter((row) => row[3] === LISTENING)
      .map((row) => [`socket:[${row[9]}]`, Number.parseInt(row[1]?.split(':')[1] ?? '', 16)]),
  );
}

async function fromProcFs(pid: number, listening: Map<string, number>): Promise<Usage> {
  const [before, start] = [await cpuMsOf(pid), performance.now()];
  await delay(SAMPLE_MS);
  const cpuPercent = (((await cpuMsOf(pid)) - before) / (performance.now() - start)) * 100;
  const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
  const targets = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')));
  const memoryKb = Number(/^Pss:\s*(\d+)/m.exec(await readProc(`${pid}/smaps_rollup`))?.[1] ?? 0);
  return { cpuPercent, memoryKb, ports: targets.flatMap((target) => listening.get(target) ?? []) };
}

/** `ps` and `lsof` exit 1 when nothing matches, so the exit code is ignored. */
export const outputOf = (file: string, args: string[]): Promise<string> =>
  new Promise((resolve) => execFile(file, args, { env: { LC_ALL: 'C' } }, (_, stdout) => resolve(stdout)));

async function fromTools(pid: number): Promise<Usage> {
  const [figures, sockets] = await Promise.all([
    outputOf('/bin/ps', ['-p', `${pid}`, '-o', '%cpu=,rss=']),
    outputOf('/usr/sbin/lsof', ['-nP', '-a', '-p', `${pid}`, '-iTCP', '-sTCP:LISTEN', '-Fn']),
  ]);
  const [cpuPercent = 0, memoryKb = 0] = figures.trim().split(/\s+/).map(Number);
  return { cpuPercent, memoryKb, ports: [...sockets.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port)) };
}

/** For each group of processes, what each of them uses. */
export async function usageOf(groups: number[][]): Promise<Usage[][]> {
  const listening = hasProcFs ? await listeningPorts() : undefined;
  return Promise.all(
    groups.map((pids) => Promise.all(pids.map((pid) => (listening ? fromProcFs(pid, listening) : fromTools(pid))))),
  );
}
