import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { Request } from '../../../shared/agent';
import { MusterError } from '../../../shared/errors';
import { excerpt } from '../../../shared/text';
import type { JournalRecord, Screen } from '../../keeper/protocol';
import { describeExit, type Role } from '../../runtimes/runtime';
import { withDraftEditor } from '../editor-draft';
import type { Answer, Choices, Driver, LaunchSpec, Message } from '../provider';
import { ScreenWatch } from '../screen-watch';
import { requireSessionFile } from '../session-file';
import { parseStatusReport, reportEvents, STATUS_OSC } from '../status-report';
import { Refusal } from './connection';
import { type Context, type Memory, recall } from './memory';
import { sendMessage } from './messages';
import {
  accountArguments,
  profilePath,
  readProfile,
  splitExtraArguments,
  standaloneArguments,
  teamArguments,
  trustArguments,
} from './settings';
import { ThreadFollower } from './thread';

/** The server announces nothing when it listens, so its socket is looked for while it starts. */
const SOCKET_LOOK_MS = 25;
const SERVER_START_MS = 15_000;
/** The composer is drawn before the start-up dialogs, so without a signal it counts only once it has stayed. */
const SIGNAL_GRACE_MS = 2500;
/** A server that these ended may well start next time, so they are no reason to go without it. */
const OUTSIDE_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP'];

const DIALOG = /^\s*[›>] \d\. |press enter to|enter (select|confirm|continue)/im;

/** An app-server of the agent's own, which tells Muster all that happens. In the terminal view a TUI is attached to it. */
export class CodexDriver implements Driver {
  private readonly context: Context;
  private readonly thread: ThreadFollower;
  private readonly watch: ScreenWatch;
  private composerSince: number | undefined;

  constructor(context: Context) {
    this.context = context;
    this.thread = new ThreadFollower(context);
    this.watch = new ScreenWatch(context, (screen) => this.look(screen));
  }

  private get memory(): Memory['launch'] {
    return recall(this.context).launch;
  }

  async launch(spec: LaunchSpec): Promise<void> {
    const { context } = this;
    const { name, cwd, settings, runtime } = context;
    const { probe, env } = spec;
    recall(context).launch = { profilePath: profilePath(settings, env) };
    await readProfile(this.memory.profilePath);
    const { forServer } = splitExtraArguments(settings.args);
    const team = [...teamArguments(settings, spec), ...accountArguments(spec)];
    const args = ['app-server', '--listen', `unix://${runtime.socket}`, ...trustArguments(cwd), ...team, ...forServer];
    await runtime.spawn('server', { label: name, file: probe.path, cwd, env, args });

    const failure = await this.connect();
    const wasKilled = OUTSIDE_SIGNALS.includes(runtime.record.processes.server?.exit?.signal ?? '');
    if (failure && (context.view === 'chat' || wasKilled))
      throw new MusterError('launch-failed', `Codex's app-server did not start: ${failure}.`);
    const alone = failure ? await this.standalone(failure, team) : void (await this.thread.open());
    if (context.view === 'chat') return context.emit({ type: 'presence', presence: 'idle' });
    if (context.isStopping) return;
    await this.spawnTui(spec, alone);
    this.watch.lookIn(0);
  }

  async reconnect(): Promise<void> {
    const { context } = this;
    if (!this.memory.isReady) this.watch.lookIn(0);
    if (this.memory.isStandalone) return;
    // The words that came meanwhile are lost, so the text would have a hole until its row comes.
    context.emit({ type: 'live-dropped' });
    await this.thread.connect();
    if (context.view === 'chat' && context.status === 'starting') {
      await this.thread.open();
      context.emit({ type: 'presence', presence: 'idle' });
    } else await this.thread.catchUp();
  }

  get openTerminal(): Driver['openTerminal'] {
    if (this.memory.isStandalone) return undefined;
    return (spec) => {
      Object.assign(this.memory, { isReady: true, reported: undefined });
      return this.spawnTui(spec);
    };
  }

  onRecord(role: Role, record: JournalRecord): void {
    const { memory, context } = this;
    if (record.type === 'line' && record.stream === 'stderr' && /^error/i.test(record.text)) {
      memory.complaint ??= excerpt(stripVTControlCharacters(record.text));
    }
    if (record.type === 'exit' && role === 'server' && context.runtime.hasTerminal && !memory.isStandalone) {
      context.crash(`lost its app-server, which ${describeExit(record)}`);
    }
    const report = record.type === 'osc' ? parseStatusReport(record.data) : undefined;
    if (!report || report.id !== undefined) return;
    const wasBlocked = memory.reported === 'blocked';
    memory.reported = report.state;
    if (context.view === 'chat') return;
    if (!memory.isReady) this.watch.lookIn(0);
    else if (memory.isStandalone) context.emit(...reportEvents(report, randomUUID(), 'unknown'));
    else if (report.state !== 'blocked') {
      if (wasBlocked && !context.isTurnOpen && report.state !== 'clear') this.thread.turns.dropAsides();
      context.emit({ type: 'dialog', at: record.at });
    } else if (!context.isTurnOpen && context.requests.length === 0) {
      // A dialog of the TUI's own. The others are requests already.
      context.emit({ type: 'dialog', text: 'Look at the terminal: Codex asks something', at: record.at });
    }
  }

  onScreenChanged(): void {
    if (!this.memory.isReady) this.watch.changed();
  }

