import { renameSync, writeFileSync } from 'node:fs';

/** Only its owner can read it, and a crash leaves the old file or the new one. */
export function writePrivateJson(path: string, value: unknown): void {
  writeFileSync(`${path}.new`, `${JSON.stringify(value, undefined, 2)}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}
