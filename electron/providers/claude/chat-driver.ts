import { randomUUID } from 'node:crypto';
import type { Request } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import type { ProcessRole } from '../../keeper/client/runtime';
import type { JournalRecord } from '../../keeper/protocol';
import { isImage, readImages } from '../kit/attachments';
import { describeElicitation, elicitationReply } from '../kit/elicitation';
import { Pipe, printed } from '../kit/pipe';
import type { Answer, Driver, LaunchSpec, Message, SettingChanges } from '../provider';
import { noLongerAsked } from '../requests';
import { launchCommand, ownSettings, permissionModeOf } from './arguments';
import { handshakeEvents } from './chat-handshake';
import { type ChatContext, type ChatMemory, recallChat } from './chat-memory';
import { ChatTurns, uuidOf } from './chat-turns';
import { isServerDown, serverWarnings, settingsWarnings, stderrWarning } from './chat-warnings';
import { withMentions } from './composer';
import { recall } from './memory';
import { describePermission, permissionReply } from './permissions';
import { configDirOf, sessionArguments } from './session';
import {
  appliedSchema,
  type ControlRequest,
  type ControlResponse,
  type Line,
  lineSchema,
  STREAM_ARGUMENTS,
  standingSchema,
  streamEventSchema,
} from './stream';

const CHAT_ARGUMENTS = [
  ...STREAM_ARGUMENTS,
  ...['--include-partial-messages', '--include-hook-events', '--forward-subagent-text'],
  ...['--permission-prompt-tool', 'stdio'],
];
const HANDSHAKE = 'initialize';
/** The prefix of the ids under which Claude is asked what it has applied. */
const APPLIED = 'applied:';
const SERVERS = 'servers:';
const ANSWER = 'answer:';

/** `claude -p` over stream-json. All that it says is in the journal, so nothing is missed while no host runs. */
export class ChatDriver implements Driver {
  private readonly context: ChatContext;
  private readonly pipe: Pipe<ControlResponse>;
  private readonly turns: ChatTurns;

  constructor(context: ChatContext) {
    this.context = context;
    this.pipe = new Pipe(context.runtime);
    this.turns = new ChatTurns(context);
  }

  private get memory(): ChatMemory {
    return recallChat(this.context);
  }

