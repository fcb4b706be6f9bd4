import { randomUUID } from 'node:crypto';
import type { Request } from '../../../shared/agent';
import { MusterError } from '../../../shared/errors';
import type { JournalRecord } from '../../keeper/protocol';
import { parseJson } from '../../platform/lines';
import type { Role } from '../../runtimes/runtime';
import { isImage, readImages } from '../attachments';
import { isAllowedByMode } from '../mode-grants';
import { Pipe, printed } from '../pipe';
import type { Answer, Choices, Driver, LaunchSpec, Message } from '../provider';
import { noLongerAsked } from '../requests';
import { requireSessionFile } from '../session-file';
import { takeEvent } from './events';
import { APPROVAL, ENDPOINT_PROVIDER, EXTENSION, extensionVariables } from './extension';
import { type Context, recall } from './memory';
import { callSchema, type Line, lineSchema, stateSchema } from './protocol';
import { callBody, describeCall } from './tools';

const ANSWER = 'answer:';
const DIALOGS = ['select', 'confirm', 'input', 'editor'];
const ONLY_PLANS = 'This agent only plans: it may read, and must describe the change instead of making it.';

/** One pi process in RPC mode, with one session. */
export class PiDriver implements Driver {
  private readonly context: Context;
  private readonly pipe: Pipe<Line>;

  constructor(context: Context) {
    this.context = context;
    this.pipe = new Pipe(context.runtime);
  }

  async launch(spec: LaunchSpec): Promise<void> {
    const { name, cwd, settings, runtime, memory, session } = this.context;
    const { probe, env, account } = spec;
    const { instructions, effort } = settings;
    memory.launch = undefined;
    // Given a file that is gone, pi would start afresh without a word.
    if (session?.hasHistory) await requireSessionFile(session);
    const model = settings.model ?? account?.model;
    const flags = {
      '--extension': runtime.writeFile('extension.js', EXTENSION),
      '--provider': account?.url && ENDPOINT_PROVIDER,
      '--model': model,
      '--thinking': effort,
      '--session': session?.hasHistory && session.transcriptPath,
      '--append-system-prompt': instructions && runtime.writeFile('instructions.md', instructions),
    };
    const own = Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
    await runtime.spawn('server', {
      label: name,
      file: probe.path,
      args: ['--mode', 'rpc', '--offline', ...own, ...settings.args],
      cwd,
      env: { ...env, ...extensionVariables(spec, model) },
    });
    // A process that ends is reported with what it printed, which says more.
    await this.greet().catch((error: unknown) => this.context.isStopping || Promise.reject(error));
  }

  async reconnect(): Promise<void> {
    const { sent } = this.context;
    if (!recall(this.context).isReady) await this.greet();
    // The keeper writes it only if the last host did not get that far.
    else if (sent) await this.pipe.send(await this.promptLine(sent), this.operationOf(sent));
  }

  takeLive(record: JournalRecord): boolean {
    const { type, assistantMessageEvent: event } = lineSchema.safeParse(printed(record)).data ?? {};
    const kind = event?.type === 'text_delta' ? 'said' : event?.type === 'thinking_delta' && 'thought';
    if (kind && event) this.context.stream({ key: kind, kind, text: event.delta });
    return type === 'message_update';
  }

  onRecord(_role: Role, record: JournalRecord): void {
    if (record.type === 'exit') this.pipe.close();
    if (record.type === 'performed' && record.operationId.startsWith(ANSWER))
      this.context.emit({ type: 'request-gone', id: record.operationId.slice(ANSWER.length), at: record.at });
    const line = lineSchema.safeParse(printed(record)).data;
    if (line?.type === 'response') this.onResponse(line);
    else if (line?.type === 'extension_ui_request') this.onRequest(line, record.at);
    else if (line) takeEvent(this.context, line, record.at);
  }

  async deliver(message: Message, markSent: () => void): Promise<undefined> {
    const line = await this.promptLine(message);
    this.context.atomically(() => {
      markSent();
      if (!this.context.isTurnOpen) recall(this.context).promptId = randomUUID();
    });
    await this.pipe.send(line, this.operationOf(message));
  }

