import type { Request } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import { describeElicitation, elicitationReply } from '../kit/elicitation';
import { dialogClosed, dialogOpened } from '../kit/tui/dialogs';
import type { Answer } from '../provider';
import type { Bookkeeping } from './bookkeeping';
import { answerIn, denialIn, describeCall, isSameCall } from './calls';
import type { Hook } from './hooks';
import { type Context, FILE_LAG_MS, type HeldHook, type LaunchMemory } from './memory';
import { describePermission, permissionReply } from './permissions';
import type { SessionRecord } from './records';

const POLL_MS = 60;
/** A hook that is a command has to start first, so it comes after its dialog. */
const HOOK_LAG_MS = 2000;
const MAX_OPEN_CALLS = 100;

function hookOutput(ask: HeldHook, answer: Answer): object {
  return ask.form
    ? { hookEventName: 'Elicitation', ...elicitationReply(ask.form.schema, answer) }
    : { hookEventName: 'PermissionRequest', decision: permissionReply(ask, answer) };
}

const matchesDialog = ({ request }: HeldHook, message: string): boolean =>
  excerpt(message, 1000).includes(excerpt(request.summary, 1000).slice(0, 40));

/**
 * Claude's permission hooks, each of which is its own request. A hook stays open after the user has answered in the
 * TUI, or another hook has decided, so the end of a request is read from the session's file or else from the dialog.
 * A background subagent opens no dialog while its hook is held.
 */
export class HeldHooks {
  private readonly context: Context;
  private readonly readFiles: () => void;
  private timer: NodeJS.Timeout | undefined;

  constructor(context: Context, readFiles: () => void) {
    this.context = context;
    this.readFiles = readFiles;
  }

  private get launch(): LaunchMemory {
    return this.context.memory.launch;
  }

  add(callbackId: string, hook: Hook, at: number): void {
    const { launch, context } = this;
    if (hook.hook_event_name === 'Elicitation') return this.addForm(callbackId, hook, at);
    const { tool_name: tool = '', tool_input: input, permission_suggestions: suggestions } = hook;
    const { described, permission } = describePermission({ tool, input, suggestions, cwd: hook.cwd }, context);
    const call = describeCall(tool, input, context.cwd, hook.agent_id);
    const ask: HeldHook = { ...permission, request: { ...described, id: callbackId }, isAnswerable: true, call, at };
    launch.asks.push(ask);
    // The dialog may have come first, and the same dialog twice in a row sends no new signal.
    const { dialog } = launch;
    const isUnclaimed = dialog !== undefined && !launch.asks.some((other) => other.dialog === dialog);
    if (isUnclaimed && (matchesDialog(ask, dialog) || !call.agentId)) {
      ask.dialog = dialog;
      launch.isDialogUnexplained = false;
    }
    this.reconcile();
  }

  /** The TUI shows a dialog, and has reported this message for it. */
  dialogShown(message: string, at: number): void {
    const { launch } = this;
    if (launch.dialog === message) return;
    Object.assign(launch, { dialog: message, dialogChangedAt: at });
    const asks = launch.asks.filter(({ form }) => !form);
    const named = asks.filter((ask) => matchesDialog(ask, message));
    const isNew = (ask: HeldHook): boolean => ask.dialog === undefined;
    const mayBeOpen = (ask: HeldHook): boolean => !ask.call?.agentId && (isNew(ask) || ask.callId !== undefined);
    const ask = named.find(isNew) ?? named.at(-1) ?? asks.findLast(mayBeOpen);
    if (ask) ask.dialog = message;
    launch.isDialogUnexplained = !ask;
    this.context.emit(dialogClosed(at));
    this.reconcile();
  }

  dialogClosed(at: number): void {
    const { launch } = this;
    if (launch.dialog !== undefined)
      Object.assign(launch, { dialog: undefined, dialogChangedAt: at, isDialogUnexplained: false });
    this.context.emit(dialogClosed(at));
    this.reconcile();
  }

  /** Claude has stopped waiting for the hook. If its dialog is still there, only the terminal can answer it. */
  callbackClosed(callbackId: string): void {
    const ask = this.find(callbackId);
    if (ask?.dialog !== undefined) ask.isAnswerable = false;
    else if (ask) this.endRequest(ask);
  }

  /** Follows the calls in the session's file, or with `agentId` in a subagent's. */
  takeRecord({ message, toolUseResult }: SessionRecord, agentId?: string): void {
    const { launch, context } = this;
    for (const block of message.content) {
      if (block.type === 'tool_result') this.onCallAnswered(block.tool_use_id, answerIn(block, toolUseResult));
      if (block.type !== 'tool_use') continue;
      const others = launch.calls?.filter(({ id }) => id !== block.id).slice(-MAX_OPEN_CALLS) ?? [];
      launch.calls = [...others, { id: block.id, ...describeCall(block.name, block.input, context.cwd, agentId) }];
      this.reconcile();
    }
  }

