import { constants } from 'node:os';
import { readLines } from '../../platform/lines';
import { spawnIsolated } from '../../platform/spawn';
import type { JournalEntry, SpawnSpec } from '../protocol';

const MAX_LINE_CHARS = 16_000_000;
/** Output can arrive after the exit, and a grandchild can keep the pipes open for ever. */
const TRAILING_OUTPUT_MS = 250;

export interface HeldProcess {
  readonly pid: number;
  write(data: string): void;
  closeInput(): void;
  dispose(): void;
}

export type Recorder = (entry: JournalEntry) => void;

export function signalName(signal: number | undefined): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0];
}

export function spawnPiped({ file, args, cwd, env }: SpawnSpec, record: Recorder): HeldProcess {
  const child = spawnIsolated(file, args, { cwd, env, stdio: 'pipe' });
  // A failure to start shows as a missing pid, and a closed stdin as the exit.
  child.on('error', () => {});
  child.stdin?.on('error', () => {});
  if (child.pid === undefined) throw new Error(`${file} could not be started in ${cwd}.`);

  const dispose = (): void => {
    for (const stream of child.stdio) stream?.destroy();
  };
  for (const stream of ['stdout', 'stderr'] as const) {
    const onLine = (text: string): void => record({ type: 'line', stream, text });
    if (child[stream]) readLines(child[stream], MAX_LINE_CHARS, onLine, () => record({ type: 'gap' }));
  }
  child.once('exit', () => setTimeout(dispose, TRAILING_OUTPUT_MS));
  child.once('close', (code, signal) => record({ type: 'exit', code: code ?? 0, signal: signal ?? undefined }));
  return { pid: child.pid, write: (data) => child.stdin?.write(data), closeInput: () => child.stdin?.end(), dispose };
}
