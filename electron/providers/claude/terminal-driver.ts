import type { Request } from '../../../shared/contract/agents/turns';
import { tokenSchema } from '../../../shared/contract/fields';
import { excerpt } from '../../../shared/util/text';
import type { ProcessRole } from '../../keeper/client/runtime';
import type { JournalRecord } from '../../keeper/protocol';
import { dialogClosed, dialogOpened } from '../kit/tui/dialogs';
import { Drafts } from '../kit/tui/drafts';
import { ScreenWatch } from '../kit/tui/screen-watch';
import { type StatusReport, statusReportIn } from '../kit/tui/status-report';
import type { Answer, Driver, LaunchSpec, Message } from '../provider';
import { Composer, liveSession, type TuiView } from './composer';
import { Conversation } from './conversation';
import { ClaudeDraftRules } from './draft';
import { HeldHooks } from './held-hooks';
import { type Hook, parseHook } from './hooks';
import { Interruption } from './interrupt';
import type { LaunchSettings } from './launch-settings';
import { type Context, isBusy, type LaunchMemory } from './memory';
import { promptSubmitted, returnUnwritten } from './prompts';
import { classifyFailure } from './records';
import { effectiveState, noteApplied, stopOf } from './signals';
import { launchTui, StartUp } from './start-up';
import { reportLogin } from './terminal-login';

/** The registry and the user's last key settle without any output, so a message that waits for them is tried again. */
const RETRY_MS = 150;
const MAX_QUIET_RETRIES = 12;

/** A restored prompt can be cleared only once the registry says that Claude is idle. */
const CLEAR_AGAIN_MS = 500;

const NO_HOOKS = "Claude's hooks are not reporting, so requests can be answered only in the terminal.";

/** Claude Code's TUI. State comes from OSC 7501, turns and requests from hooks, and rows from the session's file. */
export class TerminalDriver implements Driver {
  private readonly context: Context;
  private readonly hooks: HeldHooks;
  private readonly conversation: Conversation;
  private readonly composer: Composer;
  private readonly drafts: Drafts<TuiView>;
  private readonly watch: ScreenWatch;
  private readonly startUp: StartUp;
  /** What the launch used, until the login has been reported. */
  private launched: { spec: LaunchSpec; settings: LaunchSettings } | undefined;
  private interrupting: Promise<void> | undefined;
  private shownRetry: string | undefined;
  private quietRetries = 0;

  constructor(context: Context) {
    this.context = context;
    this.hooks = new HeldHooks(context, () => this.conversation.subagents.read());
    this.conversation = new Conversation(context, this.hooks);
    this.composer = new Composer(context);
    const { terminal } = this.composer;
    this.drafts = new Drafts(terminal, new ClaudeDraftRules(context, this.composer));
    this.watch = new ScreenWatch(context, (screen) => this.onScreen(terminal.parse(screen)));
    this.startUp = new StartUp(context, this.watch);
  }

  private get memory(): LaunchMemory {
    return this.context.memory.launch;
  }

  get holdsTurns(): boolean {
    return this.memory.hasHooks === true;
  }

  get isTurnEnding(): boolean {
    return this.memory.closing !== undefined;
  }

  async launch(spec: LaunchSpec): Promise<void> {
    this.launched = { spec, settings: await launchTui(this.context, spec) };
    await this.reconnect();
  }

  async reconnect(): Promise<void> {
    this.conversation.startFollowing();
    this.context.atomically(() => this.hooks.reconcile());
    this.watch.readIn(0);
  }

  onRecord(_role: ProcessRole, record: JournalRecord): void {
    this.conversation.readUntil(record.at);
    const report = statusReportIn(record);
    const hook = record.type === 'callback' ? parseHook(record.body) : undefined;
    if (report?.id !== undefined) {
      const others = this.memory.subagentIds?.filter((id) => id !== report.id) ?? [];
      this.memory.subagentIds =
        report.state === 'working' || report.state === 'blocked' ? [...others, report.id] : others;
      this.conversation.subagents.read();
      this.context.emit({ type: 'heard', at: record.at });
    } else if (report) this.onReport(report, record.at);
    else if (record.type === 'callback-closed') this.hooks.callbackClosed(record.callbackId);
    else if (hook && record.type === 'callback') this.onHook(hook, record.callbackId, record.at);
  }

  onScreenChanged(): void {
    this.quietRetries = 0;
    this.watch.changed();
  }

