import { SerializeAddon } from '@xterm/addon-serialize';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { type IBufferLine, Terminal } from '@xterm/headless';
import type { Size } from '../../../shared/contract/agents/terminal';
import { SCROLLBACK_LINES } from '../../../shared/contract/limits';
import { ParkedLines } from './parked-lines';
import { addPlainTextFastPath } from './plain-text';
import { type Line, reuseLine } from './spare-lines';

/** The parts of xterm's core that its public API leaves out. The version is pinned, and tests cover each. */
interface Core {
  writeSync(data: Uint8Array): void;
  buffer: { scrollTop: number; scrollBottom: number };
  buffers: {
    normal: {
      ybase: number;
      ydisp: number;
      savedY: number;
      lines: { get(at: number): Line; set(at: number, line: undefined): void; trimStart(count: number): void };
    };
  };
  coreService: { isCursorHidden: boolean; decPrivateModes: { cursorStyle?: string; cursorBlink?: boolean } };
  coreMouseService: { activeEncoding: string };
  _inputHandler: { _parser: { currentState: number } };
}

/** These lines are never parked. A terminal that grows takes lines back from them, and a new view starts with them. */
export const RECENT_LINES = 200;
/** About a millisecond's work. */
export const BLOCK_LINES = 100;
const PARSER_GROUND = 0;
const MAX_UNFINISHED_CHARS = 100_000;
const MOUSE_ENCODINGS: Record<string, string> = { SGR: '\x1b[?1006h', SGR_PIXELS: '\x1b[?1016h' };
const STEADY_CURSORS: Record<string, number> = { block: 2, underline: 4, bar: 6 };

/** What a terminal shows, kept without a window. Writes are parsed at once, so reads and resizes are always in order. */
export class Emulator {
  readonly terminal: Terminal;
  private readonly core: Core;
  private readonly serializer = new SerializeAddon();
  private readonly parked = new ParkedLines();
  /** The start of an escape sequence whose end has not been written yet. */
  private unfinished = '';

  constructor(size: Size) {
    this.terminal = new Terminal({ ...size, scrollback: SCROLLBACK_LINES, allowProposedApi: true, logLevel: 'off' });
    this.core = (this.terminal as unknown as { _core: Core })._core;
    this.terminal.loadAddon(this.serializer);
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    addPlainTextFastPath(this.terminal);
    const forget = (isErased: boolean): false => {
      if (isErased) this.parked.keep(0);
      return false;
    };
    const { parser, buffer } = this.terminal;
    parser.registerEscHandler({ final: 'c' }, () => forget(true));
    for (const prefix of [undefined, '?'])
      parser.registerCsiHandler({ prefix, final: 'J' }, ([what]) =>
        forget(what === 3 && buffer.active.type === 'normal'),
      );
  }

  get size(): Size {
    return { cols: this.terminal.cols, rows: this.terminal.rows };
  }

  get scrollbackLines(): number {
    return this.parked.count + this.core.buffers.normal.ybase;
  }

  get canPark(): boolean {
    return this.core.buffers.normal.ybase >= RECENT_LINES + BLOCK_LINES;
  }

  write(data: string): void {
    // xterm decodes bytes faster than it does a string.
    this.core.writeSync(Buffer.from(data));
    this.parked.keep(SCROLLBACK_LINES - this.core.buffers.normal.ybase);
    if (this.core._inputHandler._parser.currentState === PARSER_GROUND) {
      this.unfinished = '';
      return;
    }
    const start = data.lastIndexOf('\x1b');
    this.unfinished = (start < 0 ? this.unfinished + data : data.slice(start)).slice(0, MAX_UNFINISHED_CHARS);
  }

