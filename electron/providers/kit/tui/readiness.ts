import type { DriverContext } from '../../provider';
import { dialogClosed, dialogOpened } from './dialogs';
import type { ScreenWatch } from './screen-watch';

export interface ReadinessRules {
  label: string;
  /** How long the composer must be on the screen before a TUI that has sent no signal counts as ready. */
  signalGraceMs: number;
  /** The composer is drawn before the start-up dialogs, so its time starts again after each. */
  drawsComposerFirst?: boolean;
  /** How often to check during that time, for a signal that can come with no change on the screen. */
  pollMs?: number;
}

/** What a TUI shows and has signalled while it starts. */
export interface StartUpState {
  hasDialog: boolean;
  hasComposer: boolean;
  isSignalledReady: boolean;
  /** To report if it is ready. */
  presence: 'idle' | 'working' | 'unknown';
}

type Context = DriverContext<{ launch: { isReady?: boolean } }>;

/** Decides when a TUI has started, and tells the user of a dialog that holds it up. */
export class Readiness {
  private readonly context: Context;
  private readonly watch: ScreenWatch;
  private readonly rules: ReadinessRules;
  private composerSince: number | undefined;

  constructor(context: Context, watch: ScreenWatch, rules: ReadinessRules) {
    this.context = context;
    this.watch = watch;
    this.rules = rules;
  }

  /** Call it for each screen until it has set `memory.launch.isReady`. */
  check({ hasDialog, hasComposer, isSignalledReady, presence }: StartUpState): void {
    const { context } = this;
    const { label, signalGraceMs, drawsComposerFirst, pollMs = Number.POSITIVE_INFINITY } = this.rules;
    if (hasDialog) {
      if (drawsComposerFirst) this.composerSince = undefined;
      context.emit(dialogOpened(`${label} asks something before it starts`, { shouldNotify: true }));
      return;
    }
    if (hasComposer) this.composerSince ??= performance.now();
    const graceLeftMs = (this.composerSince ?? Number.POSITIVE_INFINITY) + signalGraceMs - performance.now();
    if (isSignalledReady || graceLeftMs <= 0) {
      context.atomically(() => {
        context.memory.launch.isReady = true;
        context.emit(dialogClosed(), { type: 'presence', presence });
      });
    } else if (this.composerSince !== undefined) this.watch.readIn(Math.min(graceLeftMs + 1, pollMs));
  }
}
