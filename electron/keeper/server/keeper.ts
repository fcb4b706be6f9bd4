import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import { findProcess } from '../../platform/processes';
import type { KeeperFrame, KeeperMethods, ProcessInfo, SpawnSpec } from '../protocol';
import type { Callbacks } from './callbacks';
import { DEFAULT_THEME } from './colours';
import { collectGarbageSoon } from './garbage';
import { type HeldProcess, type Recorder, spawnPiped } from './held-process';
import { Journal } from './journal';
import { ParseScheduler } from './scheduler';
import { ScrollbackSlots } from './scrollback-slots';
import { TerminalProcess } from './terminal-process';

interface Held {
  info: ProcessInfo;
  process: HeldProcess;
  journal: Journal;
  performed: Set<string>;
}

/** Holds processes for whichever host is connected. It knows nothing of agents. */
export class Keeper {
  private readonly instance = randomUUID();
  private readonly held = new Map<string, Held>();
  private readonly views = new Map<number, ReturnType<TerminalProcess['openView']>>();
  private readonly scheduler = new ParseScheduler();
  private readonly slots = new ScrollbackSlots();
  private readonly callbacks: Callbacks;
  private readonly spillFolder: string;
  private readonly send: (frame: KeeperFrame) => void;
  private theme = DEFAULT_THEME;

  constructor(callbacks: Callbacks, spillFolder: string, send: (frame: KeeperFrame) => void) {
    this.callbacks = callbacks;
    this.spillFolder = spillFolder;
    this.send = send;
  }

  get isEmpty(): boolean {
    return this.held.size === 0;
  }

  readonly methods: KeeperMethods = {
    hello: () => ({
      instance: this.instance,
      callbackUrl: this.callbacks.url,
      toolsUrl: `${this.callbacks.url}/mcp`,
      processes: [...this.held.values()].map(({ info }) => info),
    }),
    setTheme: ({ theme }) => {
      this.theme = theme;
    },
    spawn: (spec) => (this.held.get(spec.processId) ?? this.spawn(spec)).info,
    follow: ({ processId, after }) =>
      this.find(processId).journal.follow(after, (record) => this.send({ event: 'record', processId, record })),
    acknowledge: ({ processId, upTo }) => this.held.get(processId)?.journal.acknowledge(upTo),
    write: ({ processId, data, operationId }) => {
      const { process, journal, performed } = this.find(processId);
      if (operationId !== undefined) {
        if (performed.has(operationId)) return;
        performed.add(operationId);
        journal.append({ type: 'performed', operationId });
      }
      process.write(data);
    },
    keys: ({ processId, data }) => this.terminal(processId).keyboard.type(data),
    holdKeys: ({ processId }) => this.terminal(processId).keyboard.hold(),
    releaseKeys: ({ processId }) => this.terminal(processId).keyboard.release(),
    closeInput: ({ processId }) => this.find(processId).process.closeInput(),
    answerCallback: ({ callbackId, body }) => this.callbacks.answer(callbackId, body),
    answerToolCall: ({ callId, body }) => this.callbacks.tools.answer(callId, body),
    screen: ({ processId }) => this.terminal(processId).screen(),
    watchScreen: ({ processId }) => this.terminal(processId).watchScreen(),
    text: ({ processId, scrollback }) => this.terminal(processId).text(scrollback),
    lastScreen: ({ processId }) => this.terminal(processId).lastScreen(),
    release: ({ processId }) => {
      const { process, journal } = this.find(processId);
      this.held.delete(processId);
      process.dispose();
      journal.removeSpill();
      collectGarbageSoon();
    },
    openView: ({ processId, viewId, isPartial = false }) => {
      const view = this.terminal(processId).openView(
        (output) => this.send({ event: 'view', viewId, output }),
        isPartial,
      );
      this.views.set(viewId, view);
    },
    viewInput: ({ viewId, input }) => this.views.get(viewId)?.input(input),
    closeView: ({ viewId }) => {
      this.views.get(viewId)?.close();
      this.views.delete(viewId);
    },
  };

  hostLeft(): void {
    for (const view of this.views.values()) view.close();
    this.views.clear();
    for (const { journal } of this.held.values()) journal.unfollow();
  }

  private spawn(spec: SpawnSpec): Held {
    const { processId, label, cwd, terminal, callbackToken, toolToken } = spec;
    // The next host stores these, if it finds the process with no record.
    if (![processId, label, cwd].every((field) => typeof field === 'string'))
      throw new Error('A process needs an id, a label and a folder.');
    const journal = new Journal(join(this.spillFolder, `${processId}.jsonl`));
    const record: Recorder = (entry) => {
      if (entry.type === 'exit') {
        if (callbackToken) this.callbacks.revoke(callbackToken);
        if (toolToken) this.callbacks.tools.revoke(toolToken);
        for (const path of spec.removeOnExit ?? []) rmSync(path, { recursive: true, force: true });
      }
      journal.append(entry);
    };
    const process = terminal
      ? new TerminalProcess(spec, terminal, {
          scheduler: this.scheduler,
          slots: this.slots,
          theme: () => this.theme,
          record,
          notify: (event) => this.send({ event, processId }),
        })
      : spawnPiped(spec, record);
    if (callbackToken) this.callbacks.allow(callbackToken, record);
    if (toolToken) this.callbacks.tools.allow(toolToken);

    const identity = { pid: process.pid, startTime: findProcess(process.pid)?.startTime ?? 'gone' };
    const info = { ...identity, processId, label, cwd, hasTerminal: terminal !== undefined };
    const held = { info, process, journal, performed: new Set<string>() };
    this.held.set(processId, held);
    return held;
  }

  private find(processId: string): Held {
    const held = this.held.get(processId);
    if (!held) throw new MusterError('not-running', 'The process has ended.');
    return held;
  }

  private terminal(processId: string): TerminalProcess {
    const { process } = this.find(processId);
    if (!(process instanceof TerminalProcess)) throw new MusterError('unsupported', 'The process has no terminal.');
    return process;
  }
}
