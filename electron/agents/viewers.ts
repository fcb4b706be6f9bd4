import { z } from 'zod';
import type { Size, TerminalOutput, TerminalView } from '../../shared/contract/agents/terminal';
import type { Runtime } from '../keeper/client/runtime';
import type { LastScreen } from '../keeper/protocol';

export const lastScreenSchema: z.ZodType<LastScreen> = z.object({
  cols: z.number(),
  rows: z.number(),
  snapshot: z.string(),
  text: z.string(),
  textWithScrollback: z.string(),
});

interface Viewer {
  onOutput(output: TerminalOutput): void;
  isPartial: boolean;
  live?: TerminalView;
  /** What fits it. */
  size?: Size;
}

/** Those who watch one agent's terminal. They stay through its stops and launches. */
export class Viewers {
  /** The size last asked for, which the next launch starts with. */
  size: Size | undefined;
  /** A launch is under way, so the last screen will soon be replaced. */
  isExpectingTerminal = false;
  private readonly viewers = new Set<Viewer>();
  private readonly lastScreen: () => LastScreen;
  private runtime: Runtime | undefined;
  /** The one that sets the size: the last to open or to type. */
  private sizer: Viewer | undefined;

  constructor(lastScreen: () => LastScreen) {
    this.lastScreen = lastScreen;
  }

  get isWatched(): boolean {
    return this.viewers.size > 0;
  }

  open(onOutput: (output: TerminalOutput) => void, isPartial: boolean): TerminalView {
    const viewer: Viewer = {
      isPartial,
      onOutput: (output) => {
        // One that fits what it is first shown never asks for a size.
        if (output.type === 'snapshot') viewer.size ??= { cols: output.cols, rows: output.rows };
        if (output.type !== 'exited' || !this.isExpectingTerminal) onOutput(output);
      },
    };
    this.sizer = viewer;
    this.viewers.add(viewer);
    // The caller has its view before anything arrives for it.
    queueMicrotask(() => this.viewers.has(viewer) && !viewer.live && this.show(viewer));
    return {
      send: (input) => {
        if (input.type === 'resize') viewer.size = { cols: input.cols, rows: input.rows };
        const takesOver = input.type === 'keys' && this.sizer !== viewer;
        if (takesOver || (input.type === 'resize' && this.sizer === viewer)) this.sizeFor(viewer);
        if (input.type !== 'resize') viewer.live?.send(input);
      },
      close: () => {
        viewer.live?.close();
        this.viewers.delete(viewer);
        if (this.sizer === viewer) this.sizeFor([...this.viewers].at(-1));
      },
    };
  }

  /** Shows this runtime's terminal from now on, or with none the last screen. */
  switchTo(runtime: Runtime | undefined, isExpectingTerminal = false): void {
    this.runtime = runtime;
    this.isExpectingTerminal = isExpectingTerminal;
    for (const viewer of this.viewers) this.show(viewer);
  }

  private sizeFor(viewer: Viewer | undefined): void {
    this.sizer = viewer;
    const size = viewer?.size;
    if (!size) return;
    this.size = size;
    if (viewer.live) viewer.live.send({ type: 'resize', ...size });
    else queueMicrotask(() => viewer.onOutput({ type: 'resized', ...size }));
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
    viewer.onOutput({ type: 'exited' });
  }
}