  async answer({ id }: Request, { decision, text, isForSession }: Answer): Promise<undefined> {
    const { asks, allowed } = recall(this.context);
    const alike = asks[id];
    if (alike === undefined) throw noLongerAsked(this.context.name);
    if (isForSession && alike === 'edit') this.context.emit({ type: 'settings', settings: { mode: 'edits' } });
    else if (isForSession) this.context.atomically(() => allowed.push(alike));
    await this.reply(id, { value: decision === 'allow' ? 'allow' : `The person refused this. ${text ?? ''}`.trim() });
  }

  async configure({ model, effort, mode }: Choices): Promise<boolean> {
    if (model || effort) return false;
    if (mode) this.context.emit({ type: 'settings', settings: { mode } });
    return true;
  }

  async interrupt(): Promise<void> {
    const { context } = this;
    const { sent } = context;
    context.atomically(() => Object.assign(recall(context), { isAborted: context.isTurnOpen }));
    // Left in its queue, a steering message would start another run.
    const { data } = await this.call('clear_queue');
    if (sent && (data as { steering?: unknown[] } | undefined)?.steering?.length)
      context.emit({ type: 'undelivered', messageId: sent.id, reason: 'The turn was interrupted before pi read it.' });
    await this.pipe.send({ type: 'abort' });
  }

  dispose(): void {
    this.pipe.close();
  }

  private call(type: string): Promise<Line> {
    const id = randomUUID();
    return this.pipe.ask(id, { id, type });
  }

  private operationOf({ id }: Message): string {
    return `message:${id}`;
  }

  private reply(id: string, answer: object): Promise<void> {
    return this.pipe.send({ type: 'extension_ui_response', id, ...answer }, ANSWER + id);
  }

  private async greet(): Promise<void> {
    const { context } = this;
    const state = stateSchema.safeParse((await this.call('get_state')).data).data;
    if (!state?.model || state.model.id === 'unknown')
      throw new MusterError(
        'launch-failed',
        'Pi has no model: add an endpoint as an account of pi, or sign in to pi itself.',
      );
    const { sessionId: id, sessionFile: transcriptPath, model } = state;
    context.atomically(() => {
      Object.assign(recall(context), { isReady: true, contextWindow: model.contextWindow });
      context.emit(
        { type: 'session', session: { id, cwd: context.cwd, transcriptPath, hasHistory: false } },
        { type: 'applied', model: model.id },
        { type: 'presence', presence: 'idle' },
      );
    });
  }

  private async promptLine(message: Message): Promise<object> {
    const { text, attachments } = message;
    const images = (await readImages(attachments)).map(({ mediaType, base64 }) => ({
      type: 'image',
      mimeType: mediaType,
      data: base64,
    }));
    const files = attachments.filter((path) => !isImage(path)).map((path) => `\n[Attached file] ${path}`);
    return {
      id: this.operationOf(message),
      type: 'prompt',
      message: text + files.join(''),
      images,
      streamingBehavior: 'steer',
    };
  }

  private onResponse(line: Line): void {
    const { sent } = this.context;
    this.pipe.replied(line.id, line);
    if (!sent || line.id !== this.operationOf(sent)) return;
    if (!line.success) this.context.emit({ type: 'undelivered', messageId: sent.id, reason: line.error });
    else if ((line.data as { disposition?: unknown } | undefined)?.disposition === 'handled')
      this.context.emit({ type: 'delivered', messageId: sent.id });
  }

  private onRequest({ id, method, title, placeholder }: Line, at: number): void {
    const { context } = this;
    const call = title === APPROVAL ? callSchema.safeParse(parseJson(placeholder)).data : undefined;
    if (!call || context.settings.mode === 'plan') {
      // Another extension's dialog has nowhere to show.
      if (DIALOGS.includes(method)) this.reply(id, call ? { value: ONLY_PLANS } : { cancelled: true }).catch(() => {});
      return;
    }
    const body = callBody(call, context.cwd);
    const { asks, allowed } = recall(context);
    const alike = body.tool === 'edit' ? 'edit' : `${call.toolName} ${body.tool === 'run' ? call.input.command : ''}`;
    asks[id] = alike;
    const isGranted = allowed.includes(alike) || isAllowedByMode(context, body.files) || undefined;
    context.emit({ type: 'request', request: { ...describeCall(call, body), id, isGranted }, at });
  }
}
