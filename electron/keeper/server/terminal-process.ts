import { type IPty, spawn } from 'node-pty';
import type {
  ScreenSnapshot,
  Size,
  TerminalInput,
  TerminalOutput,
  TerminalTheme,
} from '../../../shared/contract/agents/terminal';
import { commandLine, findProcess } from '../../platform/processes';
import type { LastScreen, Screen, SpawnSpec, TerminalSpec } from '../protocol';
import { answerColourQueries } from './colours';
import { BLOCK_LINES, Emulator } from './emulator';
import { collectGarbageSoon } from './garbage';
import { preventEarlyHangUp } from './hang-up';
import { type HeldProcess, type Recorder, signalName } from './held-process';
import { Keyboard } from './keyboard';
import type { Backlog, ParseScheduler } from './scheduler';
import type { ScrollbackSlots } from './scrollback-slots';
import { Viewer } from './viewer';

/** Past this the pty is not read, and the program waits. The emulator parses it in a few milliseconds. */
const MAX_UNPARSED_CHARS = 32_000;
const MAX_OSC_CHARS = 16_000;
/** Long enough for a program to finish a redraw, or for a shell to hand the terminal to a job. */
const SETTLE_MS = 80;
const OUTPUT_NOTICE_MS = 5000;
const BELL_GAP_MS = 1000;
const PARK_MS = 2000;
/** With more output than this since the last check, lines would be parked only to be dropped. */
const MAX_CHARS_TO_PARK = 100_000;
/** Fewer parked blocks than this free too little for a collection. */
const BLOCKS_TO_COLLECT = 10;

export interface TerminalDeps {
  scheduler: ParseScheduler;
  slots: ScrollbackSlots;
  theme(): TerminalTheme;
  record: Recorder;
  notify(event: 'screen-changed' | 'output'): void;
}

/** The index after this many lines, or the length of a shorter text. */
function endOfLines(text: string, count: number): number {
  let end = 0;
  for (let line = 0; line < count && end < text.length; line++) end = text.indexOf('\n', end) + 1 || text.length;
  return end;
}

/** A process in a pty, with its emulator and its viewers. */
export class TerminalProcess implements HeldProcess {
  readonly pid: number;
  readonly keyboard = new Keyboard((data) => this.send(data));
  private readonly pty: IPty;
  private readonly emulator: Emulator;
  private readonly spec: TerminalSpec;
  private readonly deps: TerminalDeps;
  private readonly views = new Set<Viewer>();
  private unparsed: string[] = [];
  private unparsedChars = 0;
  private isPaused = false;
  /** False once the program has ended: node-pty drops what is unread 200 ms after that. */
  private mayPause = true;
  private hasExited = false;
  private isDisposed = false;
  private isScreenWatched = false;
  private settling: NodeJS.Timeout | undefined;
  private parking: NodeJS.Timeout | undefined;
  private recentChars = 0;
  private parkedBlocks = 0;
  private readonly parker: Backlog = { parseSome: () => this.parkSome() };
  private foreground: { group: number; command?: string } | undefined;
  private outputNoticedAt = Number.NEGATIVE_INFINITY;
  private bellAt = Number.NEGATIVE_INFINITY;

  constructor({ file, args, cwd, env }: SpawnSpec, spec: TerminalSpec, deps: TerminalDeps) {
    this.spec = spec;
    this.deps = deps;
    const size = { cols: spec.cols, rows: spec.rows };
    this.pty = spawn(file, args, { ...size, cwd, env, name: env.TERM });
    this.pid = this.pty.pid;
    preventEarlyHangUp(this.pty, () => {
      this.mayPause = false;
      this.pty.resume();
    });
    this.emulator = new Emulator(size);
    this.listenToEmulator();
    this.pty.onData((data) => this.onOutput(data));
    this.pty.onExit(({ exitCode, signal }) => {
      this.hasExited = true;
      this.parseAll();
      for (const view of this.views) view.exited();
      deps.record({ type: 'exit', code: exitCode, signal: signalName(signal) });
    });
  }

  write(data: string): void {
    this.send(data);
    // The host learns what its input led to, even where the same job still has the terminal.
    this.foreground = undefined;
    this.settleSoon();
  }

  closeInput(): void {
    if (!this.hasExited) this.pty.kill('SIGHUP');
  }

  dispose(): void {
    this.isDisposed = true;
    this.deps.slots.release(this);
    clearTimeout(this.settling);
    clearTimeout(this.parking);
    this.keyboard.release();
    this.emulator.terminal.dispose();
  }

  openView(
    send: (output: TerminalOutput) => void,
    isPartial: boolean,
  ): { input(input: TerminalInput): void; close(): void } {
    const view = new Viewer(this, send, isPartial);
    this.views.add(view);
    if (this.hasExited) view.exited();
    return {
      input: (input) => this.viewInput(view, input),
      close: () => {
        view.close();
        this.views.delete(view);
      },
    };
  }

  snapshot(scrollback?: number): ScreenSnapshot {
    this.parseAll();
    const isPartial = scrollback !== undefined && scrollback < this.emulator.scrollbackLines;
    return { ...this.emulator.size, data: this.emulator.snapshot(scrollback), isPartial };
  }

  screen(): Screen {
    this.parseAll();
    const { msSinceKeys, hasUnsentKeys } = this.keyboard;
    const bracketedPaste = this.emulator.terminal.modes.bracketedPasteMode;
    return { ...this.emulator.screenLines(), bracketedPaste, msSinceKeys, hasUnsentKeys };
  }

