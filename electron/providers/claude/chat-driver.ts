import { randomUUID } from 'node:crypto';
import type { Request } from '../../../shared/agent';
import { MusterError } from '../../../shared/errors';
import type { JournalRecord } from '../../keeper/protocol';
import type { Role } from '../../runtimes/runtime';
import { isImage, readImages } from '../attachments';
import { describeElicitation, elicitationReply } from '../elicitation';
import { Pipe, printed } from '../pipe';
import type { Answer, Choices, Driver, LaunchSpec, Message } from '../provider';
import { noLongerAsked } from '../requests';
import { launchArguments, ownSettings, permissionModeOf } from './arguments';
import { ChatTurns, uuidOf } from './chat-turns';
import { withMentions } from './composer';
import { type ChatMemory, type Context, recall } from './memory';
import { describePermission, permissionReply } from './permissions';
import { configDirOf, sessionArguments } from './session';
import {
  appliedSchema,
  type ControlRequest,
  type ControlResponse,
  lineSchema,
  offersIn,
  STREAM_ARGUMENTS,
  streamEventSchema,
} from './stream';

const CHAT_ARGUMENTS = [
  ...STREAM_ARGUMENTS,
  ...'--include-partial-messages --forward-subagent-text --permission-prompt-tool stdio'.split(' '),
];
const HANDSHAKE = 'initialize';
/** The prefix of the ids under which Claude is asked what it has applied. */
const APPLIED = 'applied:';
const ANSWER = 'answer:';

/** `claude -p` over stream-json. All that it says is in the journal, so nothing is missed while no host runs. */
export class ChatDriver implements Driver {
  private readonly context: Context;
  private readonly pipe: Pipe<ControlResponse>;
  private readonly turns: ChatTurns;

  constructor(context: Context) {
    this.context = context;
    this.pipe = new Pipe(context.runtime);
    this.turns = new ChatTurns(context);
  }

  private get memory(): ChatMemory {
    return recall(this.context).chat;
  }

  async launch(spec: LaunchSpec): Promise<void> {
    const { probe, env } = spec;
    const { context } = this;
    const { name, cwd, settings, runtime } = context;
    const configDir = configDirOf(env);
    const session = await sessionArguments(context, configDir);
    Object.assign(context.memory, { launch: { configDir, asks: [], applied: {} }, chat: undefined });
    await runtime.spawn('server', {
      label: name,
      file: probe.path,
      args: [...CHAT_ARGUMENTS, ...launchArguments(context, spec, session, ownSettings(settings.args, cwd))],
      cwd,
      env: { ...env, CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1' },
    });
    await this.reconnect();
  }

  /** Says again what the last host may not have got to. The keeper writes each only once. */
  async reconnect(): Promise<void> {
    await this.pipe.send(controlRequest(HANDSHAKE, { subtype: 'initialize' }), HANDSHAKE);
    await this.pipe.send(controlRequest(APPLIED, { subtype: 'get_settings' }), APPLIED);
    const { sent } = this.context;
    const line = sent && (await userLine(sent, this.memory.sentUuid).catch(() => undefined));
    if (line) await this.pipe.send(line, this.memory.sentUuid);
  }

  takeLive(record: JournalRecord): boolean {
    const { type, delta } = streamEventSchema.safeParse(printed(record)).data?.event ?? {};
    if (delta?.text) this.context.stream({ key: 'said', kind: 'said', text: delta.text });
    if (delta?.thinking) this.context.stream({ key: 'thought', kind: 'thought', text: delta.thinking });
    // Text that is still there at either end of a message was abandoned.
    return type !== undefined && type !== 'message_start' && type !== 'message_stop';
  }

  onRecord(_role: Role, record: JournalRecord): void {
    if (record.type === 'exit') this.pipe.close();
    // The keeper has written an answer, whichever host gave it.
    if (record.type === 'performed' && record.operationId.startsWith(ANSWER))
      this.retire(record.operationId.slice(ANSWER.length));
    const line = lineSchema.safeParse(printed(record)).data;
    if (!line) return;
    const { type, request_id: id = '', request, response } = line;
    if (type === 'control_response' && response) this.onResponse(response);
    else if (type === 'control_request' && request) this.onRequest(id, request, record.at);
    else if (type === 'control_cancel_request') this.retire(id);
    else this.turns.take(line, record.at);
    // A command such as /model changes what applies, and the stream does not say so.
    if (type === 'result') this.ask({ subtype: 'get_settings' }, APPLIED + randomUUID()).catch(() => {});
  }

  async deliver(message: Message, markSent: () => void): Promise<undefined> {
    const uuid = uuidOf(this.context.session?.id, message.id);
    const line = await userLine(message, uuid);
    this.context.atomically(() => {
      markSent();
      this.memory.sentUuid = uuid;
    });
    await this.pipe.send(line, uuid);
  }

  async lookUp(): Promise<void> {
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

  async configure({ model, effort, mode }: Choices): Promise<boolean> {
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
      this.memory.result = undefined;
    });
    await this.ask({ subtype: 'interrupt', cancel_queued: true });
  }

  async finish(): Promise<void> {
    this.context.atomically(() => {
      if (this.context.sent || !this.context.runtime.isHeld) this.turns.readFile();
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

  private onResponse(reply: ControlResponse): void {
    const { request_id: id, response } = reply;
    const offers = id === HANDSHAKE ? offersIn(response) : undefined;
    if (offers) this.context.emit({ type: 'offers', offers });
    const applied = id.startsWith(APPLIED) && appliedSchema.safeParse(response).data?.applied;
    if (applied) this.turns.noteApplied({ model: applied.model, effort: applied.effort });
    if (id === APPLIED) this.context.emit({ type: 'presence', presence: 'idle' });
    this.pipe.replied(id, reply);
  }

  private onRequest(id: string, request: ControlRequest, at: number): void {
    const { subtype, tool_name: tool, input, permission_suggestions: suggestions } = request;
    if (subtype === 'can_use_tool') {
      const { described, permission } = describePermission({ tool, input, suggestions }, this.context.cwd);
      this.memory.wanted[id] = permission;
      this.context.emit({ type: 'request', request: { ...described, id }, at });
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
