import { randomUUID } from 'node:crypto';
import { basename, resolve } from 'node:path';
import which from 'which';
import { z } from 'zod';
import type { Failure } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import { describeExit, type ProcessRole } from '../../keeper/client/runtime';
import type { Exit, JournalRecord, Screen } from '../../keeper/protocol';
import { optional, optionalFlag, optionalText } from '../kit/schemas';
import { dialogClosed } from '../kit/tui/dialogs';
import { pasteAndEnter } from '../kit/tui/paste';
import { parseStatusReport, reportEvents, STATUS_OSC } from '../kit/tui/status-report';
import { Terminal } from '../kit/tui/terminal';
import type { AgentEvent, Driver, DriverContext, LaunchSpec, Message } from '../provider';

const PROMPT_OSC = 133;
const NOTIFY_OSC = 9;
const TITLED_NOTIFY_OSC = 777;
const INTERACTIVE_SHELL = /^(ba|z|da|k|fi|t?c|nu|pw)?sh( -[il]+| --(login|norc|noprofile))*$/;
const SIGINT_EXIT_CODE = 130;
/** The user is still watching a shorter job, so its end needs no notification. */
const NOTABLE_JOB_MS = 2000;

export const memorySchema = z.object({
  /** It has a prompt, so it is working exactly while a job has the terminal. */
  isInteractive: optionalFlag,
  /** A program has reported its own state, which overrides any inference. */
  isReporting: optionalFlag,
  /** The id of the message that has been written and has not had time to take effect. */
  written: optionalText,
  /** The foreground job, whose end nothing else may announce. */
  job: optional(z.object({ command: z.string(), startedAt: z.number() })),
  /** The prompt reports the end of each command itself. */
  hasPromptMarks: optionalFlag,
});
type Context = DriverContext<z.infer<typeof memorySchema>>;

function turnEnd({ code, signal }: Exit, subject: string): AgentEvent {
  const key = `turn:${randomUUID()}`;
  if (signal === 'SIGINT' || code === SIGINT_EXIT_CODE) return { type: 'turn-ended', key, outcome: 'interrupted' };
  if (!signal && code === 0) return { type: 'turn-ended', key, outcome: 'completed', summary: `${subject} finished` };
  const failure: Failure = {
    kind: signal ? 'crash' : 'other',
    message: `${subject} ${describeExit({ code, signal })}.`,
  };
  return { type: 'turn-ended', key, outcome: 'failed', failure };
}

export class ShellDriver implements Driver {
  private readonly context: Context;
  private readonly terminal: Terminal<Screen>;

  constructor(context: Context) {
    this.context = context;
    this.terminal = new Terminal(context.runtime, (screen) => screen);
  }

  private get command(): string {
    return this.context.settings.args.join(' ');
  }

  async launch({ probe, env, size }: LaunchSpec): Promise<void> {
    const { name, cwd, memory, runtime, settings } = this.context;
    const [first, ...rest] = settings.args;
    const program =
      first && (await which(first.includes('/') ? resolve(cwd, first) : first, { path: env.PATH, nothrow: true }));
    // A single argument that names no program is a command line.
    if (first && !program && (rest.length > 0 || /^[\w./-]+$/.test(first))) {
      throw new MusterError('launch-failed', `The command ${first} was not found, or cannot be run.`);
    }
    const isInteractive = !first || INTERACTIVE_SHELL.test([basename(first), ...rest].join(' '));
    Object.assign(memory, {
      isInteractive,
      isReporting: false,
      written: undefined,
      job: undefined,
      hasPromptMarks: false,
    });
    const command = program
      ? { file: program, args: rest }
      : { file: probe.path, args: first ? ['-c', first] : ['-l'] };
    const osc = [PROMPT_OSC, NOTIFY_OSC, TITLED_NOTIFY_OSC, STATUS_OSC];
    // A running command is not necessarily working: it may be a server, or wait for input.
    if (!isInteractive) this.context.emit({ type: 'activity', text: this.command });
    await runtime.spawn('terminal', {
      ...command,
      label: name,
      cwd,
      env,
      terminal: { ...size, osc, announce: [STATUS_OSC], bell: true, foreground: true },
    });
    if (!isInteractive && !memory.isReporting) this.context.emit({ type: 'presence', presence: 'unknown' });
  }

  async reconnect(): Promise<void> {
    const { isInteractive, isReporting } = this.context.memory;
    if (!isInteractive && !isReporting) this.context.emit({ type: 'presence', presence: 'unknown' });
  }