  /** Moves a block of the oldest lines out of xterm. False if there are too few. */
  parkSome(): boolean {
    const { normal } = this.core.buffers;
    if (!this.canPark) return false;
    const lines = Array.from({ length: BLOCK_LINES + 1 }, (_, y) => this.terminal.buffer.normal.getLine(y));
    const range = { start: 0, end: BLOCK_LINES - 1 };
    const drawn = this.serializer.serialize({ range, excludeAltBuffer: true, excludeModes: true });
    const data = `${drawn}\x1b[0m${lines.at(-1)?.isWrapped ? '' : '\r\n'}`;
    this.parked.add(BLOCK_LINES, { data, text: textOf(lines).slice(0, -1).join('') });
    for (let y = 0; y < BLOCK_LINES; y++) {
      reuseLine(normal.lines.get(y));
      normal.lines.set(y, undefined);
    }
    normal.lines.trimStart(BLOCK_LINES);
    for (const place of ['ybase', 'ydisp', 'savedY'] as const) normal[place] = Math.max(0, normal[place] - BLOCK_LINES);
    return true;
  }

  /** Output that brings a fresh terminal of this size to this state, ready for the next write. By default with all its scrollback. */
  snapshot(scrollback?: number): string {
    const older = scrollback === undefined ? this.parkedOutput() : '';
    return older + this.serializer.serialize({ scrollback }) + this.unserializedModes() + this.unfinished;
  }

  /** The screen without modes, for a process that is gone and reads no mouse or focus reports. */
  finalSnapshot(): string {
    return `${this.parkedOutput()}${this.serializer.serialize({ excludeModes: true })}\x1b[?25l`;
  }

  text(withScrollback: boolean): string {
    const { active, normal } = this.terminal.buffer;
    const history = withScrollback ? Array.from({ length: normal.baseY }, (_, y) => normal.getLine(y)) : [];
    const lines = [
      ...history,
      ...Array.from({ length: this.terminal.rows }, (_, y) => active.getLine(active.baseY + y)),
    ];
    return ((withScrollback ? this.parked.read('text') : '') + textOf(lines).join('')).trimEnd();
  }

  screenLines(): { lines: string[]; solidLines: string[]; cursorColumn: number } {
    const { active } = this.terminal.buffer;
    const rows = Array.from({ length: this.terminal.rows }, (_, y) => active.getLine(active.baseY + y) ?? []).flat();
    return {
      lines: rows.map((row) => row.translateToString().trimEnd()),
      solidLines: rows.map(solidText),
      cursorColumn: active.cursorX,
    };
  }

  private parkedOutput(): string {
    // With no scrollback of its own, xterm's serialized output assumes that it starts at the top.
    const needsTop = this.parked.count > 0 && this.core.buffers.normal.ybase === 0;
    return this.parked.read('data') + (needsTop ? `${'\n'.repeat(this.terminal.rows - 1)}\x1b[H` : '');
  }

  private unserializedModes(): string {
    const { buffer, coreService, coreMouseService } = this.core;
    const { cursorStyle = '', cursorBlink } = coreService.decPrivateModes;
    const { cursorX, cursorY } = this.terminal.buffer.active;
    const steadyCursor = STEADY_CURSORS[cursorStyle];
    const hasRegion = buffer.scrollTop > 0 || buffer.scrollBottom < this.terminal.rows - 1;
    const row = cursorY + 1 - (this.terminal.modes.originMode ? buffer.scrollTop : 0);
    return [
      MOUSE_ENCODINGS[coreMouseService.activeEncoding],
      coreService.isCursorHidden && '\x1b[?25l',
      steadyCursor && `\x1b[${steadyCursor - (cursorBlink ? 1 : 0)} q`,
      hasRegion && `\x1b[${buffer.scrollTop + 1};${buffer.scrollBottom + 1}r`,
      // Past the last column the cursor waits to wrap, which no position can say.
      (hasRegion || cursorX < this.terminal.cols) && `\x1b[${row};${cursorX + 1}H`,
    ]
      .filter(Boolean)
      .join('');
  }
}

/** The text of each line, with a newline unless the next line continues it. */
function textOf(lines: (IBufferLine | undefined)[]): (string | undefined)[] {
  return lines.map((line, y) =>
    lines[y + 1]?.isWrapped ? line?.translateToString(true) : `${line?.translateToString(true).trimEnd()}\n`,
  );
}

function solidText(line: IBufferLine): string {
  const cells = Array.from({ length: line.length }, (_, x) => line.getCell(x));
  return cells
    .map((cell) => (cell?.isDim() ? ' ' : cell?.getChars() || ' '))
    .join('')
    .trimEnd();
}
