// xterm makes a buffer for each new line, outside the heap. Those of parked lines would pile up between collections.

/** Not in xterm's public API. The version is pinned, and a test compares every cell with what xterm alone makes. */
export interface Line {
  length: number;
  clone(): Line;
  copyFrom(line: Line): void;
}

const MAX_SPARE_LINES = 1000;

const spare: Line[] = [];
let isReusing = false;

/** Nothing may use the line afterwards. It becomes a new line of any terminal. */
export function reuseLine(line: Line): void {
  if (spare.length < MAX_SPARE_LINES) spare.push(line);
  if (isReusing) return;
  isReusing = true;
  const shared = Object.getPrototypeOf(line) as Line;
  const { clone } = shared;
  shared.clone = function (this: Line): Line {
    const reused = spare.pop();
    reused?.copyFrom(this);
    return reused ?? clone.call(this);
  };
}

export function dropSpareLines(): void {
  spare.length = 0;
}
