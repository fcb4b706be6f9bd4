import type { LineRange } from '../../shared/contract/radar/schemas';
import { asLines, type Git } from './run';

const MAX_CONFLICT_BYTES = 5_000_000;
/** Their ids go on a command line. */
const BLOBS_PER_SEARCH = 1000;
const MARKERS = ['-E', '-e', '^(<{7} |={7}|>{7} )'];
const PLAIN_OUTPUT = ['--no-color', '--no-column', '--no-recurse-submodules', '--text', '-n', '-z', '-H'];

type NumberedLine = [number: number, text: string];

/** The lines within conflict markers in a merged file, numbered as if our side had won. Only the markers are needed. */
export function markedLines(lines: NumberedLine[]): LineRange[] {
  const ranges: LineRange[] = [];
  let skipped = 0;
  let first: number | undefined;
  let theirsFrom: number | undefined;
  for (const [number, text] of lines) {
    if (theirsFrom !== undefined) {
      if (/^>{7} /.test(text)) [skipped, theirsFrom] = [skipped + number - theirsFrom + 1, undefined];
    } else if (/^<{7} /.test(text)) first = number - skipped++;
    else if (first !== undefined && /^={7}\r?$/.test(text)) {
      ranges.push([first, Math.max(first, number - 1 - skipped)]);
      [first, theirsFrom] = [undefined, number];
    }
  }
  return ranges;
}

/** The conflicts in each of many files of merged trees, from a few processes. A huge file or a folder has none. */
export async function conflictLines(git: Git, files: { tree: string; path: string }[]): Promise<LineRange[][]> {
  if (files.length === 0) return [];
  const input = asLines(files.map(({ tree, path }) => (/[\r\n]/.test(path) ? tree : `${tree}:${path}`)));
  const blobs = (await git.lines(['cat-file', '--buffer', '--batch-check'], { input })).map((line) => {
    const [, id, size] = /^(\w+) blob (\d+)$/.exec(line) ?? [];
    return Number(size) <= MAX_CONFLICT_BYTES ? id : undefined;
  });
  const markers = new Map(blobs.flatMap((id): [string, NumberedLine[]][] => (id ? [[id, []]] : [])));
  const ids = [...markers.keys()];
  while (ids.length > 0) {
    const search = ['grep', '--threads=1', ...PLAIN_OUTPUT, ...MARKERS, ...ids.splice(0, BLOBS_PER_SEARCH), '--'];
    for (const line of await git.lines(search, { expect: [1] })) {
      const [id = '', number, text = ''] = line.split('\0');
      markers.get(id)?.push([Number(number), text]);
    }
  }
  return blobs.map((id) => markedLines(markers.get(id ?? '') ?? []));
}
