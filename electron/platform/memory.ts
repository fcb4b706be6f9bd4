// Reads how much memory processes hold that the system cannot simply drop, and how much is left.
import { readFile } from 'node:fs/promises';
import { freemem, totalmem } from 'node:os';
import { hasProcFs, ps, readProc } from './processes';
import { outputOf } from './usage';

const KB = 1024;
const UNITS = 'BKMGT';

export const MB = KB * KB;

/** 740 MB, 2.5 GB. */
export const memoryText = (bytes: number): string =>
  bytes < 1000 * MB ? `${Math.round(bytes / MB)} MB` : `${Number((bytes / MB / KB).toFixed(1))} GB`;

const sumOf = (text: string, fields: RegExp): number =>
  text.matchAll(fields).reduce((sum, [, kb]) => sum + Number(kb) * KB, 0);

/** Cheap, and never too low. A page that several processes share counts in full for each. */
export function residentBytes(pids: number[]): number[] {
  if (hasProcFs) return pids.map((pid) => sumOf(readProc(`${pid}/status`), /^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm));
  const rows = pids.length > 0 ? ps('-p', pids.join(), '-o', 'pid=,rss=').matchAll(/(\d+)\s+(\d+)/g) : [];
  const byPid = new Map([...rows].map(([, pid, kb]) => [Number(pid), Number(kb) * KB]));
  return pids.map((pid) => byPid.get(pid) ?? 0);
}

async function proportionalOf(pid: number): Promise<number> {
  const rollup = await readFile(`/proc/${pid}/smaps_rollup`, 'utf8').catch(() => undefined);
  // A process can forbid reading its maps.
  if (rollup === undefined) return residentBytes([pid])[0] ?? 0;
  // Linux before 5.3 does not tell mapped files from the rest.
  const fields = rollup.includes('Pss_Anon')
    ? /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+)/gm
    : /^(?:Pss|SwapPss):\s*(\d+)/gm;
  return sumOf(rollup, fields);
}

/** Costs more. A page that several processes share is divided among them, so the figures can be added up. */
export async function proportionalBytes(pids: number[]): Promise<number[]> {
  if (hasProcFs) return Promise.all(pids.map(proportionalOf));
  const rows = (await outputOf('/usr/bin/top', ['-l', '1', '-stats', 'pid,mem'])).matchAll(
    /^(\d+)\S*\s+(\d+)([BKMGT])/gm,
  );
  const byPid = new Map(
    rows.map(([, pid, size, unit = '']) => [Number(pid), Number(size) * KB ** UNITS.indexOf(unit)]),
  );
  return pids.map((pid) => byPid.get(pid) ?? 0);
}

/** What programs can still get without swapping. On macOS free memory is always low, so this asks for its own level. */
export async function availableBytes(): Promise<number> {
  if (process.platform !== 'darwin') return freemem();
  const percent = Number.parseInt(await outputOf('/usr/sbin/sysctl', ['-n', 'kern.memorystatus_level']), 10);
  return (totalmem() * (Number.isNaN(percent) ? 100 : percent)) / 100;
}
