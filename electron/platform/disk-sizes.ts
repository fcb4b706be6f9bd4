import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { MusterError } from '../../shared/contract/errors';
import { spawnLowPriority } from './low-priority';
import { signalProcess } from './spawn';

const PATHS_PER_RUN = 200;
/** One line for each path. `du` follows no link, and gives a total even where it cannot read everything. */
const MEASURE = 'for path; do size=$(du -skx "$path"); echo "${size%%[!0-9]*}"; done';

/** The bytes that each file or folder takes on disk. Another process walks them, at a low priority. */
export async function diskSizes(paths: string[], signal: AbortSignal): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  const due = [...new Set(paths)].filter((path) => existsSync(path));
  while (due.length > 0) {
    signal.throwIfAborted();
    const batch = due.splice(0, PATHS_PER_RUN);
    const child = spawnLowPriority(MEASURE, batch, 'pipe').on('error', () => {});
    const stop = (): unknown => child.pid && signalProcess(-child.pid, 'SIGTERM');
    signal.addEventListener('abort', stop);
    const output = child.stdout ? await text(child.stdout).catch(() => '') : '';
    signal.removeEventListener('abort', stop);
    const lines = output.split('\n').slice(0, -1);
    if (lines.length !== batch.length)
      throw new MusterError('unreadable', 'Muster could not measure its folders with du.');
    for (const [at, path] of batch.entries()) sizes.set(path, Number(lines[at]) * 1024);
  }
  return sizes;
}