  async deliver(message: Message, markSent: () => void): Promise<string | undefined> {
    await this.interrupting?.catch(() => {});
    const reason = await this.composer.paste(message, markSent);
    if (reason && this.quietRetries++ < MAX_QUIET_RETRIES) this.watch.readIn(RETRY_MS);
    return reason;
  }

  async findSentMessage(): Promise<void> {
    this.conversation.findFile();
    this.conversation.catchUp();
  }

  answer(request: Request, answer: Answer): Promise<undefined> {
    return this.hooks.answer(request, answer);
  }

  hasDraft(): Promise<boolean> {
    return this.drafts.has();
  }

  takeDraft(): Promise<string | undefined> {
    return this.drafts.take();
  }

  async hasBackgroundWork(): Promise<boolean> {
    return liveSession(this.context)?.status !== 'idle';
  }

  interrupt(): Promise<void> {
    this.interrupting ??= new Interruption(this.context, this.composer).run().finally(() => {
      this.interrupting = undefined;
      this.watch.readIn(0);
    });
    return this.interrupting;
  }

  async finish(): Promise<void> {
    this.conversation.startFollowing();
    await this.findSentMessage();
    this.context.atomically(() => {
      returnUnwritten(this.context);
      this.conversation.closeTurn();
      this.context.memory.isFileLeft = true;
    });
  }

  dispose(): void {
    this.watch.stop();
    this.hooks.dispose();
    this.conversation.dispose();
  }

  private onReport(report: StatusReport, at: number): void {
    const { memory, context } = this;
    const { message } = report;
    const state = effectiveState(report, memory);
    const before = memory.reported;
    memory.reported = { state, message, at };
    if (state !== 'working') memory.hasReportedError = state === 'error';
    if (!memory.isReady) this.watch.readIn(0);
    if (!memory.isReady || state === 'clear') return;
    if (state === 'blocked') return this.hooks.dialogShown(message ?? '', at);
    this.hooks.dialogClosed(at);
    context.emit({ type: 'presence', presence: state === 'working' ? 'working' : 'idle', at });
    // A command such as /effort reports `working` and then the last turn's end again, so only hooks start turns.
    if (before?.state !== 'working' && before?.state !== 'blocked') return;
    if (state === 'idle') this.conversation.turnEnding({ at, outcome: 'interrupted' });
    if (state === 'done') this.conversation.turnEnding({ at, outcome: 'completed', summary: memory.stop?.summary });
    if (state === 'error') {
      const failure = memory.stop?.failure ?? classifyFailure(undefined, message ?? 'The turn failed.', at);
      this.conversation.turnEnding({ at, outcome: 'failed', failure });
    }
  }

  private onHook(hook: Hook, callbackId: string | undefined, at: number): void {
    const { memory, conversation, context } = this;
    const event = hook.hook_event_name;
    // Once a prompt has come with no hook, a SessionStart hook does not prove that hooks work.
    if (event !== 'SessionStart' || memory.hasHooks === undefined) memory.hasHooks = true;
    if (event !== 'SessionStart' && event !== 'PostModelSwitch') memory.isReady = true;
    if (callbackId !== undefined && event === 'UserPromptSubmit') void this.releaseTurn(callbackId);
    else if (callbackId !== undefined) {
      if (!conversation.takesTurnsFromFile && (!context.isTurnOpen || memory.closing)) conversation.turnStarted(at);
      this.hooks.add(callbackId, hook, at);
    }
    if (hook.agent_id !== undefined) return;

    // A hook that was on its way during /clear must not lead back to the old session.
    if (event === 'SessionStart' || event === 'UserPromptSubmit') {
      conversation.followSession(
        hook.session_id,
        hook.transcript_path,
        hook.source === 'clear' || hook.source === 'startup',
      );
    }
    if (event === 'PostModelSwitch' && hook.source !== 'resume' && !/fallback|auto/.test(hook.source ?? '')) {
      const model = tokenSchema.safeParse(hook.requested_model ?? hook.to_model).data;
      if (model) context.emit({ type: 'settings', settings: { model } });
    }
    noteApplied(context, {
      model: hook.to_model ?? hook.model,
      effort: hook.effort?.level,
      permissionMode: hook.permission_mode,
    });

    if (event === 'UserPromptSubmit') this.onPrompt(hook, at);
    const stop = stopOf(hook, at);
    if (stop) memory.hasSubagents = hook.background_tasks.some(({ type }) => type === 'subagent');
    if (!stop || conversation.takesTurnsFromFile || memory.closing) return;
    // After `!command` the model answers with no prompt submitted.
    if (isBusy(memory) && stop.outcome !== 'interrupted') conversation.turnStarted(memory.reported?.at ?? at);
    memory.stop = stop;
    // A turn can be over before the TUI has drawn once, and then no report follows.
    if (!isBusy(memory) && !memory.hasSubagents) conversation.turnEnding(stop);
  }

