import { randomUUID } from 'node:crypto';
import { MusterError } from '../../../shared/contract/errors';
import type { JournalRecord, Screen } from '../../keeper/protocol';
import { withDraftEditor } from '../kit/tui/editor-draft';
import { ScreenWatch } from '../kit/tui/screen-watch';
import { parseStatusReport, reportEvents, STATUS_OSC } from '../kit/tui/status-report';
import type { LaunchSpec } from '../provider';
import { dropAsides } from './async-requests';
import { Drafts } from './drafts';
import { ESC, inputFor } from './keymap';
import { type Context, type Memory, recall } from './memory';
import { looksLikeDialog, readComposer } from './screen';
import { splitExtraArguments } from './settings';
import { type UserConfig, withLoopbackExempt } from './user-config';

/** The composer is drawn before the start-up dialogs, so without a signal it counts only once it has stayed. */
const SIGNAL_GRACE_MS = 2500;
/** An approved plan starts its turn within this time of its dialog's closing. */
const PLAN_START_MS = 700;

interface TuiDeps {
  readConfig(): Promise<UserConfig>;
  /** Its start-up dialogs have been answered. */
  onReady(): void;
}

/** Codex's TUI: its start, its own dialogs, and the keys that Muster presses in it. */
export class Tui {
  readonly drafts: Drafts;
  readonly watch: ScreenWatch;
  private readonly context: Context;
  private readonly deps: TuiDeps;
  private composerSince: number | undefined;
  private planDialog: { planId: string | undefined; closedAt?: number } | undefined;

  constructor(context: Context, deps: TuiDeps) {
    this.context = context;
    this.deps = deps;
    this.drafts = new Drafts(context);
    this.watch = new ScreenWatch(context, (screen) =>
      this.memory.isReady ? this.look(screen) : this.lookAtStart(screen),
    );
  }

  private get memory(): Memory['launch'] {
    return recall(this.context).launch;
  }

  /** Without `alone`, its own arguments, it attaches to the app-server. */
  async spawn({ probe, env, size }: LaunchSpec, alone?: string[]): Promise<void> {
    const { name, cwd, settings, runtime, session } = this.context;
    const { forTui } = splitExtraArguments(settings.args);
    const args = alone ?? ['resume', session?.id ?? '', '--remote', `unix://${runtime.socket}`, '-C', cwd, ...forTui];
    const terminal = { ...size, osc: [STATUS_OSC], announce: [STATUS_OSC] };
    const withEditor = withDraftEditor(runtime, await withLoopbackExempt(env));
    await runtime.spawn('terminal', { label: name, file: probe.path, cwd, env: withEditor, args, terminal });
    this.watch.lookIn(0);
  }

  onRecord(record: JournalRecord): void {
    const { memory, context } = this;
    const report = record.type === 'osc' ? parseStatusReport(record.data) : undefined;
    if (!report || report.id !== undefined) return;
    const wasBlocked = memory.reported === 'blocked';
    // The first key after a turn, which goes to the dialog if the turn had a plan.
    if (memory.reported === 'done' && report.state === 'idle') {
      this.planDialog = { planId: context.requests.find(({ kind }) => kind === 'plan')?.id };
      this.watch.lookIn(0);
    }
    memory.reported = report.state;
    if (context.view === 'chat') return;
    if (!memory.isReady) this.watch.lookIn(0);
    else if (memory.isStandalone) context.emit(...reportEvents(report, randomUUID(), 'unknown'));
    else if (report.state !== 'blocked') {
      if (wasBlocked && !context.isTurnOpen && report.state !== 'clear') dropAsides(context);
      context.emit({ type: 'dialog', at: record.at });
    } else if (!context.isTurnOpen && context.requests.length === 0) {
      // A dialog of the TUI's own. The others are requests already.
      context.emit({ type: 'dialog', text: 'Look at the terminal: Codex asks something', at: record.at });
    }
  }

  /** Esc closes a dialog. At the composer it is the user's key, and in vim's insert mode a first Esc only leaves that. */
  async interrupt(): Promise<void> {
    const { link, terminal } = this.context.runtime;
    const composer = this.memory.isStandalone ? await this.drafts.composer() : undefined;
    const key = composer ? inputFor('interrupt', await this.deps.readConfig()) : ESC;
    if (!key) throw new MusterError('unsupported', "Codex's keymap has no key for interrupt_turn.");
    const isTaken = key === ESC && (composer?.isVimInsert || composer?.hasPopup);
    await link.call('write', { ...terminal, data: isTaken ? ESC + key : key });
  }

  /** Nothing but the screen tells that a plan's dialog was closed with no turn to follow. */
  private look(screen: Screen): void {
    const { context } = this;
    const composer = this.drafts.look(screen);
    // A whole turn, with a plan of its own, can pass between two looks.
    if (context.isTurnOpen || !context.requests.some(({ id }) => id === this.planDialog?.planId))
      this.planDialog = undefined;
    if (!composer || !this.planDialog) return;
    this.planDialog.closedAt ??= performance.now();
    const leftMs = this.planDialog.closedAt + PLAN_START_MS - performance.now();
    if (leftMs > 0) this.watch.lookIn(leftMs + 1);
    else dropAsides(context, { isPlanRejected: true });
  }

  private lookAtStart(screen: Screen): void {
    const { memory, context } = this;
    if (memory.reported === 'blocked' || looksLikeDialog(screen)) {
      this.composerSince = undefined;
      context.emit({
        type: 'dialog',
        text: 'Look at the terminal: Codex asks something before it starts',
        shouldNotify: true,
      });
      return;
    }
    if (readComposer(screen)) this.composerSince ??= performance.now();
    const hasSignal = memory.reported !== undefined && memory.reported !== 'clear';
    const waitedMs = performance.now() - (this.composerSince ?? Number.NaN);
    if (hasSignal || waitedMs >= SIGNAL_GRACE_MS) {
      context.atomically(() => {
        memory.isReady = true;
        context.emit(
          { type: 'dialog' },
          { type: 'presence', presence: hasSignal || !memory.isStandalone ? 'idle' : 'unknown' },
        );
      });
      this.deps.onReady();
    } else if (this.composerSince !== undefined) {
      this.watch.lookIn(SIGNAL_GRACE_MS - waitedMs + 1);
    }
  }
}
