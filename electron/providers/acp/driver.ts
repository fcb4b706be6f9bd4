import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Request } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import type { ProcessRole } from '../../keeper/client/runtime';
import type { JournalRecord } from '../../keeper/protocol';
import type { Environment } from '../../platform/spawn';
import { saveLiveText } from '../kit/events';
import { isAllowedByMode } from '../kit/mode-grants';
import { Pipe } from '../kit/pipe';
import { sessionMissing } from '../kit/resume';
import type { Answer, Driver, LaunchSpec, Message, SettingChanges } from '../provider';
import { requestGoneError } from '../requests';
import type { Companion } from './companion';
import { confine, type KnownAgent } from './confine';
import type { STAGES } from './gate';
import { refusalOf } from './login-paths';
import { type Context, type LaunchMemory, launchSchema } from './memory';
import { optionEvents, settingFor } from './options';
import { outcomeOf } from './permissions';
import { needsInstructions, promptOf } from './prompt';
import {
  type ConfigOption,
  capabilitiesSchema,
  PROTOCOL,
  permissionSchema,
  type RpcMessage,
  rpc,
  sessionSchema,
  updateSchema,
} from './protocol';
import { withCommandShell } from './sandbox';
import { saveToolServer, toolServers } from './tool-server';
import { describeCall } from './tools';
import { TurnEnd } from './turn-end';
import { Updates } from './updates';

export interface Command extends KnownAgent {
  label: string;
  args: string[];
  /** Those that the user has set win. */
  variables?: Environment;
  companion?(context: Context): Companion;
}

/** The prefix of the id of a step of the handshake, whose reply is stored. */
const STEP = 'step:';
const METHOD_NOT_FOUND = -32601;

/** One ACP agent with one session. */
export class AcpDriver implements Driver {
  private readonly context: Context;
  private readonly command: Command;
  private readonly pipe: Pipe<RpcMessage>;
  private readonly updates: Updates;
  private readonly turnEnd: TurnEnd;
  private readonly presetCompanion: Companion | undefined;

  constructor(context: Context, command: Command) {
    this.context = context;
    this.command = command;
    this.pipe = new Pipe(context, PROTOCOL, {
      onLine: (message, record) => this.onMessage(message, record),
      onUnreadable: (record) => this.turnEnd.onUnreadable(record),
      onAnswered: (id) => delete this.memory.asks[id],
    });
    this.updates = new Updates(context);
    this.presetCompanion = command.companion?.(context);
    this.turnEnd = new TurnEnd(context, this.updates, () => this.companion);
  }

  /** Undefined for a process that the first release started. */
  private get companion(): Companion | undefined {
    return this.memory.hasCompanion ? this.presetCompanion : undefined;
  }

  private get memory(): LaunchMemory {
    return this.context.memory.launch;
  }

  async launch(spec: LaunchSpec): Promise<void> {
    const { probe, sandbox } = spec;
    const env = { ...this.command.variables, ...spec.env };
    const { settings, memory } = this.context;
    memory.launch = launchSchema.parse({});
    saveToolServer(this.context, spec);
    const added = await this.presetCompanion?.prepare(spec);
    const args = [...this.command.args, ...(added?.args ?? []), ...settings.args];
    const launch = { file: probe.path, args, env };
    if (added || !sandbox?.project)
      return this.pipe.start({ ...launch, env: { ...withCommandShell(env, sandbox), ...added?.env } }, () =>
        this.handshake(),
      );
    const { launch: gated, ...confined } = confine(sandbox, sandbox.project, launch, this.command);
    this.memory.confined = confined;
    await this.pipe.start(gated, () => this.handshake());
  }

  async reconnect(): Promise<void> {
    const { sent } = this.context;
    if (!this.memory.isReady) return this.handshake();
    // The keeper writes it only if the last host did not get that far.
    const line = sent && (await this.promptLine(sent, this.memory.prompt?.id).catch(() => undefined));
    if (line && this.memory.prompt) await this.pipe.send(line, this.memory.prompt.id);
    await this.companion?.attach();
    this.turnEnd.resume();
  }

  takeLive(record: JournalRecord): boolean {
    const { params } = this.pipe.parse(record) ?? {};
    const { sessionId, update } = updateSchema.safeParse(params).data ?? {};
    if (this.memory.prompt?.quietMs !== undefined) return false;
    return update !== undefined && sessionId === this.context.session?.id && this.updates.takeChunk(update);
  }

  onRecord(_role: ProcessRole, record: JournalRecord): void {
    // The keeper has written the prompt, whichever host sent it.
    if (record.type === 'performed' && record.operationId === this.memory.prompt?.id)
      this.context.emit({ type: 'turn-started', at: record.at });
    this.pipe.receive(record);
  }

  async deliver(message: Message, markSent: () => void): Promise<undefined> {
    const id = randomUUID();
    const line = await this.promptLine(message, id);
    this.context.atomically(() => {
      markSent();
      this.memory.prompt = { id, messageId: message.id, startedAt: Date.now() };
    });
    await this.pipe.send(line, id);
  }

