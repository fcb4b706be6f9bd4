import { randomUUID } from 'node:crypto';
import type { Request } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import type { ProcessRole } from '../../keeper/client/runtime';
import type { JournalRecord } from '../../keeper/protocol';
import { parseJson } from '../../platform/lines';
import { exemptLoopback } from '../../platform/login-environment';
import { readImages, withoutImages } from '../kit/attachments';
import { saveUnfinishedText } from '../kit/events';
import { isAllowedByMode } from '../kit/mode-grants';
import { Pipe } from '../kit/pipe';
import { requireSessionFile } from '../kit/resume';
import type { Answer, Driver, LaunchSpec, Message, SettingChanges } from '../provider';
import { requestGoneError } from '../requests';
import { endTurn, takeEvent } from './events';
import { APPROVAL, ENDPOINT_PROVIDER, EXTENSION, extensionVariables } from './extension';
import { type Context, launchSchema, rowKeyOf } from './memory';
import { withUsersProject } from './project';
import { callSchema, type Line, PROTOCOL, stateSchema } from './protocol';
import { sandboxExtension } from './sandbox';
import { lastUserMessageAt } from './session';
import { callBody, describeCall } from './tools';

/** The prefix of the id under which pi is asked whether it is still working. */
const CHECK = 'check:';
const DIALOGS = ['select', 'confirm', 'input', 'editor'];
const ONLY_PLANS = 'This agent only plans: it may read, and must describe the change instead of making it.';

/** One pi process in RPC mode, with one session. */
export class PiDriver implements Driver {
  private readonly context: Context;
  private readonly pipe: Pipe<Line>;

  constructor(context: Context) {
    this.context = context;
    this.pipe = new Pipe(context, PROTOCOL, {
      onLine: (line, { at }) => this.onLine(line, at),
      onUnreadable: () => context.isTurnOpen && this.checkTurn(),
    });
  }

  async launch(spec: LaunchSpec): Promise<void> {
    const { settings, runtime, memory, session } = this.context;
    const { probe, env, account, sandbox } = spec;
    const { instructions, effort } = settings;
    memory.launch = launchSchema.parse({});
    // Given a file that is gone, pi would silently start a new session.
    if (session?.hasHistory) await requireSessionFile(session);
    const model = settings.model ?? account?.model;
    const flags = {
      '--extension': runtime.writeFile('extension.js', EXTENSION),
      '--provider': account?.url && ENDPOINT_PROVIDER,
      '--model': model,
      '--thinking': effort,
      '--session': session?.hasHistory && session.transcriptPath,
    };
    const instructionsPath = instructions && runtime.writeFile('instructions.md', instructions);
    const own = Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
    if (sandbox) own.push('--extension', runtime.writeFile('sandbox.js', sandboxExtension(sandbox)));
    const { args, variables } = sandbox?.project
      ? withUsersProject(sandbox, sandbox.project, env, own, settings.args)
      : { args: [...own, ...settings.args], variables: {} };
    const command = {
      file: probe.path,
      args: ['--mode', 'rpc', '--offline', ...args],
      // Pi's setting `httpProxy` gives it a proxy that the environment does not show.
      env: { ...exemptLoopback(env), ...extensionVariables(spec, model, instructionsPath), ...variables },
    };
    await this.pipe.start(command, () => this.handshake());
  }

  async reconnect(): Promise<void> {
    const { sent } = this.context;
    if (!this.context.memory.launch.isReady) await this.handshake();
    // The keeper writes it only if the last host did not get that far.
    else if (sent) await this.pipe.send(await this.promptLine(sent), this.operationOf(sent));
    if (this.context.memory.launch.isInDoubt) this.checkTurn();
  }

  takeLive(record: JournalRecord): boolean {
    const { type, assistantMessageEvent: event } = this.pipe.parse(record) ?? {};
    const kind = event?.type === 'text_delta' ? 'said' : event?.type === 'thinking_delta' && 'thought';
    if (kind && event) this.context.stream({ key: kind, kind, text: event.delta });
    return type === 'message_update';
  }

  onRecord(_role: ProcessRole, record: JournalRecord): void {
    this.pipe.receive(record);
  }

  async deliver(message: Message, markSent: () => void): Promise<undefined> {
    const line = await this.promptLine(message);
    this.context.atomically(() => {
      markSent();
      this.context.memory.launch.sentAt = Date.now();
      if (!this.context.isTurnOpen) this.context.memory.launch.promptId = randomUUID();
    });
    await this.pipe.send(line, this.operationOf(message));
  }

