import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { Request } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import { describeExit, type ProcessRole } from '../../keeper/client/runtime';
import type { JournalRecord } from '../../keeper/protocol';
import { withDeadline } from '../../platform/deadline';
import { rootPids } from '../../platform/processes';
import { requireSessionFile } from '../kit/resume';
import type { Answer, Driver, LaunchSpec, Message, SettingChanges } from '../provider';
import { RpcError } from './connection';
import { narrowedProfile } from './deny-rules';
import { describeAccount } from './login';
import type { Context, LaunchMemory } from './memory';
import { sendMessage } from './messages';
import { accountOverrides, instructionOverrides, toolOverrides } from './overrides';
import { projectOverrides } from './project';
import { commandRules, sandboxOverrides } from './sandbox';
import {
  permissionsOf,
  profilePath,
  readProfile,
  splitExtraArguments,
  standaloneArguments,
  trustArguments,
} from './settings';
import { configArguments } from './tables';
import { ThreadFollower } from './thread';
import { Tui } from './tui';
import { configPath, readProxySetup, type UserConfig, userConfig } from './user-config';
import { warnOfSkippedHooks } from './warnings';

/** The server does not announce that it listens, so its socket is polled while it starts. */
const SOCKET_POLL_MS = 25;
const SERVER_START_MS = 15_000;
/** A server that one of these ended may well start next time, so the TUI does not fall back to running alone. */
const OUTSIDE_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP'];

/** An app-server of the agent's own, which reports everything to Muster. In the terminal view a TUI is attached to it. */
export class CodexDriver implements Driver {
  readonly continuesTurnOnStop = true;
  private readonly context: Context;
  private readonly thread: ThreadFollower;
  private readonly tui: Tui;

  constructor(context: Context) {
    this.context = context;
    this.thread = new ThreadFollower(context);
    this.tui = new Tui(context, {
      readConfig: () => this.readConfig(),
      // By then the user has answered the TUI's own question about new hooks.
      onReady: () => void (this.memory.isStandalone || warnOfSkippedHooks(this.thread.connection, context)),
    });
  }

  private get memory(): LaunchMemory {
    return this.context.memory.launch;
  }

  async launch(spec: LaunchSpec): Promise<void> {
    const { context } = this;
    const { name, cwd, settings, runtime } = context;
    const { probe, env, account, sandbox } = spec;
    const paths = { configPath: configPath(env), profilePath: profilePath(settings, env) };
    context.memory.launch = {
      ...paths,
      login: describeAccount(account),
      commandRules: sandbox && commandRules(sandbox),
      refusedSince: sandbox && Date.now(),
      untrusted: sandbox?.project?.folders,
      viewVariables: sandbox?.safeVariables(env),
    };
    await readProfile(paths.profilePath);
    const proxy = await readProxySetup(env);
    const project = sandbox?.project && (await projectOverrides(context, spec, sandbox, sandbox.project));
    if (project) this.memory.commandRules = { ...this.memory.commandRules, ...project.denials };
    const overrides = {
      ...(project?.overrides ?? (await instructionOverrides(context, spec))),
      ...toolOverrides(spec, proxy.isInDotenv),
      ...(sandbox && sandboxOverrides(sandbox)),
      ...accountOverrides(context, spec),
    };
    if (context.isStopping) return;
    if (paths.profilePath) this.memory.overrides = { ...project?.base, ...overrides };
    const own = configArguments(overrides);
    const { forServer } = splitExtraArguments(settings.args);
    const args = [
      'app-server',
      '--listen',
      `unix://${runtime.serverSocket}`,
      ...trustArguments(cwd, this.memory.untrusted),
      ...configArguments(project?.base ?? {}),
      ...forServer,
      ...own,
    ];
    await runtime.spawn('server', { label: name, file: probe.path, cwd, env: proxy.env, args });

    const failure = await withDeadline(
      () => rootPids(runtime.tree),
      SERVER_START_MS,
      (late) => this.connect(late),
    );
    const wasKilled = OUTSIDE_SIGNALS.includes(runtime.record.processes.server?.exit?.signal ?? '');
    if (failure && (context.view === 'chat' || wasKilled || sandbox))
      throw new MusterError('launch-failed', `Codex's app-server did not start: ${failure}.`);
    const standaloneArgs = failure ? await this.standalone(failure, own) : void (await this.thread.open());
    if (context.view === 'chat') return this.openChat();
    if (context.isStopping) return;
    await this.tui.spawn({ ...spec, env: proxy.env }, standaloneArgs);
  }

  async reconnect(): Promise<void> {
    const { context } = this;
    this.tui.reconnect();
    if (this.memory.isStandalone) return;
    // What streamed while no host ran is lost, so the live text would have a hole until its row comes.
    context.emit({ type: 'live-dropped' });
    await this.thread.connect();
    if (context.view === 'chat' && context.status === 'starting') {
      await this.thread.open();
      await this.openChat();
    } else await this.thread.catchUp();
  }

  get openTerminal(): Driver['openTerminal'] {
    if (this.memory.isStandalone) return undefined;
    return async (spec) => {
      Object.assign(this.memory, { isReady: true, reported: undefined, hasDraft: false });
      await this.tui.spawn({ ...spec, env: (await readProxySetup(spec.env)).env });
    };
  }