  async deliver(message: Message, markSent: () => void): Promise<string | undefined> {
    // A paste could answer a dialog of the TUI, so there is no other way in.
    if (this.memory.isStandalone) return 'Codex runs without its app-server, so type this in the terminal';
    markSent();
    try {
      await sendMessage(this.thread.connection, message, {
        threadId: this.context.session?.id,
        turnId: recall(this.context).openTurn,
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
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

  lookUp(): Promise<void> {
    return this.thread.catchUp();
  }

  async answer(request: Request, answer: Answer): Promise<string | undefined> {
    this.thread.approvals.answer(this.thread.connection, request, answer);
    return answer.text;
  }

  async configure(choices: Choices): Promise<boolean> {
    return !this.memory.isStandalone && this.thread.configure(choices);
  }

  async hasDraft(): Promise<boolean> {
    return (await this.takeDraft()) !== '';
  }

  async takeDraft(): Promise<string> {
    const { link, terminal } = this.context.runtime;
    const { lines, solidLines } = await link.call('screen', terminal);
    const top = lines.findLastIndex((line) => line.startsWith('›'));
    if (top < 0 || DIALOG.test(lines.slice(top).join('\n'))) return '';
    const [typed = ''] = solidLines
      .slice(top)
      .join('\n')
      .split(/\n\s*\n/);
    return typed.slice(2).replaceAll('\n  ', '\n').trim();
  }

  async hasBackgroundWork(): Promise<boolean> {
    // Alone, the TUI does not say what it runs or which session it has.
    if (this.memory.isStandalone) return true;
    const listed = await this.thread.connection.call('thread/backgroundTerminals/list', {
      threadId: this.context.session?.id,
    });
    return z.object({ data: z.array(z.unknown()) }).parse(listed).data.length > 0;
  }

  async interrupt(): Promise<void> {
    const { session, runtime } = this.context;
    const turnId = recall(this.context).openTurn;
    if (!this.memory.isStandalone && turnId !== undefined) await this.thread.interrupt(session?.id, turnId);
    else if (runtime.hasTerminal) await runtime.link.call('write', { ...runtime.terminal, data: '\x1b' });
  }

  async beforeStop(): Promise<void> {
    // Where the keeper died while no host ran, the server may still know how the open turn ended.
    if (this.context.runtime.isHeld || this.memory.isStandalone || !existsSync(this.context.runtime.socket)) return;
    await this.thread.connect();
    await this.thread.catchUp();
  }

  dispose(): void {
    this.watch.stop();
    this.thread.dispose();
  }

  /** Without `alone`, its own arguments, it attaches to the app-server. */
  private spawnTui({ probe, env, size }: LaunchSpec, alone?: string[]): Promise<void> {
    const { name, cwd, settings, runtime, session } = this.context;
    const { forTui } = splitExtraArguments(settings.args);
    const args = alone ?? ['resume', session?.id ?? '', '--remote', `unix://${runtime.socket}`, '-C', cwd, ...forTui];
    const terminal = { ...size, osc: [STATUS_OSC], announce: [STATUS_OSC] };
    const withEditor = withDraftEditor(runtime, env);
    return runtime.spawn('terminal', { label: name, file: probe.path, cwd, env: withEditor, args, terminal });
  }

  /** Returns why there is no connection, if there is none. */
  private async connect(): Promise<string | undefined> {
    const { runtime } = this.context;
    const deadline = performance.now() + SERVER_START_MS;
    for (;;) {
      const exit = runtime.record.processes.server?.exit;
      if (exit) return this.memory.complaint ?? `it ${describeExit(exit)}`;
      if (this.context.isStopping) throw new MusterError('launch-failed', 'Codex was stopped while it started.');
      try {
        await this.thread.connect();
        return undefined;
      } catch (error) {
        if (performance.now() > deadline || error instanceof Refusal) return (error as Error).message;
      }
      await delay(SOCKET_LOOK_MS);
    }
  }

  /** The arguments for the plain TUI, which still opens when the app-server does not. */
  private async standalone(cause: string, team: string[]): Promise<string[]> {
    const { session, settings, cwd } = this.context;
    if (session?.hasHistory) await requireSessionFile(session);
    this.context.atomically(() => {
      this.memory.isStandalone = true;
      const text = `Codex's app-server did not start (${cause}), so there is no transcript, and messages and answers work only in the terminal.`;
      this.context.emit({ type: 'unavailable', text });
    });
    return [...(session?.hasHistory ? ['resume', session.id] : []), ...team, ...standaloneArguments(settings, cwd)];
  }

  private look({ lines }: Screen): void {
    const { memory, context } = this;
    if (memory.isReady) return;
    if (memory.reported === 'blocked' || DIALOG.test(lines.join('\n'))) {
      this.composerSince = undefined;
      context.emit({
        type: 'dialog',
        text: 'Look at the terminal: Codex asks something before it starts',
        isNews: true,
      });
      return;
    }
    if (lines.some((line) => line.startsWith('›'))) this.composerSince ??= performance.now();
    const hasSignal = memory.reported !== undefined && memory.reported !== 'clear';
    const waitedMs = performance.now() - (this.composerSince ?? Number.NaN);
    if (hasSignal || waitedMs >= SIGNAL_GRACE_MS) {
      context.atomically(() => {
        memory.isReady = true;
        context.emit(
          { type: 'dialog' },
          { type: 'presence', presence: hasSignal || !memory.isStandalone ? 'idle' : 'unknown' },
        );
      });
    } else if (this.composerSince !== undefined) {
      this.watch.lookIn(SIGNAL_GRACE_MS - waitedMs + 1);
    }
  }
}
