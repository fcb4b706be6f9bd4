import { randomUUID } from 'node:crypto';
import type { Request } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import type { ProcessRole } from '../../keeper/client/runtime';
import type { JournalRecord } from '../../keeper/protocol';
import { readImages, withoutImages } from '../kit/attachments';
import { describeElicitation, elicitationReply } from '../kit/elicitation';
import { saveUnfinishedText } from '../kit/events';
import { Pipe, printedJson } from '../kit/pipe';
import type { Answer, Driver, LaunchSpec, Message, SettingChanges } from '../provider';
import { requestGoneError } from '../requests';
import { launchCommand, permissionModeOf } from './arguments';
import { CallFolders, withFolderHook } from './call-folders';
import { handshakeEvents } from './chat-handshake';
import { ChatTurns, uuidOf } from './chat-turns';
import { isServerDown, serverWarnings, settingsWarnings, stderrWarning } from './chat-warnings';
import { readLaunchSettings } from './launch-settings';
import { type ChatMemory, type Context, chatSchema } from './memory';
import { withMentions } from './mentions';
import { describePermission, permissionReply } from './permissions';
import { configDirOf, sessionArguments } from './session';
import {
  appliedSchema,
  type ControlRequest,
  type ControlResponse,
  type Line,
  PROTOCOL,
  STREAM_ARGUMENTS,
  sessionStateSchema,
  streamEventSchema,
} from './stream';
import { readUserSettings, type SettingsFile } from './user-settings';

const CHAT_ARGUMENTS = [
  ...STREAM_ARGUMENTS,
  ...['--include-partial-messages', '--include-hook-events', '--forward-subagent-text'],
  ...['--permission-prompt-tool', 'stdio'],
];
const HANDSHAKE = 'initialize';
/** The prefix of the ids under which Claude is asked what it has applied. */
const APPLIED = 'applied:';
const SERVERS = 'servers:';

/** `claude -p` over stream-json. */
export class ChatDriver implements Driver {
  private readonly context: Context;
  private readonly pipe: Pipe<Line>;
  private readonly turns: ChatTurns;
  private readonly callFolders = new CallFolders();
  /** The settings files as the launch read them. Absent in a later host. */
  private settingsFiles: SettingsFile[] | undefined;

  constructor(context: Context) {
    this.context = context;
    this.pipe = new Pipe(context, PROTOCOL, {
      onLine: (line, { at }) => this.onLine(line, at),
      onUnreadable: (record) => this.onLostLine(record),
      onAnswered: (id) => delete this.memory.wanted[id],
    });
    this.turns = new ChatTurns(context);
  }

  private get memory(): ChatMemory {
    return this.context.memory.chat;
  }

  /** A stop also kills the hook that a prompt waits for, and Claude can then run the prompt before it exits. */
  get continuesTurnOnStop(): boolean {
    return this.memory.unreadId !== undefined && !this.context.sent;
  }