  async answer({ id }: Request, { decision, text, isForSession }: Answer): Promise<undefined> {
    const { asks, allowed } = this.context.memory.launch;
    const scope = asks[id];
    if (scope === undefined) throw requestGoneError(this.context.name);
    if (isForSession && scope === 'edit') this.context.emit({ type: 'settings', settings: { mode: 'edits' } });
    else if (isForSession) this.context.atomically(() => allowed.push(scope));
    await this.reply(id, { value: decision === 'allow' ? 'allow' : `The user refused this. ${text ?? ''}`.trim() });
  }

  async configure({ model, effort, mode }: SettingChanges): Promise<boolean> {
    if (model || effort) return false;
    if (mode) this.context.emit({ type: 'settings', settings: { mode } });
    return true;
  }

  async interrupt(): Promise<void> {
    const { context } = this;
    context.atomically(() => Object.assign(context.memory.launch, { isAborted: context.isTurnOpen }));
    // Left in its queue, a steering message would start another run.
    const { data } = await this.pipe.call({ type: 'clear_queue' });
    const { sent } = context;
    if (sent && (data as { steering?: unknown[] } | undefined)?.steering?.length)
      context.emit({ type: 'returned', messageId: sent.id });
    await this.pipe.send({ type: 'abort' });
  }

  async finish(): Promise<void> {
    const { context } = this;
    const { sent, session } = context;
    const { sentAt } = context.memory.launch;
    context.atomically(() => saveUnfinishedText(context, Date.now()));
    if (!sent?.isSteer || !sentAt || !session?.transcriptPath) return;
    // As it shuts down, pi may move a steering message into the session and not report that.
    const lastAt = await lastUserMessageAt(session.transcriptPath);
    if (lastAt === undefined) return;
    if (lastAt >= sentAt) context.emit({ type: 'delivered', messageId: sent.id });
    else context.emit({ type: 'returned', messageId: sent.id });
  }

  dispose(): void {
    this.pipe.close();
  }

  private onLine(line: Line, at: number): void {
    if (line.type === 'response') this.onResponse(line, at);
    else if (line.type === 'extension_ui_request') this.onRequest(line, at);
    else takeEvent(this.context, line, at);
  }

  /** A line that could not be read may have been the end of the turn. The reply comes through the journal. */
  private checkTurn(): void {
    const { launch } = this.context.memory;
    launch.isInDoubt = true;
    this.pipe.send({ id: CHECK + launch.promptId, type: 'get_state' }).catch(() => {});
  }

  private operationOf({ id, attempt }: Message): string {
    return attempt > 0 ? `message:${id}:${attempt}` : `message:${id}`;
  }

  private reply(id: string, answer: object): Promise<void> {
    return this.pipe.answer(id, { type: 'extension_ui_response', id, ...answer });
  }

  private async handshake(): Promise<void> {
    const { context } = this;
    const state = stateSchema.safeParse((await this.pipe.call({ type: 'get_state' })).data).data;
    if (!state?.model || state.model.id === 'unknown')
      throw new MusterError(
        'launch-failed',
        'Pi has no model: add an endpoint as an account of pi, or sign in to pi itself.',
      );
    const { sessionId: id, sessionFile: transcriptPath, model } = state;
    context.atomically(() => {
      Object.assign(context.memory.launch, { isReady: true, contextWindow: model.contextWindow });
      context.emit(
        { type: 'session', session: { id, cwd: context.cwd, transcriptPath, hasHistory: false } },
        { type: 'applied', model: model.id },
        { type: 'presence', presence: 'idle' },
      );
    });
  }

  private async promptLine(message: Message): Promise<object> {
    const { text, attachments } = message;
    const images = await readImages(attachments);
    const files = withoutImages(attachments).map((path) => `\n[Attached file] ${path}`);
    return {
      id: this.operationOf(message),
      type: 'prompt',
      message: text + files.join(''),
      images,
      streamingBehavior: 'steer',
    };
  }

  private onResponse(line: Line, at: number): void {
    const { sent, isTurnOpen } = this.context;
    const { launch } = this.context.memory;
    if (line.id.startsWith(CHECK)) launch.isInDoubt = undefined;
    const isIdle = line.id === CHECK + launch.promptId && stateSchema.safeParse(line.data).data?.isStreaming === false;
    if (isIdle && isTurnOpen) endTurn(this.context, false, at);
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
    const { asks, allowed } = context.memory.launch;
    const scope = body.tool === 'edit' ? 'edit' : `${call.toolName} ${body.tool === 'run' ? call.input.command : ''}`;
    asks[id] = scope;
    const isGranted = allowed.includes(scope) || isAllowedByMode(context, body.files) || undefined;
    const rowKey = call.toolCallId && rowKeyOf(context, call.toolCallId);
    context.emit({ type: 'request', request: { ...describeCall(call, body), id, rowKey, isGranted }, at });
  }
}