  async answer({ id }: Request, answer: Answer): Promise<string | undefined> {
    const ask = this.memory.asks[id];
    if (!ask && (await this.companion?.answer(id, answer))) return undefined;
    if (!ask) throw requestGoneError(this.context.name);
    if (answer.isForSession) this.context.atomically(() => Object.assign(this.memory, { hasRemembered: true }));
    await this.pipe.answer(id, rpc({ id: ask.rpcId, result: { outcome: outcomeOf(ask, answer) } }));
    return answer.text;
  }

  async configure(choices: SettingChanges): Promise<boolean> {
    const { isReady, isUnasking, hasRemembered } = this.memory;
    // Only a new process checks its rules again, and forgets what was allowed for the session.
    if (isReady && choices.mode && (isUnasking || (choices.mode === 'plan' && hasRemembered))) return false;
    for (const choice of ['model', 'effort', 'mode'] as const) {
      const wanted = choices[choice];
      if (wanted === undefined) continue;
      const { label } = this.command;
      const setting = settingFor(this.context, choice, wanted, label);
      const isOld = choice === 'mode' && this.memory.hasOldModes;
      const [method, params] = isOld
        ? ['session/set_mode', { modeId: setting?.value }]
        : ['session/set_config_option', setting];
      if (setting) {
        const { result, error } = await this.call(randomUUID(), method, {
          sessionId: this.context.session?.id,
          ...params,
        });
        if (error) throw new MusterError('invalid', `${label} refused the ${choice} ${wanted}: ${error.message}`);
        const set = this.memory.options.map((option) =>
          option.id === setting.configId ? { ...option, currentValue: setting.value } : option,
        );
        this.noteOptions(sessionSchema.parse(result).configOptions ?? set);
      }
      this.context.emit({ type: 'settings', settings: { [choice]: wanted } });
    }
    return true;
  }

  async interrupt(): Promise<void> {
    const { prompt, asks } = this.memory;
    this.context.atomically(() => prompt && Object.assign(prompt, { isCancelled: true }));
    await this.pipe.send(rpc({ method: 'session/cancel', params: { sessionId: this.context.session?.id } }));
    for (const [id, { rpcId }] of Object.entries(asks))
      await this.pipe.answer(id, rpc({ id: rpcId, result: { outcome: { outcome: 'cancelled' } } }));
  }

  /** Saves the text that had streamed so far, since there is no other copy. */
  async finish(): Promise<void> {
    this.turnEnd.flush();
    this.context.atomically(() => saveLiveText(this.context, Date.now()));
  }

  dispose(): void {
    this.pipe.close();
    this.turnEnd.dispose();
    this.presetCompanion?.dispose();
  }

  private call(id: string, method: string, params: object): Promise<RpcMessage> {
    const known = this.memory.replies[id];
    return known ? Promise.resolve(known) : this.pipe.call({ method, params }, id);
  }

  private async handshake(): Promise<void> {
    const { context } = this;
    const { cwd, session, settings } = context;
    const { label } = this.command;
    const clientInfo = { name: 'muster', title: 'Muster', version: '1' };
    const initialized = await this.call(`${STEP}initialize`, 'initialize', {
      protocolVersion: 1,
      clientCapabilities: {},
      clientInfo,
    });
    if (initialized.error)
      throw new MusterError('launch-failed', `${label} refused to start: ${initialized.error.message}`);
    this.endStage('initialize');
    const can = capabilitiesSchema.safeParse(initialized.result).data?.agentCapabilities;

    const resumed = session?.hasHistory ? session : undefined;
    const resume = can?.sessionCapabilities.resume ? 'session/resume' : can?.loadSession ? 'session/load' : undefined;
    if (resumed && !resume) throw sessionMissing(resumed, `${label} cannot resume sessions`);
    const params = {
      cwd,
      mcpServers: toolServers(this.context, can?.mcpCapabilities.http),
      sessionId: resumed?.id,
      ...(settings.addDirs.length > 0 && { additionalDirectories: settings.addDirs }),
    };
    const { result, error } = await this.call(`${STEP}session`, (resumed && resume) ?? 'session/new', params);
    this.endStage('session');
    if (error && resumed) throw sessionMissing(resumed, `${label} says "${error.message}"`);
    const { sessionId: id = resumed?.id, configOptions, modes } = sessionSchema.parse(result);
    if (!id) throw new MusterError('launch-failed', `${label} opened no session: ${error?.message ?? 'it gave no id'}`);

    const choices = modes?.availableModes.map((mode) => ({ value: mode.id, name: mode.id }));
    this.memory.hasOldModes = !configOptions && choices !== undefined;
    context.emit(
      { type: 'session', session: { id, cwd, hasHistory: false } },
      { type: 'abilities', abilities: { images: can?.promptCapabilities.image === true } },
    );
    this.noteOptions(
      configOptions ?? (choices ? [{ id: 'mode', currentValue: modes?.currentModeId, options: choices }] : []),
    );
    await Promise.all([this.configure(settings), this.companion?.attach()]);
    context.atomically(() => {
      Object.assign(this.memory, { isReady: true, replies: {} });
      this.noteLimit();
      context.emit({ type: 'presence', presence: 'idle' });
    });
  }