  async launch(spec: LaunchSpec): Promise<void> {
    const { context } = this;
    const { name, cwd, settings, runtime } = context;
    const configDir = configDirOf(spec.env);
    const session = await sessionArguments(context, configDir);
    Object.assign(context.memory, { launch: { configDir, asks: [], applied: {} }, chat: undefined });
    const { file, args, env } = launchCommand(context, spec, session, ownSettings(settings.args, cwd));
    await runtime.spawn('server', {
      label: name,
      file,
      args: [...CHAT_ARGUMENTS, ...args],
      cwd,
      env: { ...env, CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1' },
    });
    await this.reconnect();
  }

  /** Says again what the last host may not have got to. The keeper writes each only once. */
  async reconnect(): Promise<void> {
    await this.tell(HANDSHAKE, 'initialize');
    await this.tell(APPLIED, 'get_settings');
    await this.tell(SERVERS, 'mcp_status');
    await this.askForState();
    const { sent } = this.context;
    const line = sent && (await userLine(sent, this.memory.sentUuid).catch(() => undefined));
    if (line) await this.pipe.send(line, this.memory.sentUuid);
  }

  takeLive(record: JournalRecord): boolean {
    const { type, delta } = streamEventSchema.safeParse(printed(record)).data?.event ?? {};
    if (delta?.text) this.context.stream({ key: 'said', kind: 'said', text: delta.text });
    if (delta?.thinking) this.context.stream({ key: 'thought', kind: 'thought', text: delta.thinking });
    // The ends of a message have its tokens, and text that is still there then was abandoned.
    return type !== undefined && !type.startsWith('message_');
  }

  onRecord(_role: ProcessRole, record: JournalRecord): void {
    if (record.type === 'exit') this.pipe.close();
    // The keeper has written an answer, whichever host gave it.
    if (record.type === 'performed' && record.operationId.startsWith(ANSWER))
      this.retire(record.operationId.slice(ANSWER.length));
    const line = lineSchema.safeParse(printed(record)).data;
    if (line) this.onLine(line, record.at);
    else if (record.type === 'line' && record.stream === 'stderr') this.warn(stderrWarning(record.text));
    else if (record.type === 'line' || record.type === 'gap') this.onLostLine(record);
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
    if (!wanted) throw noLongerAsked(this.context.name);
    const response = wanted.form ? elicitationReply(wanted.form.schema, answer) : permissionReply(wanted, answer);
    await this.pipe.send(
      { type: 'control_response', response: { subtype: 'success', request_id: id, response } },
      ANSWER + id,
    );
  }

  async configure({ model, effort, mode }: SettingChanges): Promise<boolean> {
    const { context } = this;
    // Claude takes full access only if it was launched for it.
    if (mode === 'full') return false;
    if (model) {
      await this.ask({ subtype: 'set_model', model });
      context.emit({ type: 'settings', settings: { model } });
    }
    if (effort) {
      await this.ask({ subtype: 'apply_flag_settings', settings: { effortLevel: effort } });
      context.emit({ type: 'settings', settings: { effort } });
    }
    if (mode) {
      await this.ask({ subtype: 'set_permission_mode', mode: permissionModeOf({ mode, options: {} }) });
      context.emit({ type: 'settings', settings: { mode, options: {} } });
    }
    await this.ask({ subtype: 'get_settings' }, APPLIED + randomUUID());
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
    await this.ask({ subtype: 'interrupt', cancel_queued: true });
  }

  async finish(): Promise<void> {
    this.context.atomically(() => {
      if (this.context.sent || !this.context.runtime.hasKeeper) this.turns.readFile();
      // Without the journal, Claude may have read it unseen.
      if (this.context.runtime.hasKeeper) this.turns.returnUnread();
      this.turns.leaveFile();
      recall(this.context).isFileLeft = true;
    });
  }

  dispose(): void {
    this.pipe.close();
  }

  private async ask(request: object, id: string = randomUUID()): Promise<void> {
    const { error } = await this.pipe.ask(id, controlRequest(id, request));
    if (error) throw new MusterError('invalid', `Claude refused that: ${error}`);
  }

  /** Asks without waiting: the reply is taken from the journal, by whichever host runs then. */
  private tell(id: string, subtype: string): Promise<void> {
    return this.pipe.send(controlRequest(id, { subtype }), id);
  }

  private warn(...warnings: (string | undefined)[]): void {
    for (const text of warnings) if (text) this.context.emit({ type: 'unavailable', text });
  }

  private onLine(line: Line, at: number): void {
    const { type, request_id: id = '', request, response } = line;
    if (type === 'control_response' && response) this.onResponse(response, at);
    else if (type === 'control_request' && request) this.onRequest(id, request, at);
    else if (type === 'control_cancel_request') this.retire(id);
    else this.turns.take(line, at);
    // A command such as /model changes what applies, and the stream does not say so.
    if (type === 'result') this.tell(APPLIED + randomUUID(), 'get_settings').catch(() => {});
    if (line.mcp_servers.some(isServerDown)) this.tell(SERVERS + randomUUID(), 'mcp_status').catch(() => {});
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

  /** The reply repeats each open request, so it can be too long itself. A second reply behind it shows that. */
  private async askForState(): Promise<void> {
    const id = this.memory.stateQuestion?.id;
    if (id) await Promise.all([this.tell(id, 'initialize'), this.tell(APPLIED + id, 'get_settings')]);
  }

  private onState(reply: ControlResponse | undefined, at: number): void {
    const { memory } = this;
    // One that was read may have been answered since.
    for (const { request_id: id, request } of reply?.pending_permission_requests ?? [])
      if (!memory.stateQuestion?.known.includes(id)) this.onRequest(id, request, at);
    memory.stateQuestion = undefined;
    if (standingSchema.parse(reply?.response).session_state === 'idle') this.turns.endTurn(at);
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
      this.warn(...settingsWarnings(response, context));
      context.emit({ type: 'presence', presence: 'idle' });
    }
    this.pipe.replied(id, reply);
  }

  private onRequest(id: string, request: ControlRequest, at: number): void {
    const { subtype, tool_name: tool, input, permission_suggestions: suggestions } = request;
    if (subtype === 'can_use_tool') {
      const { described, permission } = describePermission({ tool, input, suggestions }, this.context.cwd);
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
      const response = { subtype: 'error', request_id: id, error: `Muster does not take ${subtype}.` };
      this.pipe.send({ type: 'control_response', response }, ANSWER + id).catch(() => {});
    }
  }

  private retire(id: string): void {
    delete this.memory.wanted[id];
    this.context.emit({ type: 'request-gone', id });
  }
}

const controlRequest = (id: string, request: object): object => ({ type: 'control_request', request_id: id, request });

async function userLine({ text, attachments }: Message, uuid: string | undefined): Promise<object> {
  const images = (await readImages(attachments)).map(({ mediaType, base64 }) => ({
    type: 'image',
    source: { type: 'base64', media_type: mediaType, data: base64 },
  }));
  const files = attachments.filter((path) => !isImage(path));
  const content = [...images, { type: 'text', text: withMentions(text, files) }];
  return { type: 'user', uuid, parent_tool_use_id: null, message: { role: 'user', content } };
}
