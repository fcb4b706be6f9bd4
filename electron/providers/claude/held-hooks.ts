import type { Request } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import { describeElicitation, elicitationReply } from '../kit/elicitation';
import type { Answer } from '../provider';
import type { Mark } from './bookkeeping';
import { answerIn, denialIn, describeCall, isSameCall } from './calls';
import type { Hook } from './hooks';
import { type Context, FILE_LAG_MS, type HeldHook, type LaunchMemory, recall } from './memory';
import { describePermission, permissionReply } from './permissions';
import type { SessionRecord } from './records';

const LOOK_AGAIN_MS = 60;
/** A hook that is a command has to start first, so it comes after its dialog. */
const HOOK_LAG_MS = 2000;
const MAX_OPEN_CALLS = 100;

function hookOutput(ask: HeldHook, answer: Answer): object {
  return ask.form
    ? { hookEventName: 'Elicitation', ...elicitationReply(ask.form.schema, answer) }
    : { hookEventName: 'PermissionRequest', decision: permissionReply(ask, answer) };
}

const isNamed = ({ request }: HeldHook, message: string): boolean =>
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
    return recall(this.context).launch;
  }

  add(callbackId: string, hook: Hook, at: number): void {
    const { launch, context } = this;
    if (hook.hook_event_name === 'Elicitation') return this.addForm(callbackId, hook, at);
    const { tool_name: tool = '', tool_input: input, permission_suggestions: suggestions } = hook;
    const { described, permission } = describePermission({ tool, input, suggestions }, context.cwd);
    const call = describeCall(tool, input, context.cwd, hook.agent_id);
    const ask: HeldHook = { ...permission, request: { ...described, id: callbackId }, isAnswerable: true, call, at };
    launch.asks.push(ask);
    // The dialog may have come first, and the same dialog twice in a row sends no new signal.
    const { dialog } = launch;
    const isUnclaimed = dialog !== undefined && !launch.asks.some((other) => other.dialog === dialog);
    if (isUnclaimed && (isNamed(ask, dialog) || !call.agentId)) {
      ask.dialog = dialog;
      launch.isDialogUnexplained = false;
    }
    this.review();
  }

  /** The TUI shows a dialog, with the words that it reports for it. */
  dialogShown(message: string, at: number): void {
    const { launch } = this;
    if (launch.dialog === message) return;
    Object.assign(launch, { dialog: message, dialogChangedAt: at });
    const asks = launch.asks.filter(({ form }) => !form);
    const named = asks.filter((ask) => isNamed(ask, message));
    const isNew = (ask: HeldHook): boolean => ask.dialog === undefined;
    const mayBeOpen = (ask: HeldHook): boolean => !ask.call?.agentId && (isNew(ask) || ask.callId !== undefined);
    const ask = named.find(isNew) ?? named.at(-1) ?? asks.findLast(mayBeOpen);
    if (ask) ask.dialog = message;
    launch.isDialogUnexplained = !ask;
    this.context.emit({ type: 'dialog', at });
    this.review();
  }

  dialogClosed(at: number): void {
    const { launch } = this;
    if (launch.dialog !== undefined)
      Object.assign(launch, { dialog: undefined, dialogChangedAt: at, isDialogUnexplained: false });
    this.context.emit({ type: 'dialog', at });
    this.review();
  }

  /** Claude has stopped waiting for the hook. If its dialog is still there, only the terminal can answer it. */
  callbackClosed(callbackId: string): void {
    const ask = this.launch.asks.find(({ request }) => request.id === callbackId);
    if (ask?.dialog !== undefined) ask.isAnswerable = false;
    else if (ask) this.retire(ask);
  }

  /** Follows the calls in the session's file, or with `agentId` in a subagent's. */
  takeRecord({ message, toolUseResult }: SessionRecord, agentId?: string): void {
    const { launch, context } = this;
    for (const block of message.content) {
      if (block.type === 'tool_result') this.settle(block.tool_use_id, answerIn(block, toolUseResult));
      if (block.type !== 'tool_use') continue;
      const others = launch.calls?.filter(({ id }) => id !== block.id).slice(-MAX_OPEN_CALLS) ?? [];
      launch.calls = [...others, { id: block.id, ...describeCall(block.name, block.input, context.cwd, agentId) }];
      this.review();
    }
  }

  takeMark(mark: Mark): void {
    if (mark.type === 'call-started') this.settle(mark.toolUseId, { decision: 'allow' });
    if (mark.type === 'declined-call') this.settle(mark.call.id, denialIn(mark.call.message));
  }

  /** Makes and ends requests by what is known now, and looks again while the files may still be behind. */
  review(): void {
    const { launch } = this;
    for (const ask of launch.asks) if (!ask.form) this.reviewOne(ask);
    const { dialog, dialogChangedAt = 0, hasHooks } = launch;
    if (launch.isDialogUnexplained && (!hasHooks || Date.now() - dialogChangedAt > HOOK_LAG_MS)) {
      launch.isDialogUnexplained = false;
      const text = `Look at the terminal${dialog ? `: ${excerpt(dialog)}` : ''}`;
      this.context.emit({ type: 'dialog', text, shouldNotify: true });
    }
    const changedAt = Math.max(dialogChangedAt, ...launch.asks.map(({ at = 0 }) => at));
    const isSettling = launch.asks.length > 0 && Date.now() - changedAt <= FILE_LAG_MS + LOOK_AGAIN_MS;
    if (!isSettling && !launch.isDialogUnexplained) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.context.atomically(() => {
        this.readFiles();
        this.review();
      });
    }, LOOK_AGAIN_MS);
  }

  retireAll(): void {
    for (const ask of this.launch.asks) this.retire(ask);
    this.launch.calls = undefined;
  }

  async answer({ id }: Request, answer: Answer): Promise<undefined> {
    const { runtime, name } = this.context;
    const ask = this.launch.asks.find(({ request }) => request.id === id);
    const output = ask?.isAnswerable && hookOutput(ask, answer);
    const body = JSON.stringify({ hookSpecificOutput: output });
    if (!ask || !output || !(await runtime.link.call('answerCallback', { callbackId: id, body }))) {
      throw new MusterError('no-request', `${name} no longer takes an answer from Muster; look at its terminal.`);
    }
    this.context.atomically(() => {
      this.retire(ask);
      this.settle(ask.callId, undefined);
    });
  }

  dispose(): void {
    clearTimeout(this.timer);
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

  private reviewOne(ask: HeldHook): void {
    const { launch, context } = this;
    const { call, request } = ask;
    const isPast = (at = 0): boolean => Date.now() - at > FILE_LAG_MS;
    const isFree = (id: string): boolean => !launch.asks.some(({ callId }) => callId === id);
    ask.callId ??= call && launch.calls?.find((made) => isFree(made.id) && isSameCall(made, call))?.id;
    const shown = context.requests.find(({ id }) => id === request.id);

    const hasLostDialog =
      ask.dialog === undefined ? shown && !call?.agentId && launch.dialog === undefined : ask.dialog !== launch.dialog;
    if (hasLostDialog && isPast(launch.dialogChangedAt) && isPast(ask.at)) return this.retire(ask);
    const waitsBehind = ask.callId !== undefined && launch.dialog !== undefined;
    const isAsked = call?.agentId !== undefined || ask.dialog !== undefined || waitsBehind;
    // A request waits a moment for its row, so that the answer can be written there.
    const isReady = ask.callId !== undefined || request.isGranted || isPast(ask.at);
    const rowKey = ask.callId;
    if (shown ? shown.rowKey !== rowKey : isAsked && isReady && !hasLostDialog)
      context.emit({ type: 'request', request: { ...request, rowKey }, at: ask.at });
    if (ask.dialog !== undefined && !shown && isReady && !hasLostDialog) context.emit({ type: 'dialog' });
  }

  private settle(callId: string | undefined, answer: Answer | undefined): void {
    const { launch } = this;
    launch.calls = launch.calls?.filter(({ id }) => id !== callId);
    const ask = callId === undefined ? undefined : launch.asks.find((other) => other.callId === callId);
    if (ask) this.retire(ask, answer);
  }

  private retire(ask: HeldHook, answer?: Answer): void {
    const { launch, context } = this;
    const { id } = ask.request;
    launch.asks = launch.asks.filter((other) => other !== ask);
    if (context.runtime.hasKeeper) context.runtime.link.notify('answerCallback', { callbackId: id });
    context.emit({ type: 'request-gone', id, answer });
  }
}