  private endStage(stage: (typeof STAGES)[number]): void {
    if (this.memory.confined) rmSync(join(this.memory.confined.stages, stage), { force: true });
  }

  private noteLimit(): void {
    const { label, isNode } = this.command;
    if (!this.memory.confined || isNode || this.context.memory.isLimitNoted) return;
    this.context.memory.isLimitNoted = true;
    const text = `The sandbox cannot tell ${label}'s own use of its login from a read that the agent brings about. A file tool that does not ask, or a project file that ${label} loads, may still reach it. Use this mode only for work that you trust with that login.`;
    this.context.emit({ type: 'row', key: 'note:sandbox-limit', body: { kind: 'note', text } });
  }

  private noteOptions(options: ConfigOption[]): void {
    this.memory.options = options;
    this.context.emit(...optionEvents(options));
  }

  private async promptLine(message: Message, id: string | undefined): Promise<object> {
    const prompt = await promptOf(this.context, message);
    return rpc({ id, method: 'session/prompt', params: { sessionId: this.context.session?.id, prompt } });
  }

  private onMessage(message: RpcMessage, record: JournalRecord): void {
    const { id, method, params } = message;
    if (method === 'session/update') this.onUpdate(params, record.at);
    else if (id !== undefined && method) this.onRequest(id, message, record.at);
    else if (id !== undefined) this.onReply(String(id), message, record.at);
    else if (!method) this.turnEnd.onUnreadable(record);
  }

  /** The protocol has no receipt, so the first message about the turn serves as one. */
  private confirmDelivery(): void {
    const { sent, session, isTurnOpen } = this.context;
    if (!sent || !session || !isTurnOpen) return;
    this.memory.isInstructed =
      needsInstructions(this.context, sent.text) || (this.memory.isInstructed && sent.text !== '/compact');
    this.context.emit(
      { type: 'delivered', messageId: sent.id },
      { type: 'session', session: { ...session, hasHistory: true } },
    );
  }

  private onUpdate(params: unknown, at: number): void {
    const { sessionId, update } = updateSchema.safeParse(params).data ?? {};
    if (!update) return;
    const commands = update.availableCommands?.map(({ name, description }) => ({
      name: `/${name}`,
      description: description.slice(0, 200),
    }));
    if (commands) {
      this.memory.commands = commands.map(({ name }) => name);
      const compact = commands.some(({ name }) => name === '/compact');
      this.context.emit({ type: 'offers', offers: { commands } }, { type: 'abilities', abilities: { compact } });
    }
    // Until then, updates are the history that loading a session replays.
    if (commands || !this.memory.isReady || sessionId !== this.context.session?.id) return;
    if (update.configOptions) return this.noteOptions(update.configOptions);
    if (update.sessionUpdate !== 'usage_update') this.turnEnd.onProgress(at);
    this.confirmDelivery();
    this.updates.take(update, at);
  }

  private onRequest(rpcId: string | number, { method, params }: RpcMessage, at: number): void {
    const asked = method === 'session/request_permission' ? permissionSchema.safeParse(params).data : undefined;
    if (!asked) {
      const error = { code: METHOD_NOT_FOUND, message: `Muster does not support ${method}.` };
      this.pipe.send(rpc({ id: rpcId, error })).catch(() => {});
      return;
    }
    const { toolCall, options } = asked;
    const closed = this.memory.confined?.closed;
    const text = closed && refusalOf(toolCall, this.context.cwd, closed);
    if (text) {
      const content = [{ type: 'content', content: { type: 'text', text } }];
      this.confirmDelivery();
      this.updates.take({ ...toolCall, sessionUpdate: 'tool_call_update', status: 'failed', content }, at);
      const outcome = outcomeOf({ rpcId, options }, { decision: 'deny' });
      this.pipe.send(rpc({ id: rpcId, result: { outcome } })).catch(() => {});
      return;
    }
    const id = randomUUID();
    const canRemember =
      options.some(({ kind }) => kind === 'allow_always') && !this.companion?.wouldLiftDeny(toolCall.kind);
    const call = { ...toolCall, toolCallId: this.updates.keyOf(toolCall.toolCallId) };
    const { described, files } = describeCall(call, canRemember, this.context);
    this.memory.asks[id] = { rpcId, options };
    this.turnEnd.onProgress(at);
    this.confirmDelivery();
    this.context.emit({
      type: 'request',
      request: {
        ...described,
        id,
        rowKey: call.toolCallId,
        isGranted: isAllowedByMode(this.context, files) || undefined,
      },
      at,
    });
  }

  private onReply(id: string, reply: RpcMessage, at: number): void {
    if (id.startsWith(STEP)) this.memory.replies[id] = reply;
    if (id === this.memory.prompt?.id) {
      this.confirmDelivery();
      this.turnEnd.onReply(reply, at);
    }
  }
}