  onRecord(_role: ProcessRole, record: JournalRecord): void {
    if (this.context.isStopping) return;
    this.context.emit(...this.eventsOf(record).map((event) => ({ ...event, at: record.at })));
  }

  onOutput(): void {
    if (this.context.status === 'working') this.context.emit({ type: 'heard' });
  }

  onScreenChanged(): void {
    this.context.retryDelivery();
  }

  async deliver({ id, text }: Message, markSent: () => void): Promise<string | undefined> {
    const { runtime } = this.context;
    return this.terminal.readAndAct(async ({ hasUnsentKeys, bracketedPaste }) => {
      if (hasUnsentKeys) {
        await runtime.link.call('watchScreen', runtime.terminal);
        return 'Waiting for you to finish typing in the terminal';
      }
      markSent();
      await this.terminal.press(pasteAndEnter(text.replace(/\r?\n$/, ''), bracketedPaste), id);
      return undefined;
    });
  }

  async interrupt(): Promise<void> {
    const { link, terminal } = this.context.runtime;
    this.context.memory.job = undefined;
    await link.call('keys', { ...terminal, data: '\x03' });
  }

  dispose(): void {}

  private eventsOf(record: JournalRecord): AgentEvent[] {
    const { memory } = this.context;
    switch (record.type) {
      case 'performed':
        memory.written = record.operationId;
        return [];
      case 'foreground':
        return [...this.foregroundEvents(record.command, record.at), ...this.confirmWritten()];
      case 'bell':
        return [{ type: 'attention', text: 'The terminal rang its bell' }];
      case 'osc':
        return this.oscEvents(record.code, record.data);
      case 'exit':
        if (memory.isInteractive) return this.confirmWritten();
        return [...this.confirmWritten(), { type: 'turn-started' }, turnEnd(record, this.command || 'The command')];
      default:
        return [];
    }
  }

  private confirmWritten(): AgentEvent[] {
    const { memory } = this.context;
    const messageId = memory.written;
    memory.written = undefined;
    return messageId === undefined ? [] : [{ type: 'delivered', messageId }];
  }

  private foregroundEvents(job: string | undefined, at: number): AgentEvent[] {
    const { memory } = this.context;
    if (!memory.isInteractive) return [];
    if (job !== undefined) {
      memory.job = { command: job, startedAt: memory.job?.startedAt ?? at };
      return memory.isReporting
        ? []
        : [
            { type: 'presence', presence: 'working' },
            { type: 'activity', text: job },
          ];
    }
    // The program that reported its state has ended, even if it did not report that.
    const leftovers: AgentEvent[] = memory.isReporting ? [dialogClosed(), turnEnd({ code: SIGINT_EXIT_CODE }, '')] : [];
    const ended = memory.isReporting || memory.hasPromptMarks ? undefined : memory.job;
    const notice: AgentEvent[] =
      ended && at - ended.startedAt >= NOTABLE_JOB_MS
        ? [{ type: 'attention', text: `${ended.command} has ended` }]
        : [];
    Object.assign(memory, { isReporting: false, job: undefined });
    return [...leftovers, { type: 'presence', presence: 'idle' }, { type: 'activity' }, ...notice];
  }

  private oscEvents(code: number, data: string): AgentEvent[] {
    const [first, ...rest] = data.split(';');
    if (code === STATUS_OSC) return this.statusEvents(data);
    // `9;4;…` is progress, and the other numbered forms are commands too.
    if (code === NOTIFY_OSC) return /^\d+(;|$)/.test(data) ? [] : [{ type: 'attention', text: data }];
    if (code === TITLED_NOTIFY_OSC)
      return first === 'notify' ? [{ type: 'attention', text: rest.filter(Boolean).join(': ') }] : [];
    this.context.memory.hasPromptMarks = true;
    if (first === 'C') return [{ type: 'turn-started' }];
    if (first === 'D') return [turnEnd({ code: Number(rest[0]) || 0 }, 'The command')];
    return first === 'A' ? [turnEnd({ code: 0 }, 'The command'), { type: 'presence', presence: 'idle' }] : [];
  }

  private statusEvents(data: string): AgentEvent[] {
    const report = parseStatusReport(data);
    if (!report || report.id !== undefined) return [];
    const { memory } = this.context;
    memory.isReporting = report.state !== 'clear';
    return reportEvents(report, `turn:${randomUUID()}`, memory.isInteractive ? 'idle' : 'unknown');
  }
}
