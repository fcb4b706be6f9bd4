import { renameSync, writeFileSync } from 'node:fs';

function replaceJson(path: string, value: unknown, flush: boolean): void {
  writeFileSync(`${path}.new`, `${JSON.stringify(value, undefined, 2)}\n`, { mode: 0o600, flush });
  renameSync(`${path}.new`, path);
}

/** Only its owner can read it, and a crash leaves the old file or the new one. */
export const writePrivateJson = (path: string, value: unknown): void => replaceJson(path, value, true);

/** The same for a file that only running processes need. A sync to the disk would hold the thread for tens of milliseconds. */
export const writeRuntimeJson = (path: string, value: unknown): void => replaceJson(path, value, false);
