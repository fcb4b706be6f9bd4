import { FitAddon } from '@xterm/addon-fit';
import { SearchAddon } from '@xterm/addon-search';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { WebLinksAddon } from '@xterm/addon-web-links';
import { type ITerminalOptions, type ITheme, Terminal } from '@xterm/xterm';
import type { Size, TerminalOutput, TerminalView } from '../../../shared/contract/agents/terminal';
import { SCROLLBACK_LINES } from '../../../shared/contract/limits';
import { stripControlChars } from '../../../shared/util/text';
import { canRun } from '../../shell/access';
import { bridge, call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { openLink } from '../files/open';
import { linkFiles } from './file-links';
import { allowClipboardWrites, ignoreQueries } from './sequences';
import { onThemeChange, terminalTheme, token } from './theme';
import { drawWithWebgl } from './webgl';

/** Each new width rewraps the scrollback and makes a TUI redraw, so resizing waits until a drag pauses. */
const RESIZE_SETTLE_MS = 80;
const MAX_CELLS = 1000;
/** The rest of the scrollback is fetched when the user scrolls within this many lines of the top. */
const NEAR_TOP_LINES = 100;
/** Abandons an escape sequence that was cut off by a snapshot. */
const CANCEL = '\x18';

const COLOURS = ['Black', 'Red', 'Green', 'Yellow', 'Blue', 'Magenta', 'Cyan', 'White'];
const ANSI_NAMES = [...COLOURS.map((name) => name.toLowerCase()), ...COLOURS.map((name) => `bright${name}`)];

const preferredOptions = (): ITerminalOptions => ({
  screenReaderMode: useHost.getState().preferences.screenReader,
  fontFamily: token('mono'),
  fontSize: useHost.getState().preferences.terminalFontSize,
});

function xtermTheme(): ITheme {
  const { ansi, ...basics } = terminalTheme();
  const palette = Object.fromEntries(ANSI_NAMES.map((name, index) => [name, ansi[index]]));
  return { ...basics, ...palette, cursorAccent: basics.background, selectionBackground: token('selection') };
}

/** Returns a function that restores the scroll position and the selection after lines have been added above. */
function savePosition(xterm: Terminal): () => void {
  const { baseY, viewportY } = xterm.buffer.active;
  const { start, end } = xterm.getSelectionPosition() ?? {};
  return () => {
    const added = xterm.buffer.active.baseY - baseY;
    xterm.scrollToLine(viewportY + added);
    if (start && end) xterm.select(start.x, start.y + added, (end.y - start.y) * xterm.cols + end.x - start.x);
  };
}

/** The terminal that the xterm is showing. */
interface Shown {
  agentId: string;
  view: TerminalView;
  firstSnapshot: PromiseWithResolvers<void>;
  /** Only the end of the scrollback has been loaded. */
  isPartial?: boolean;
  loading?: PromiseWithResolvers<void>;
  /** The size that was requested from the keeper, until it confirms a size. */
  asked?: Size;
}

/** A pane's terminal. The keeper has the state, so nothing is kept for hidden tabs. */
export class LiveTerminal {
  readonly xterm: Terminal;
  private readonly fitter = new FitAddon();
  private readonly element: HTMLElement;
  private readonly lifetime = new AbortController();
  private shown: Shown | undefined;

  constructor(element: HTMLElement) {
    this.element = element;
    const links = {
      activate: (_: MouseEvent, url: string): void => openLink(url),
      // A link's text can differ from where it leads.
      hover: (_: MouseEvent, url: string): void => element.setAttribute('title', url),
      leave: (): void => element.removeAttribute('title'),
    };
    const xterm = new Terminal({
      allowProposedApi: true,
      scrollback: SCROLLBACK_LINES,
      ...preferredOptions(),
      theme: xtermTheme(),
      // A program keeps colours that it chose for the other theme, and Claude's defaults assume a dark one.
      minimumContrastRatio: 3,
      linkHandler: links,
      macOptionClickForcesSelection: true,
    });
    this.xterm = xterm;
    for (const addon of [this.fitter, new Unicode11Addon(), new WebLinksAddon(links.activate, links)])
      xterm.loadAddon(addon);
    xterm.unicode.activeVersion = '11';
    linkFiles(xterm, () => this.shown?.agentId ?? '');
    ignoreQueries(xterm);
    allowClipboardWrites(xterm);
    xterm.open(element);

    this.followScrolling();
    this.listenForInput();
    this.followSize();
    this.followPreferences();
    onThemeChange(() => Object.assign(xterm.options, { theme: xtermTheme() }), this.lifetime.signal);
    void drawWithWebgl(xterm, this.lifetime.signal, () => this.fit());
  }

  /** Switches to this agent's terminal, or its job's. Reusing the xterm saves measuring the font again. */
  follow(agentId: string, onProblem: (message: string) => void, jobId?: string): void {
    if (this.shown) {
      this.shown.view.close();
      this.xterm.write(CANCEL, () => this.xterm.reset());
    }
    const view = bridge.openTerminal(jobId ?? agentId, (output) => {
      if (this.shown !== shown) return;
      if (output.type === 'exited' && output.problem) onProblem(output.problem.message);
      this.show(shown, output);
    });
    const shown: Shown = { agentId, view, firstSnapshot: Promise.withResolvers() };
    this.shown = shown;
  }

  /** Waits for the snapshot, which says whether pastes are bracketed. Escapes are removed, as one could end the bracket. */
  async paste(text: string): Promise<void> {
    const { shown } = this;
    await shown?.firstSnapshot.promise;
    if (this.shown === shown) this.xterm.paste(stripControlChars(text));
  }

  /** Loads the whole scrollback. A tab opens with recent lines only, which is faster and takes a fiftieth of the memory. */
  async loadScrollback(): Promise<void> {
    const { shown } = this;
    await shown?.firstSnapshot.promise;
    if (shown?.isPartial && !shown.loading) {
      shown.loading = Promise.withResolvers();
      shown.view.send({ type: 'scrollback' });
    }
    await shown?.loading?.promise;
  }

  /** Dispose of the result when done. A search that is only cleared may run again, which drops the selection. */
  startSearch(): SearchAddon {
    const search = new SearchAddon();
    this.xterm.loadAddon(search);
    return search;
  }

  dispose(): void {
    this.lifetime.abort();
    this.shown?.view.close();
    this.shown = undefined;
    this.xterm.dispose();
  }

  private show(shown: Shown, output: TerminalOutput): void {
    const { xterm } = this;
    const { view } = shown;
    if (output.type === 'exited') return;
    if (output.type === 'data') {
      xterm.write(output.data, () => view.send({ type: 'ack', chars: output.data.length }));
      return;
    }
    let restorePosition = (): void => {};
    // xterm parses writes later but resizes at once, so resize in a write's callback to keep the order.
    xterm.write(output.type === 'snapshot' ? CANCEL : '', () => {
      if (this.shown !== shown) return;
      restorePosition = savePosition(xterm);
      if (output.type === 'snapshot') xterm.reset();
      xterm.resize(output.cols, output.rows);
      shown.asked = undefined;
    });
    if (output.type !== 'snapshot') return;
    xterm.write(output.data, () => {
      if (this.shown !== shown) return;
      view.send({ type: 'ack', chars: output.data.length });
      shown.isPartial = output.isPartial;
      if (shown.loading && !shown.isPartial) {
        restorePosition();
        shown.loading.resolve();
        shown.loading = undefined;
      }
      shown.firstSnapshot.resolve();
      this.fit();
    });
  }

  /** Loads the scrollback near the top. It waits until a selection drag ends, since loading would interrupt that. */
  private followScrolling(): void {
    const { xterm, element } = this;
    const options = { capture: true, signal: this.lifetime.signal };
    let isSelecting = false;
    const loadIfNearTop = (): void => {
      const { viewportY, baseY } = xterm.buffer.active;
      if (!isSelecting && viewportY < Math.min(NEAR_TOP_LINES, baseY)) void this.loadScrollback();
    };
    const onPointer = ({ type, target }: Event): void => {
      isSelecting = type === 'pointerdown' && (target as Element).closest('.xterm-screen') !== null;
      loadIfNearTop();
    };
    xterm.onScroll(loadIfNearTop);
    element.addEventListener('pointerdown', onPointer, options);
    addEventListener('pointerup', onPointer, options);
  }

  private listenForInput(): void {
    const { xterm, element } = this;
    xterm.onData((data) => this.shown?.view.send({ type: 'keys', data }));
    xterm.onBinary((data) => this.shown?.view.send({ type: 'binary', data }));
    xterm.attachCustomKeyEventHandler((event) => {
      const { key, shiftKey, ctrlKey, altKey, metaKey, isComposing } = event;
      if (key !== 'Enter' || !shiftKey || ctrlKey || altKey || metaKey || isComposing) return true;
      // A plain CR would submit the prompt. The agents' TUIs take this for a new line.
      if (event.type === 'keydown') xterm.input('\x1b\r');
      event.preventDefault();
      return false;
    });
    const onPaste = (event: ClipboardEvent): void => {
      event.preventDefault();
      event.stopPropagation();
      void this.paste(event.clipboardData?.getData('text/plain') ?? '');
    };
    element.addEventListener('paste', onPaste, { capture: true, signal: this.lifetime.signal });
  }

  private followSize(): void {
    const { signal } = this.lifetime;
    let settling: number | undefined;
    const observer = new ResizeObserver(() => {
      clearTimeout(settling);
      settling = setTimeout(() => this.fit(), RESIZE_SETTLE_MS);
    });
    observer.observe(this.element);
    signal.addEventListener('abort', () => observer.disconnect());
    // `muster attach` may have given it another size meanwhile.
    this.element.addEventListener('focusin', () => this.fit(), { signal });
  }

  private followPreferences(): void {
    const stop = useHost.subscribe((now, before) => {
      if (now.preferences === before.preferences) return;
      Object.assign(this.xterm.options, preferredOptions());
      this.fit();
    });
    this.lifetime.signal.addEventListener('abort', stop);
  }

  private fit(): void {
    const { shown } = this;
    const room = shown && this.element.offsetWidth > 0 && this.fitter.proposeDimensions();
    if (!room || Number.isNaN(room.cols + room.rows)) return;
    const size = { cols: Math.min(room.cols, MAX_CELLS), rows: Math.min(room.rows, MAX_CELLS) };
    const { cols, rows } = shown.asked ?? this.xterm;
    if (size.cols === cols && size.rows === rows) return;
    shown.asked = size;
    shown.view.send({ type: 'resize', ...size });
    if (canRun('terminal.configure')) void call('terminal.configure', { size });
  }
}