  text(withScrollback: boolean): string {
    this.parseAll();
    return this.emulator.text(withScrollback);
  }

  lastScreen(): LastScreen {
    const texts = { text: this.text(false), textWithScrollback: this.text(true) };
    return { ...texts, ...this.emulator.size, snapshot: this.emulator.finalSnapshot() };
  }

  watchScreen(): void {
    this.isScreenWatched = true;
  }

  parseSome(): boolean {
    if (this.mustPark()) return this.park();
    return this.parseNext(this.deps.slots.has(this)) || this.mustPark();
  }

  private mustPark(): boolean {
    if (this.isDisposed || !this.emulator.canPark) return false;
    if (!this.deps.slots.take(this)) return true;
    // The slot is given back once the terminal is quiet.
    this.parkSoon();
    return false;
  }

  /** One read of the pty can hold a thousand short lines. Unless `isWhole`, only as many are parsed as make a block. */
  private parseNext(isWhole: boolean): boolean {
    const data = this.unparsed.shift();
    if (data !== undefined) {
      const end = isWhole ? data.length : endOfLines(data, BLOCK_LINES);
      if (end < data.length) this.unparsed.unshift(data.slice(end));
      this.unparsedChars -= end;
      this.emulator.write(data.slice(0, end));
    }
    if (this.unparsed.length > 0) return true;
    if (this.isPaused) this.pty.resume();
    this.isPaused = false;
    return false;
  }

  private parseAll(): void {
    while (this.parseNext(true));
  }

  private parkSoon(): void {
    this.parking ??= setTimeout(() => {
      const isQuiet = this.recentChars <= MAX_CHARS_TO_PARK;
      this.parking = undefined;
      this.recentChars = 0;
      if (isQuiet) this.deps.scheduler.add(this.parker);
      else this.parkSoon();
    }, PARK_MS);
  }

  private parkSome(): boolean {
    if (this.isDisposed || this.recentChars > MAX_CHARS_TO_PARK) return false;
    if (this.park()) return true;
    this.deps.slots.release(this);
    return false;
  }

  private park(): boolean {
    const hasParked = this.emulator.parkSome();
    if (hasParked && ++this.parkedBlocks % BLOCKS_TO_COLLECT === 0) collectGarbageSoon();
    return hasParked;
  }

  private send(data: string | Buffer): void {
    if (this.hasExited) return;
    this.pty.write(data);
    if (this.isScreenWatched) this.settleSoon();
  }

  private onOutput(data: string): void {
    for (const view of this.views) view.output(data);
    this.unparsed.push(data);
    this.unparsedChars += data.length;
    this.recentChars += data.length;
    this.parkSoon();
    this.deps.scheduler.add(this);
    if (this.mayPause && !this.isPaused && this.unparsedChars > MAX_UNPARSED_CHARS) {
      this.isPaused = true;
      this.pty.pause();
    }
    if (this.isScreenWatched || this.spec.foreground) this.settleSoon();
    if (performance.now() - this.outputNoticedAt > OUTPUT_NOTICE_MS) {
      this.outputNoticedAt = performance.now();
      this.deps.notify('output');
    }
  }

  private viewInput(view: Viewer, input: TerminalInput): void {
    switch (input.type) {
      case 'keys':
        view.typed();
        this.deps.scheduler.typed();
        return this.keyboard.type(input.data);
      case 'binary':
        return this.send(Buffer.from(input.data, 'latin1'));
      case 'ack':
        return view.acknowledge(input.chars);
      case 'scrollback':
        return view.showAll();
      case 'resize':
        return this.resize({ cols: input.cols, rows: input.rows });
    }
  }

  private resize(size: Size): void {
    this.parseAll();
    this.emulator.terminal.resize(size.cols, size.rows);
    for (const view of this.views) view.resized(size);
    if (!this.hasExited) this.pty.resize(size.cols, size.rows);
  }

  private settleSoon(): void {
    this.settling ??= setTimeout(() => {
      this.settling = undefined;
      if (this.spec.foreground && !this.hasExited) this.recordForeground();
      if (this.isScreenWatched) this.deps.notify('screen-changed');
      this.isScreenWatched = false;
    }, SETTLE_MS);
  }

  private recordForeground(): void {
    const group = findProcess(this.pid)?.foreground;
    if (group === undefined) return;
    const command = group === this.pid ? undefined : commandLine(group).slice(0, 200);
    // A job has the shell's command line until it has loaded its own program, and none once its first process has ended.
    if (group === this.foreground?.group && (!command || command === this.foreground.command)) return;
    // Keys that went to a job that has ended are not a draft at the prompt.
    if (group === this.pid && this.foreground !== undefined) this.keyboard.hasUnsentKeys = false;
    this.foreground = { group, command };
    this.parseAll();
    this.deps.record({ type: 'foreground', command });
  }

  private listenToEmulator(): void {
    const { terminal } = this.emulator;
    const { record, theme } = this.deps;
    terminal.onData((reply) => this.send(reply));
    answerColourQueries(terminal, theme, (reply) => this.send(reply));
    for (const code of this.spec.osc) {
      terminal.parser.registerOscHandler(code, (data) => {
        if (data === '?' && this.spec.announce?.includes(code)) this.send(`\x1b]${code};?\x1b\\`);
        record({ type: 'osc', code, data: data.slice(0, MAX_OSC_CHARS) });
        return true;
      });
    }
    terminal.onBell(() => {
      if (!this.spec.bell || performance.now() - this.bellAt < BELL_GAP_MS) return;
      this.bellAt = performance.now();
      record({ type: 'bell' });
    });
  }
}