  onRecord(role: ProcessRole, record: JournalRecord): void {
    const { memory, context } = this;
    if (record.type === 'line' && record.stream === 'stderr' && /^error/i.test(record.text)) {
      memory.complaint ??= excerpt(stripVTControlCharacters(record.text));
    }
    if (record.type === 'exit' && role === 'server' && context.runtime.hasTerminal && !memory.isStandalone) {
      context.crash(`lost its app-server, which ${describeExit(record)}`);
    }
    this.tui.onRecord(record);
  }

  onScreenChanged(): void {
    this.tui.watch.changed();
  }

  async deliver(message: Message, markSent: () => void): Promise<string | undefined> {
    // A paste could answer a dialog of the TUI, so the app-server is the only way to send a message.
    if (this.memory.isStandalone) return 'Codex runs without its app-server, so type this in the terminal';
    markSent();
    try {
      const target = { threadId: this.context.session?.id, turnId: this.context.memory.openTurn };
      const turnId = await sendMessage(this.thread.connection, message, target);
      if (turnId) this.context.atomically(() => this.thread.turns.messageAccepted(message.id, turnId));
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      this.context.emit({ type: 'undelivered', messageId: message.id, reason: error.message });
    }
    return undefined;
  }

  async brief(text: string): Promise<boolean> {
    if (this.memory.isStandalone) return false;
    const items = [{ type: 'message', role: 'user', content: [{ type: 'input_text', text }] }];
    await this.thread.connection.call('thread/inject_items', { threadId: this.context.session?.id, items });
    return true;
  }

  findSentMessage(): Promise<void> {
    return this.thread.catchUp();
  }

  async answer(request: Request, answer: Answer): Promise<string | undefined> {
    this.thread.approvals.answer(this.thread.connection, request, answer);
    return answer.text;
  }

  async configure(choices: SettingChanges): Promise<boolean> {
    return !this.memory.isStandalone && this.thread.configure(choices);
  }

  hasDraft(): Promise<boolean> {
    return this.tui.drafts.has();
  }

  takeDraft(): Promise<string | undefined> {
    return this.tui.drafts.take();
  }

  async hasBackgroundWork(): Promise<boolean> {
    // A standalone TUI does not report what it runs or which session it has.
    if (this.memory.isStandalone) return true;
    const listed = await this.thread.connection.call('thread/backgroundTerminals/list', {
      threadId: this.context.session?.id,
    });
    return z.object({ data: z.array(z.unknown()) }).parse(listed).data.length > 0;
  }

  async interrupt(): Promise<void> {
    const { session, runtime } = this.context;
    const turnId = this.context.memory.openTurn;
    if (!this.memory.isStandalone && turnId !== undefined) await this.thread.interrupt(session?.id, turnId);
    else if (runtime.hasTerminal) await this.tui.interrupt();
  }

  async beforeStop(): Promise<void> {
    // Where the keeper died while no host ran, the server may still know how the open turn ended.
    if (this.context.runtime.hasKeeper || this.memory.isStandalone || !existsSync(this.context.runtime.socket)) return;
    await this.thread.connect();
    await this.thread.catchUp();
  }

  async finish(): Promise<void> {
    this.context.atomically(() => this.thread.turns.serverEnded());
  }

  dispose(): void {
    this.tui.watch.stop();
    this.thread.dispose();
  }

  private async openChat(): Promise<void> {
    await warnOfSkippedHooks(this.thread.connection, this.context);
    this.context.emit({ type: 'presence', presence: 'idle' });
  }

  /** Read when it is needed, since `/keymap` changes it. */
  private async readConfig(): Promise<UserConfig> {
    const { cwd } = this.context;
    if (this.memory.isStandalone) return userConfig(undefined, this.memory);
    // An attached TUI is not given the profile.
    return userConfig(await this.thread.connection.call('config/read', { cwd }), {});
  }

  /** Returns why there is no connection, if there is none. */
  private async connect(late: AbortSignal): Promise<string | undefined> {
    const { runtime } = this.context;
    for (;;) {
      const exit = runtime.record.processes.server?.exit;
      if (exit) return this.memory.complaint ?? `it ${describeExit(exit)}`;
      if (this.context.isStopping) throw new MusterError('launch-failed', 'Codex was stopped while it started.');
      try {
        await this.thread.connect();
        return undefined;
      } catch (error) {
        if (late.aborted || error instanceof RpcError) return (error as Error).message;
      }
      await delay(SOCKET_POLL_MS);
    }
  }

  /** The arguments for the plain TUI, which still opens when the app-server does not. */
  private async standalone(cause: string, own: string[]): Promise<string[]> {
    const { session, settings, cwd } = this.context;
    if (session?.hasHistory) await requireSessionFile(session);
    this.context.atomically(() => {
      this.memory.isStandalone = true;
      const text = `Codex's app-server did not start (${cause}), so there is no transcript, and messages and answers work only in the terminal.`;
      this.context.emit({ type: 'unavailable', text });
    });
    const narrowed = narrowedProfile(permissionsOf(settings).sandbox, await this.readConfig());
    return [
      ...(session?.hasHistory ? ['resume', session.id] : []),
      ...standaloneArguments(settings, cwd, narrowed),
      ...own,
    ];
  }
}