  takeBookkeeping(entry: Bookkeeping): void {
    if (entry.type === 'call-started') this.onCallAnswered(entry.toolUseId, { decision: 'allow' });
    if (entry.type === 'declined-call') this.onCallAnswered(entry.call.id, denialIn(entry.call.message));
  }

  /** Opens and ends requests by what is known so far, and checks again while the files may still be behind. */
  reconcile(): void {
    const { launch } = this;
    for (const ask of launch.asks) if (!ask.form) this.reconcileOne(ask);
    const { dialog, dialogChangedAt = 0, hasHooks } = launch;
    if (launch.isDialogUnexplained && (!hasHooks || Date.now() - dialogChangedAt > HOOK_LAG_MS)) {
      launch.isDialogUnexplained = false;
      this.context.emit(dialogOpened(dialog && excerpt(dialog), { shouldNotify: true }));
    }
    const changedAt = Math.max(dialogChangedAt, ...launch.asks.map(({ at = 0 }) => at));
    const isSettling = launch.asks.length > 0 && Date.now() - changedAt <= FILE_LAG_MS + POLL_MS;
    if (!isSettling && !launch.isDialogUnexplained) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.context.atomically(() => {
        this.readFiles();
        this.reconcile();
      });
    }, POLL_MS);
  }

  endAllRequests(): void {
    for (const ask of this.launch.asks) this.endRequest(ask);
    this.launch.calls = undefined;
  }

  async answer({ id }: Request, answer: Answer): Promise<undefined> {
    const { runtime, name } = this.context;
    const ask = this.find(id);
    const output = ask?.isAnswerable && hookOutput(ask, answer);
    const body = JSON.stringify({ hookSpecificOutput: output });
    if (!ask || !output || !(await runtime.link.call('answerCallback', { callbackId: id, body }))) {
      throw new MusterError('no-request', `${name} no longer takes an answer from Muster; look at its terminal.`);
    }
    this.context.atomically(() => {
      // The file may have named its call while the answer was on its way.
      const { callId } = this.find(id) ?? ask;
      this.endRequest(ask);
      this.onCallAnswered(callId, undefined);
    });
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private find(id: string): HeldHook | undefined {
    return this.launch.asks.find(({ request }) => request.id === id);
  }

  /** The TUI shows its own form only if this hook gives no answer. */
  private addForm(
    id: string,
    { mcp_server_name: server = '', message = '', requested_schema: schema, url }: Hook,
    at: number,
  ): void {
    const request = { ...describeElicitation({ server, message, schema, url }), id };
    this.launch.asks.push({ request, tool: '', form: { schema }, isAnswerable: true });
    this.context.emit({ type: 'request', request, at });
  }

  private reconcileOne(ask: HeldHook): void {
    const { launch, context } = this;
    const { call, request } = ask;
    const isPast = (at = 0): boolean => Date.now() - at > FILE_LAG_MS;
    const isFree = (id: string): boolean => !launch.asks.some(({ callId }) => callId === id);
    ask.callId ??= call && launch.calls?.find((made) => isFree(made.id) && isSameCall(made, call))?.id;
    const shown = context.requests.find(({ id }) => id === request.id);

    const hasLostDialog =
      ask.dialog === undefined ? shown && !call?.agentId && launch.dialog === undefined : ask.dialog !== launch.dialog;
    if (hasLostDialog && isPast(launch.dialogChangedAt) && isPast(ask.at)) return this.endRequest(ask);
    const waitsBehind = ask.callId !== undefined && launch.dialog !== undefined;
    const isAsked = call?.agentId !== undefined || ask.dialog !== undefined || waitsBehind;
    // A request waits a moment for its row, so that the answer can be written there.
    const isReady = ask.callId !== undefined || request.isGranted || isPast(ask.at);
    const rowKey = ask.callId;
    if (shown ? shown.rowKey !== rowKey : isAsked && isReady && !hasLostDialog)
      context.emit({ type: 'request', request: { ...request, rowKey }, at: ask.at });
    if (ask.dialog !== undefined && !shown && isReady && !hasLostDialog) context.emit(dialogClosed());
  }

  private onCallAnswered(callId: string | undefined, answer: Answer | undefined): void {
    const { launch } = this;
    launch.calls = launch.calls?.filter(({ id }) => id !== callId);
    const ask = callId === undefined ? undefined : launch.asks.find((other) => other.callId === callId);
    if (ask) this.endRequest(ask, answer);
  }

  private endRequest(ask: HeldHook, answer?: Answer): void {
    const { launch, context } = this;
    const { id } = ask.request;
    launch.asks = launch.asks.filter(({ request }) => request.id !== id);
    if (context.runtime.hasKeeper) context.runtime.link.notify('answerCallback', { callbackId: id });
    context.emit({ type: 'request-gone', id, answer });
  }
}
