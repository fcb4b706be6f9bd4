import type { Request } from '../../../shared/agent';
import { MusterError } from '../../../shared/errors';
import { excerpt } from '../../../shared/text';
import { describeElicitation, elicitationReply } from '../elicitation';
import type { Answer } from '../provider';
import type { Hook } from './hooks';
import { type Context, type HeldHook, recall } from './memory';
import { describePermission, permissionReply } from './permissions';

function hookOutput(ask: HeldHook, answer: Answer): object {
  return ask.form
    ? { hookEventName: 'Elicitation', ...elicitationReply(ask.form.schema, answer) }
    : { hookEventName: 'PermissionRequest', decision: permissionReply(ask, answer) };
}

/**
 * Claude's permission hooks. One becomes a request only while its dialog is on the screen, because the hook stays open
 * after the person has answered in the TUI, and also fires where another hook decides.
 */
export class HeldHooks {
  private readonly context: Context;

  constructor(context: Context) {
    this.context = context;
  }

  add(callbackId: string, hook: Hook, at: number): void {
    const { launch } = recall(this.context);
    if (hook.hook_event_name === 'Elicitation') return this.addForm(callbackId, hook, at);
    const { tool_name: tool = '', tool_input: input, permission_suggestions: suggestions } = hook;
    const { described, permission } = describePermission({ tool, input, suggestions }, this.context.cwd);
    const request = { ...described, id: callbackId };
    // The same dialog twice in a row sends no new signal, so the first must have been answered.
    const shown = this.shown();
    if (shown?.request.summary === request.summary && shown.tool === tool) this.retire(shown);
    launch.asks.push({ ...permission, request, isAnswerable: true });
    if (launch.reported === undefined) this.showNext(at);
    else if (launch.reported.state === 'blocked' && !launch.shownAsk) this.showDialog(launch.reported.message, at);
  }

  /** The TUI says that it shows a dialog, or another one than before. */
  showDialog(message: string | undefined, at: number): void {
    this.dialogClosed(at);
    const { asks } = recall(this.context).launch;
    const words = excerpt(message ?? '', 1000);
    const isNamed = ({ request }: HeldHook): boolean => words.includes(excerpt(request.summary, 1000).slice(0, 40));
    const ask = asks.find(isNamed) ?? asks.at(-1);
    if (ask) this.show(ask, at);
    else
      this.context.emit({
        type: 'dialog',
        text: `Look at the terminal${message ? `: ${excerpt(message)}` : ''}`,
        isNews: true,
        at,
      });
  }

  dialogClosed(at: number): void {
    const shown = this.shown();
    if (shown) this.retire(shown, at);
    this.context.emit({ type: 'dialog', at });
  }

  /** Claude has stopped waiting for the hook. If the dialog is still there, only the terminal can answer it. */
  callbackClosed(callbackId: string): void {
    const ask = recall(this.context).launch.asks.find(({ request }) => request.id === callbackId);
    if (ask && ask === this.shown()) ask.isAnswerable = false;
    else if (ask) this.retire(ask);
  }

  retireAll(): void {
    for (const ask of recall(this.context).launch.asks) this.retire(ask);
  }

  async answer({ id }: Request, answer: Answer): Promise<undefined> {
    const { runtime, name } = this.context;
    const ask = recall(this.context).launch.asks.find(({ request }) => request.id === id);
    const output = ask?.isAnswerable && hookOutput(ask, answer);
    const body = JSON.stringify({ hookSpecificOutput: output });
    if (!ask || !output || !(await runtime.link.call('answerCallback', { callbackId: id, body }))) {
      throw new MusterError('no-request', `${name} no longer takes an answer from Muster; look at its terminal.`);
    }
    this.context.atomically(() => this.retire(ask));
  }

  /** The TUI shows its own form only if this hook gives no answer. */
  private addForm(
    id: string,
    { mcp_server_name: server = '', message = '', requested_schema: schema, url }: Hook,
    at: number,
  ): void {
    const request = { ...describeElicitation({ server, message, schema, url }), id };
    recall(this.context).launch.asks.push({ request, tool: '', form: { schema }, isAnswerable: true });
    this.context.emit({ type: 'request', request, at });
  }

  private shown(): HeldHook | undefined {
    const { asks, shownAsk } = recall(this.context).launch;
    return asks.find(({ request }) => request.id === shownAsk);
  }

  private showNext(at: number): void {
    this.dialogClosed(at);
    const ask = recall(this.context).launch.asks.at(-1);
    if (ask) this.show(ask, at);
  }

  private show({ request }: HeldHook, at: number): void {
    recall(this.context).launch.shownAsk = request.id;
    this.context.emit({ type: 'request', request, at }, { type: 'dialog', at });
  }

  private retire(ask: HeldHook, at?: number): void {
    const { launch } = recall(this.context);
    const { runtime } = this.context;
    const { id } = ask.request;
    launch.asks = launch.asks.filter((other) => other !== ask);
    if (launch.shownAsk === id) launch.shownAsk = undefined;
    if (runtime.isHeld) runtime.link.tell('answerCallback', { callbackId: id });
    this.context.emit({ type: 'request-gone', id, at });
  }
}