  async launch(spec: LaunchSpec): Promise<void> {
    const { context } = this;
    const configDir = configDirOf(spec.env);
    const session = await sessionArguments(context, configDir);
    context.memory.launch = { configDir, asks: [], applied: {} };
    context.memory.chat = chatSchema.parse({});
    const given = await readLaunchSettings(context, spec);
    this.settingsFiles = given.files;
    const own = spec.sandbox ? given.own : withFolderHook(given.own);
    const { file, args, env } = launchCommand(context, spec, session, { ...given, own });
    await this.pipe.start(
      { file, args: [...CHAT_ARGUMENTS, ...args], env: { ...env, CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1' } },
      () => this.reconnect(),
    );
  }

  /** Sends again what the last host may not have sent. The keeper writes each line only once. */
  async reconnect(): Promise<void> {
    await this.post(HANDSHAKE, 'initialize');
    await this.post(APPLIED, 'get_settings');
    await this.post(SERVERS, 'mcp_status');
    await this.askForState();
    const { sent } = this.context;
    const line = sent && (await userLine(sent, this.memory.sentUuid).catch(() => undefined));
    if (line) await this.pipe.send(line, this.memory.sentUuid);
  }

  takeLive(record: JournalRecord): boolean {
    const { type, delta } = streamEventSchema.safeParse(printedJson(record)).data?.event ?? {};
    if (delta?.text) this.context.stream({ key: 'said', kind: 'said', text: delta.text });
    if (delta?.thinking) this.context.stream({ key: 'thought', kind: 'thought', text: delta.thinking });
    // A message's start and end events carry its tokens, and any live text that is left then was abandoned.
    return type !== undefined && !type.startsWith('message_');
  }

  onRecord(_role: ProcessRole, record: JournalRecord): void {
    if (record.type === 'line' && record.stream === 'stderr') this.warn(stderrWarning(record.text));
    else this.pipe.receive(record);
  }

  async deliver(message: Message, markSent: () => void): Promise<undefined> {
    const uuid = uuidOf(this.context.session?.id, message);
    const line = await userLine(message, uuid);
    this.context.atomically(() => {
      markSent();
      Object.assign(this.memory, { sentUuid: uuid, unreadId: undefined });
    });
    await this.pipe.send(line, uuid);
  }

  async findSentMessage(): Promise<void> {
    this.context.atomically(() => this.turns.readFile());
  }

  async answer({ id }: Request, answer: Answer): Promise<undefined> {
    const wanted = this.memory.wanted[id];
    if (!wanted) throw requestGoneError(this.context.name);
    const response = wanted.form ? elicitationReply(wanted.form.schema, answer) : permissionReply(wanted, answer);
    await this.pipe.answer(id, {
      type: 'control_response',
      response: { subtype: 'success', request_id: id, response },
    });
  }

  async configure({ model, effort, mode }: SettingChanges): Promise<boolean> {
    const { context } = this;
    // Claude takes full access only if it was launched for it.
    if (mode === 'full') return false;
    if (model) {
      await this.call({ subtype: 'set_model', model });
      context.emit({ type: 'settings', settings: { model } });
    }
    if (effort) {
      await this.call({ subtype: 'apply_flag_settings', settings: { effortLevel: effort } });
      context.emit({ type: 'settings', settings: { effort } });
    }
    if (mode) {
      await this.call({ subtype: 'set_permission_mode', mode: permissionModeOf({ mode, options: {} }) });
      context.emit({ type: 'settings', settings: { mode, options: {} } });
    }
    await this.call({ subtype: 'get_settings' }, APPLIED + randomUUID());
    return true;
  }

  async hasBackgroundWork(): Promise<boolean> {
    return this.memory.backgroundTasks > 0;
  }

  async interrupt(): Promise<void> {
    this.context.atomically(() => {
      // Stopping a background subagent brings no result.
      this.memory.result = { outcome: 'interrupted' };
    });
    await this.call({ subtype: 'interrupt', cancel_queued: true });
  }

  async finish(): Promise<void> {
    this.context.atomically(() => {
      if (this.context.sent || !this.context.runtime.hasKeeper) this.turns.readFile();
      // Without the journal, Claude may have read the message without Muster seeing it.
      if (this.context.runtime.hasKeeper) this.turns.returnUnread();
      saveUnfinishedText(this.context, Date.now());
      this.turns.skipToFileEnd();
      this.context.memory.isFileLeft = true;
    });
  }

  dispose(): void {
    this.pipe.close();
  }

  private async call(request: object, id?: string): Promise<void> {
    const error = (await this.pipe.call(request, id)).response?.error;
    if (error) throw new MusterError('invalid', `Claude refused that: ${error}`);
  }

  private post(id: string, subtype: string): Promise<void> {
    return this.pipe.post({ subtype }, id);
  }

  private warn(...warnings: (string | undefined)[]): void {
    for (const text of warnings) if (text) this.context.emit({ type: 'unavailable', text });
  }

  private onLine(line: Line, at: number): void {
    const { type, request_id: id = '', request, response } = line;
    this.callFolders.take(line);
    if (type === 'control_response' && response) this.onResponse(response, at);
    else if (type === 'control_request' && request) this.onRequest(id, request, at);
    else if (type === 'control_cancel_request') this.onCancelled(id);
    else this.turns.take(line, at);
    // A command such as /model changes what applies, and the stream does not say so.
    if (type === 'result') this.post(APPLIED + randomUUID(), 'get_settings').catch(() => {});
    if (line.mcp_servers.some(isServerDown)) this.post(SERVERS + randomUUID(), 'mcp_status').catch(() => {});
    this.warn(...line.plugin_errors.map(({ plugin, message }) => `Claude skipped the plugin ${plugin}: ${message}`));
  }

  /** The line may have ended the turn or asked for an approval, and only Claude can say. */
  private onLostLine({ type, at }: JournalRecord): void {
    const { context, memory } = this;
    if (!context.isTurnOpen || memory.stateQuestion) return;
    if (type === 'line') this.turns.noteOnce('Claude printed a line that Muster could not read.', at);
    memory.stateQuestion = { id: `state:${randomUUID()}`, known: Object.keys(memory.wanted) };
    this.askForState().catch(() => {});
  }

  /** The reply repeats each open request, so it can be too long to read as well. The reply to a second call reveals that. */
  private async askForState(): Promise<void> {
    const id = this.memory.stateQuestion?.id;
    if (id) await Promise.all([this.post(id, 'initialize'), this.post(APPLIED + id, 'get_settings')]);
  }

  private onState(reply: ControlResponse | undefined, at: number): void {
    const { memory } = this;
    // A request that Muster already knew may have been answered since.
    for (const { request_id: id, request } of reply?.pending_permission_requests ?? [])
      if (!memory.stateQuestion?.known.includes(id)) this.onRequest(id, request, at);
    memory.stateQuestion = undefined;
    if (sessionStateSchema.parse(reply?.response).session_state === 'idle') this.turns.endTurn(at);
    else if (!reply && memory.isWaiting) {
      memory.hasUnreadableRequest = true;
      this.interrupt().catch(() => {});
    }
  }

  private onResponse(reply: ControlResponse, at: number): void {
    const { context, memory } = this;
    const { request_id: id, response } = reply;
    if (id === HANDSHAKE) context.emit(...handshakeEvents(response, context.settings));
    if (id === memory.stateQuestion?.id) this.onState(reply, at);
    else if (id === APPLIED + memory.stateQuestion?.id) this.onState(undefined, at);
    if (id.startsWith(SERVERS)) this.warn(...serverWarnings(response));
    const applied = id.startsWith(APPLIED) && appliedSchema.safeParse(response).data?.applied;
    if (applied) this.turns.noteApplied({ model: applied.model, effort: applied.effort });
    if (id === APPLIED) {
      const { cwd, settings } = context;
      const files = this.settingsFiles ?? readUserSettings(context.memory.launch.configDir, cwd, settings.args);
      this.warn(...settingsWarnings(response, cwd, files));
      context.emit({ type: 'presence', presence: 'idle' });
    }
  }

  private onRequest(id: string, request: ControlRequest, at: number): void {
    const { subtype, tool_name: tool, input, permission_suggestions: suggestions } = request;
    if (subtype === 'can_use_tool') {
      const cwd = this.callFolders.of(request.tool_use_id);
      const { described, permission } = describePermission({ tool, input, suggestions, cwd }, this.context);
      this.memory.wanted[id] = permission;
      // The core gives a question a row of its own, with the answer.
      this.context.emit({ type: 'request', request: { ...described, id, rowKey: request.tool_use_id }, at });
    } else if (subtype === 'elicitation') {
      const { mcp_server_name: server, message, requested_schema: schema, url } = request;
      this.memory.wanted[id] = { tool: '', form: { schema } };
      this.context.emit({
        type: 'request',
        request: { ...describeElicitation({ server, message, schema, url }), id },
        at,
      });
    } else {
      const response = { subtype: 'error', request_id: id, error: `Muster does not support ${subtype}.` };
      this.pipe.answer(id, { type: 'control_response', response }).catch(() => {});
    }
  }

  private onCancelled(id: string): void {
    delete this.memory.wanted[id];
    this.context.emit({ type: 'request-gone', id });
  }
}

async function userLine({ text, attachments }: Message, uuid: string | undefined): Promise<object> {
  const images = (await readImages(attachments)).map(({ mimeType, data }) => ({
    type: 'image',
    source: { type: 'base64', media_type: mimeType, data },
  }));
  const content = [...images, { type: 'text', text: withMentions(text, withoutImages(attachments)) }];
  return { type: 'user', uuid, parent_tool_use_id: null, message: { role: 'user', content } };
}
