import { closeSync, type FSWatcher, openSync, readdirSync, readSync, statSync, watch } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;
const ANY_NAME = '*';

export interface FileLine {
  /** Absent for a line over the limit. */
  text?: string;
  /** The offset just past its newline. */
  end: number;
}

export function sizeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.size;
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The whole lines of a file from an offset on. A last line without its newline is left for later. */
export function* linesFrom(path: string, offset: number, maxLineBytes: number): Generator<FileLine> {
  const file = openSync(path, 'r');
  try {
    let pieces: Buffer[] = [];
    let lineStart = offset;
    for (let position = offset; ; ) {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      let chunk = buffer.subarray(0, readSync(file, buffer, 0, CHUNK_BYTES, position));
      if (chunk.length === 0) return;
      for (let newline = chunk.indexOf(NEWLINE); newline >= 0; newline = chunk.indexOf(NEWLINE)) {
        position += newline + 1;
        const fits = position - lineStart <= maxLineBytes;
        yield {
          text: fits ? Buffer.concat([...pieces, chunk.subarray(0, newline)]).toString() : undefined,
          end: position,
        };
        chunk = chunk.subarray(newline + 1);
        pieces = [];
        lineStart = position;
      }
      position += chunk.length;
      if (position - lineStart <= maxLineBytes) pieces.push(chunk);
    }
  } finally {
    closeSync(file);
  }
}

/** Watches a file, which may not exist yet, nor may its folders. Returns the function that stops watching. */
export function watchFile(path: string, onChange: () => void): () => void {
  let watcher: FSWatcher | undefined;
  let watched: string | undefined;
  const watchNearestFolder = (): void => {
    let folder = dirname(path);
    while (sizeOf(folder) === undefined) folder = dirname(folder);
    if (folder === watched) return;
    const [next] = relative(folder, path).split(sep);
    watched = folder;
    watcher?.close();
    watcher = watch(folder, (_event, name) => {
      if (name !== null && name !== next && next !== ANY_NAME) return;
      watchNearestFolder();
      onChange();
    }).on('error', () => watcher?.close());
    // The next folder may have appeared before the watch began.
    watchNearestFolder();
  };
  watchNearestFolder();
  return () => watcher?.close();
}

/** Watches every file in a folder in the same way. */
export const watchFolder = (folder: string, onChange: () => void): (() => void) =>
  watchFile(join(folder, ANY_NAME), onChange);
