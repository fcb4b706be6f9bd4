import type { Size, TerminalOutput, TerminalView } from '../../shared/terminal';
import type { LastScreen } from '../keeper/protocol';
import type { Runtime } from '../runtimes/runtime';

interface Viewer {
  onOutput(output: TerminalOutput): void;
  isPartial: boolean;
  live?: TerminalView;
}

/** Those who watch one agent's terminal. They stay through its stops and launches. */
export class Viewers {
  /** The size last asked for, which the next launch starts with. */
  size: Size | undefined;
  /** A launch is under way, so the last screen is not the last word. */
  isExpectingTerminal = false;
  private readonly viewers = new Set<Viewer>();
  private readonly lastScreen: () => LastScreen;
  private runtime: Runtime | undefined;

  constructor(lastScreen: () => LastScreen) {
    this.lastScreen = lastScreen;
  }

  get isWatched(): boolean {
    return this.viewers.size > 0;
  }

  open(onOutput: (output: TerminalOutput) => void, isPartial: boolean): TerminalView {
    const viewer: Viewer = { onOutput, isPartial };
    this.viewers.add(viewer);
    // The caller has its view before anything arrives for it.
    queueMicrotask(() => this.viewers.has(viewer) && !viewer.live && this.show(viewer));
    return {
      send: (input) => {
        if (input.type === 'resize') this.size = { cols: input.cols, rows: input.rows };
        if (viewer.live) viewer.live.send(input);
        else if (input.type === 'resize') queueMicrotask(() => onOutput({ ...input, type: 'resized' }));
      },
      close: () => {
        viewer.live?.close();
        this.viewers.delete(viewer);
      },
    };
  }

  /** Shows this runtime's terminal from now on, or with none the last screen. */
  switchTo(runtime: Runtime | undefined): void {
    this.runtime = runtime;
    this.isExpectingTerminal = false;
    for (const viewer of this.viewers) this.show(viewer);
  }

  private show(viewer: Viewer): void {
    viewer.live?.close();
    viewer.live = undefined;
    if (this.runtime?.hasTerminal) {
      viewer.live = this.runtime.link.openView(this.runtime.terminal.processId, viewer.onOutput, viewer.isPartial);
      return;
    }
    const { cols, rows, snapshot } = this.lastScreen();
    viewer.onOutput({ type: 'snapshot', cols, rows, data: snapshot });
    if (!this.isExpectingTerminal) viewer.onOutput({ type: 'exited' });
  }
}
