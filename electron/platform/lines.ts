import type { Readable, Writable } from 'node:stream';

/** Calls `onLine` for each line of a UTF-8 stream. A line over `maxChars` is skipped and reported to `onTooLong`. */
export function readLines(
  stream: Readable,
  maxChars: number,
  onLine: (line: string) => void,
  onTooLong: () => void,
): void {
  let partial = '';
  let skipping = false;
  const take = (text: string): void => {
    if (skipping) return;
    partial += text;
    if (partial.length <= maxChars) return;
    partial = '';
    skipping = true;
    onTooLong();
  };
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const pieces = chunk.split('\n');
    const rest = pieces.pop() ?? '';
    for (const piece of pieces) {
      take(piece);
      const line = partial;
      partial = '';
      skipping = false;
      if (line) onLine(line);
    }
    take(rest);
  });
}

export function writeJsonLine(stream: Writable, value: unknown): void {
  if (stream.writable) stream.write(`${JSON.stringify(value)}\n`);
}

/** The value of a JSON text, or undefined where it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
