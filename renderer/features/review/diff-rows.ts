import type { Hunk } from '../../../shared/contract/review/schemas';

/** Lines are highlighted in runs of this many, so that multi-line comments work and only visible runs cost time. */
const RUN_LINES = 50;

export interface Line {
  sign: '+' | '-' | ' ';
  text: string;
  oldNumber?: number;
  number?: number;
  /** The run of lines on its side of the diff that it belongs to, and its index in that run. */
  run: string[];
  at: number;
  lacksNewline?: boolean;
}

/** In a unified diff a row has one line. In a split one it has two sides, of which one can be empty. */
export type DiffRow = { hunk: Hunk } | { sides: (Line | undefined)[] };

function linesOf(hunk: Hunk): Line[] {
  const lines: Line[] = [];
  const old = { number: hunk.oldStart, run: [] as string[] };
  const now = { number: hunk.newStart, run: [] as string[] };
  for (const raw of hunk.lines) {
    const sign = raw[0];
    if (sign !== '+' && sign !== '-' && sign !== ' ') {
      Object.assign(lines.at(-1) ?? {}, { lacksNewline: true });
      continue;
    }
    const text = raw.slice(1).replace(/\r$/, '');
    for (const side of { '-': [old], '+': [now], ' ': [old, now] }[sign]) {
      if (side.run.length === RUN_LINES) side.run = [];
      side.run.push(text);
    }
    const { run } = sign === '-' ? old : now;
    lines.push({
      sign,
      text,
      run,
      at: run.length - 1,
      oldNumber: sign === '+' ? undefined : old.number++,
      number: sign === '-' ? undefined : now.number++,
    });
  }
  return lines;
}

/** Each added line goes beside the removed one that it most likely replaces. */
function paired(lines: Line[]): DiffRow[] {
  const rows: { sides: (Line | undefined)[] }[] = [];
  let unpaired = 0;
  for (const line of lines) {
    const beside = line.sign === '+' ? rows[unpaired] : undefined;
    if (beside) beside.sides[1] = line;
    else rows.push({ sides: [line.sign === '+' ? undefined : line, line.sign === '-' ? undefined : line] });
    if (line.sign !== '-') unpaired = beside ? unpaired + 1 : rows.length;
  }
  return rows;
}

export function diffRows(hunks: Hunk[], isSplit: boolean): DiffRow[] {
  return hunks.flatMap((hunk) => [
    { hunk },
    ...(isSplit ? paired(linesOf(hunk)) : linesOf(hunk).map((line) => ({ sides: [line] }))),
  ]);
}
