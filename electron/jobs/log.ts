import { closeSync, openSync, readFileSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';

const MAX_LOG_BYTES = 4_000_000;
const KEPT_START_BYTES = 500_000;
const KEPT_END_BYTES = 1_500_000;
const CUT = Buffer.from('\n… output was cut here\n');

/** A job's output in a file of bounded size, which keeps the start and the end. */
export class JobLog {
  private readonly path: string;
  private descriptor: number;
  private size = 0;

  constructor(path: string) {
    this.path = path;
    this.descriptor = openSync(path, 'w', 0o600);
  }

  write(chunk: Buffer): void {
    try {
      this.size += writeSync(this.descriptor, chunk);
      if (this.size > MAX_LOG_BYTES) this.cut();
    } catch {
      // With the disk full the job goes on, and its exit code still counts.
    }
  }

  private cut(): void {
    const whole = readFileSync(this.path);
    const kept = Buffer.concat([whole.subarray(0, KEPT_START_BYTES), CUT, whole.subarray(-KEPT_END_BYTES)]);
    writeFileSync(`${this.path}.cut`, kept, { mode: 0o600 });
    renameSync(`${this.path}.cut`, this.path);
    closeSync(this.descriptor);
    this.descriptor = openSync(this.path, 'a');
    this.size = kept.length;
  }
}

/** Reads a log as plain text. A line that was redrawn, such as a progress bar, has only its last version. */
export async function readLog(path: string): Promise<string> {
  const lines = stripVTControlCharacters(await readFile(path, 'utf8').catch(() => '')).split('\n');
  return lines
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .trimEnd();
}