  private onPrompt(hook: Hook, at: number): void {
    const { memory, conversation, context } = this;
    Object.assign(memory, { promptAt: at, hadDraft: false });
    if (conversation.takesTurnsFromFile) return;
    const opensTurn = !context.isTurnOpen || memory.closing !== undefined;
    conversation.turnStarted(at);
    promptSubmitted(context, hook, { opensTurn });
    if (memory.dialog === undefined) context.emit(dialogClosed(at));
  }

  private async releaseTurn(callbackId: string): Promise<void> {
    const { context } = this;
    // The hook is handled inside the transaction that starts its turn.
    await Promise.resolve();
    await context.turnSaved();
    await context.giveBriefing((additionalContext) => {
      const output = additionalContext && {
        hookSpecificOutput: { hookEventName: 'UserPromptSubmit', additionalContext },
      };
      return context.runtime.link.call('answerCallback', { callbackId, body: JSON.stringify(output || {}) });
    });
  }

  private onScreen(view: TuiView): void {
    const { context, memory, composer, launched } = this;
    context.atomically(() => {
      if (!memory.isReady) this.startUp.onScreen(view);
      if (!memory.isReady) return;
      memory.isFlat ||= view.isFlat;
      if (view.composer === 'empty' && (memory.clearedAt ?? 0) > (memory.emptyAt ?? 0)) memory.isPutBack = false;
      if (view.composer) memory.hadDraft = view.composer === 'draft' && !view.isCommand && !context.sent;
      noteApplied(context, view);
      this.checkCommandDialog(view);
      if (view.retry !== this.shownRetry)
        this.context.emit({ type: 'activity', text: view.retry && `Retrying: ${view.retry}` });
      this.shownRetry = view.retry;
      if (this.conversation.takesTurnsFromFile) this.inferFromRegistry(view);
    });
    if (memory.isReady && launched) {
      reportLogin(context, launched.spec, launched.settings).catch(() => {});
      this.launched = undefined;
    }
    if (composer.holdsRestoredPrompt(view) && !context.isTurnOpen) {
      composer.terminal.readAndAct((current) => composer.clearRestoredPrompt(current)).catch(() => {});
      this.watch.readIn(CLEAR_AGAIN_MS);
    }
  }

  /** A command such as /model opens a dialog with no signal, and reaches the session's file only once that closes. */
  private checkCommandDialog({ composer, hasDialog }: TuiView): void {
    const { memory, context } = this;
    const { sent } = context;
    if (hasDialog && sent?.text.startsWith('/') && context.status === 'idle') {
      memory.hasCommandDialog = true;
      context.emit(
        { type: 'delivered', messageId: sent.id },
        dialogOpened(`${excerpt(sent.text, 40)} has opened a dialog`),
      );
    } else if (composer && memory.hasCommandDialog) {
      memory.hasCommandDialog = false;
      context.emit(dialogClosed());
    }
  }

  /** With hooks turned off, or in a version that sends no reports, the state comes from Claude's session registry. */
  private inferFromRegistry({ composer }: TuiView): void {
    const { memory, context, conversation } = this;
    const live = liveSession(context);
    if (!memory.hasHooks) {
      if (live) conversation.followSession(live.sessionId, undefined, true);
      conversation.findFile();
      conversation.readUntil(Date.now());
      // The hook for a prompt comes before the prompt is in the file.
      if (memory.fileEndAt !== undefined || context.isTurnOpen) context.emit({ type: 'unavailable', text: NO_HOOKS });
    }
    if (memory.reported !== undefined || !live) return;
    if (live.status !== 'waiting' && composer) this.hooks.dialogClosed(Date.now());
    else if (context.isTurnOpen) this.hooks.dialogShown('', Date.now());
    context.emit({ type: 'presence', presence: live.status === 'busy' ? 'working' : 'idle' });
  }
}
