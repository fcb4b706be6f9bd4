import { randomUUID } from 'node:crypto';
import type { JournalRecord, Screen } from '../../keeper/protocol';
import { dialogClosed, dialogOpened } from '../kit/tui/dialogs';
import { withDraftEditor } from '../kit/tui/draft-editor';
import { Drafts } from '../kit/tui/drafts';
import { cannotInterrupt, interruptTurn } from '../kit/tui/interrupt';
import { Readiness, type ReadinessRules } from '../kit/tui/readiness';
import { ScreenWatch } from '../kit/tui/screen-watch';
import { reportEvents, statusReportIn, withStatusReports } from '../kit/tui/status-report';
import { Terminal } from '../kit/tui/terminal';
import type { LaunchSpec } from '../provider';
import { dropAsyncRequests } from './async-requests';
import { DraftMover } from './draft-mover';
import { DraftTracker } from './draft-tracker';
import { ESC, inputFor } from './keymap';
import type { Context, LaunchMemory } from './memory';
import { looksLikeDialog, readComposer } from './screen';
import { splitExtraArguments, trustArguments } from './settings';
import type { UserConfig } from './user-config';

const READINESS: ReadinessRules = { label: 'Codex', signalGraceMs: 2500, drawsComposerFirst: true };
const KEYS_SETTLE_MS = 300;
/** An approved plan starts its turn within this time of its dialog's closing. */
const PLAN_START_MS = 700;

interface TuiDeps {
  readConfig(): Promise<UserConfig>;
  /** Its start-up dialogs have been answered. */
  onReady(): void;
}

/** Codex's TUI: its start, its own dialogs, and the keys that Muster presses in it. */
export class Tui {
  readonly drafts: Drafts<Screen>;
  readonly watch: ScreenWatch;
  private readonly context: Context;
  private readonly deps: TuiDeps;
  private readonly terminal: Terminal<Screen>;
  private readonly readiness: Readiness;
  private readonly tracker: DraftTracker;
  private readonly mover: DraftMover;
  private planDialog: { planId: string | undefined; closedAt?: number } | undefined;

  constructor(context: Context, deps: TuiDeps) {
    this.context = context;
    this.deps = deps;
    this.terminal = new Terminal(context.runtime, (screen) => screen);
    this.watch = new ScreenWatch(context, (screen) =>
      this.memory.isReady ? this.onScreen(screen) : this.onStartUpScreen(screen),
    );
    this.readiness = new Readiness(context, this.watch, READINESS);
    this.tracker = new DraftTracker(context);
    this.mover = new DraftMover(context, this.terminal, this.tracker);
    this.drafts = new Drafts(this.terminal, {
      keysSettleMs: KEYS_SETTLE_MS,
      holdsDraft: (screen) => {
        this.tracker.observe(screen);
        return this.memory.hasDraft === true;
      },
      extract: async () => ((await this.mover.moveAll(await deps.readConfig())) ? '' : undefined),
    });
  }

  private get memory(): LaunchMemory {
    return this.context.memory.launch;
  }

  /** Without `standaloneArgs` it attaches to the app-server. */
  async spawn({ probe, env, size }: LaunchSpec, standaloneArgs?: string[]): Promise<void> {
    const { name, cwd, settings, runtime, session } = this.context;
    const { forTui } = splitExtraArguments(settings.args);
    const { untrusted, viewVariables } = this.memory;
    const args = standaloneArgs ?? [
      'resume',
      session?.id ?? '',
      '--remote',
      `unix://${runtime.socket}`,
      '-C',
      cwd,
      ...(untrusted ? trustArguments(cwd, untrusted) : []),
      ...forTui,
    ];
    const command = { file: probe.path, args, env: withDraftEditor(runtime, { ...env, ...viewVariables }) };
    await runtime.spawn('terminal', {
      ...command,
      label: name,
      cwd,
      terminal: withStatusReports(size),
      isOnlyAView: !standaloneArgs,
    });
    this.watch.readIn(0);
  }

  reconnect(): void {
    this.watch.readIn(0);
    this.mover.carryTaken();
  }

  onRecord(record: JournalRecord): void {
    const { memory, context } = this;
    const report = statusReportIn(record);
    if (!report || report.id !== undefined) return;
    const wasBlocked = memory.reported === 'blocked';
    // The first key after a turn, which goes to the dialog if the turn had a plan.
    if (memory.reported === 'done' && report.state === 'idle') {
      this.planDialog = { planId: context.requests.find(({ kind }) => kind === 'plan')?.id };
      this.watch.readIn(0);
    }
    memory.reported = report.state;
    if (context.view === 'chat') return;
    if (!memory.isReady) this.watch.readIn(0);
    else if (memory.isStandalone) context.emit(...reportEvents(report, randomUUID(), 'unknown'));
    else if (report.state !== 'blocked') {
      if (wasBlocked && !context.isTurnOpen && report.state !== 'clear') dropAsyncRequests(context);
      context.emit(dialogClosed(record.at));
    } else if (!context.isTurnOpen && context.requests.length === 0) {
      // A dialog of the TUI's own. The others are requests already.
      context.emit(dialogOpened('Codex asks something', { at: record.at }));
    }
  }

  interrupt(): Promise<void> {
    return interruptTurn(this.context.name, this.terminal, { inputFor: (screen) => this.interruptInput(screen) });
  }

  /** Esc closes a dialog. The composer takes the user's own key, and vim's insert mode or a popup takes an Esc first. */
  private async interruptInput(screen: Screen): Promise<string> {
    const composer = this.memory.isStandalone ? this.tracker.observe(screen) : undefined;
    const key = composer ? inputFor('interrupt', await this.deps.readConfig()) : ESC;
    if (!key) throw cannotInterrupt(this.context.name, 'its keymap has no key for interrupt_turn');
    return key === ESC && (composer?.isVimInsert || composer?.hasPopup) ? ESC + key : key;
  }

  /** Only the screen shows that a plan's dialog was closed with no turn to follow. */
  private onScreen(screen: Screen): void {
    const { context } = this;
    const composer = this.tracker.observe(screen);
    // A whole turn, with a plan of its own, can pass between two readings.
    if (context.isTurnOpen || !context.requests.some(({ id }) => id === this.planDialog?.planId))
      this.planDialog = undefined;
    if (!composer || !this.planDialog) return;
    this.planDialog.closedAt ??= performance.now();
    const leftMs = this.planDialog.closedAt + PLAN_START_MS - performance.now();
    if (leftMs > 0) this.watch.readIn(leftMs + 1);
    else dropAsyncRequests(context, { isPlanRejected: true });
  }

  private onStartUpScreen(screen: Screen): void {
    const { reported, isStandalone } = this.memory;
    const hasSignal = reported !== undefined && reported !== 'clear';
    this.readiness.check({
      hasDialog: reported === 'blocked' || looksLikeDialog(screen),
      hasComposer: readComposer(screen) !== undefined,
      isSignalledReady: hasSignal,
      presence: hasSignal || !isStandalone ? 'idle' : 'unknown',
    });
    if (this.memory.isReady) this.deps.onReady();
  }
}
