// xterm checks each character's width, and whether it joins, wraps or is in a link. That is a third of a flood's cost.
import type { Terminal } from '@xterm/headless';

interface Line {
  getWidth(x: number): number;
  setCellFromCodepoint(x: number, code: number, width: number, style: unknown): void;
}

/** Not in xterm's public API. The version is pinned, and a test compares every cell with what xterm alone makes. */
interface InputHandler {
  print(codes: Uint32Array, start: number, end: number): void;
  _activeBuffer: { x: number; y: number; ybase: number; lines: { get(y: number): Line } };
  _curAttrData: unknown;
  _charsetService: { charset?: object };
  _coreService: { modes: { insertMode: boolean } };
  _getCurrentLinkId(): number;
  _parser: { precedingJoinState: number };
}

const LAST_PLAIN_CODE = 0x7e;
/** xterm's join state after a character that was one cell wide and joined nothing. */
const AFTER_NARROW = 2;

/** Puts ASCII that fits in its line straight into the cells, and leaves all other text to xterm. */
export function addPlainTextFastPath(terminal: Terminal): void {
  const handler = (terminal as unknown as { _core: { _inputHandler: InputHandler } })._core._inputHandler;
  const printAny = handler.print.bind(handler);
  handler.print = (codes, start, end) => {
    const buffer = handler._activeBuffer;
    const { x } = buffer;
    const line = buffer.lines.get(buffer.ybase + buffer.y);
    const after = x + end - start;
    const splitsNoWideCell = after < terminal.cols && (x === 0 || line.getWidth(x - 1) < 2) && line.getWidth(after) > 0;
    const hasMode = handler._charsetService.charset || handler._coreService.modes.insertMode;
    if (!splitsNoWideCell || hasMode || handler._getCurrentLinkId() || !isPlain(codes, start, end))
      return printAny(codes, start, end);
    for (let at = start; at < end; at++)
      line.setCellFromCodepoint(x + at - start, codes[at] as number, 1, handler._curAttrData);
    buffer.x = after;
    handler._parser.precedingJoinState = AFTER_NARROW;
  };
}

function isPlain(codes: Uint32Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if ((codes[at] as number) > LAST_PLAIN_CODE) return false;
  return start < end;
}
