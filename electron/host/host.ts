import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TerminalOutput, TerminalView } from '../../shared/contract/agents/terminal';
import type { CommandName, CommandResults } from '../../shared/contract/command';
import { MusterError } from '../../shared/contract/errors';
import { quit, recover } from '../../shared/contract/host/commands';
import type { Halt } from '../../shared/contract/host/schemas';
import { parse } from '../../shared/contract/parse';
import { emptySnapshot, type HostSnapshot } from '../../shared/contract/snapshot';
import { type Caller, type ClientInfo, type Host, type HostOptions, USER } from '../core/api';
import { Sessions } from '../core/sessions';
import { type Log, openLog } from '../platform/log';
import { privateFolder } from '../platform/paths';
import { Backups } from '../store/backups';
import { isHeld } from '../store/database';
import { lockHome } from '../store/home-lock';
import { databasePath, Store } from '../store/store';
import { wireCore } from './core';

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;
/** Enough for the rows that wait in the keeper. With less, the host would halt again at once. */
const MIN_FREE_BYTES = 4_000_000;

const ADVICE: Record<Halt['code'], string> = {
  unwritable: 'Agents keep running, and Muster catches up with them once it can write again.',
  damaged:
    'Agents keep running. `muster recover` sets the database aside, and continues from the last backup or an empty one.',
};

/** Throws `host-running` if another host has this home. */
export async function startHost(options: HostOptions): Promise<Host> {
  const home = privateFolder(options.home);
  const unlock = lockHome(home);
  try {
    return new HomeHost({ ...options, home }, unlock);
  } catch (error) {
    unlock();
    throw error;
  }
}

/**
 * Holds a home, and runs a core on it while its database can be used. After a fault the core is closed as if its process
 * had died, so the keeper journals what happens, and a new core recovers in the usual way.
 */
class HomeHost implements Host {
  readonly openSession: Host['openSession'];
  private readonly options: HostOptions;
  private readonly unlock: () => void;
  private readonly log: Log;
  private readonly sessions: Sessions;
  private readonly viewers = new Set<(output: TerminalOutput) => void>();
  private core: ReturnType<typeof wireCore> | undefined;
  private halt: Halt | undefined;
  private lastClosed: Promise<unknown> = Promise.resolve();
  private retry = {
    timer: undefined as NodeJS.Timeout | undefined,
    afterMs: FIRST_RETRY_MS,
    lastAt: Number.NEGATIVE_INFINITY,
  };
  private closed: Promise<void> | undefined;

  constructor(options: HostOptions, unlock: () => void) {
    this.options = options;
    this.unlock = unlock;
    this.log = openLog(options.home, 'host');
    this.sessions = new Sessions(() => this.core?.readSnapshot() ?? this.haltedSnapshot(), this.log);
    this.openSession = this.sessions.open;
    this.open();
  }

  async call<Name extends CommandName>(
    name: Name,
    input: unknown,
    caller: Caller,
    signal?: AbortSignal,
  ): Promise<CommandResults[Name]> {
    const { core } = this;
    if (!core) return (await this.callHalted(name, input)) as CommandResults[Name];
    return core.call(name, input, caller, signal).catch((error: unknown) => {
      throw this.halt && this.core !== core ? this.haltError() : error;
    });
  }

  openTerminal(
    agent: string,
    caller: Caller,
    onOutput: (output: TerminalOutput) => void,
    isPartial?: boolean,
  ): TerminalView {
    if (!this.core) throw this.haltError();
    const view = this.core.openTerminal(agent, caller, onOutput, isPartial);
    this.viewers.add(onOutput);
    const close = (): void => {
      this.viewers.delete(onOutput);
      view.close();
    };
    return { send: view.send, close };
  }

  identify(token: string | undefined, client?: ClientInfo): Caller {
    if (!this.core && token !== undefined) throw this.haltError();
    return this.core?.identify(token, client) ?? USER;
  }

  close(): Promise<void> {
    clearTimeout(this.retry.timer);
    this.closed ??= Promise.all([this.core?.close(), this.lastClosed]).then(this.unlock);
    return this.closed;
  }

  private haltedSnapshot(): HostSnapshot {
    return { ...emptySnapshot(), halt: this.halt };
  }

  private publishHalt(): void {
    this.sessions.publish({ type: 'halt', halt: this.halt });
    this.sessions.startAfresh();
  }

  private open(isFromBackup = false): void {
    let store: Store | undefined;
    try {
      store = new Store(this.options.home);
      if (isFromBackup) store.pauseQueues();
      this.core = wireCore({ ...this.options, store, log: this.log, sessions: this.sessions });
    } catch (error) {
      store?.db.close();
      if (error instanceof MusterError && error.code in ADVICE) return this.stop(error);
      throw error;
    }
    store.db.onFault = (fault) => this.stop(fault);
    this.halt = undefined;
    this.publishHalt();
  }

  private stop({ code, message }: MusterError): void {
    if (this.closed) return;
    const { core, retry } = this;
    const backupAt = new Backups(databasePath(this.options.home)).last()?.at;
    this.core = undefined;
    this.halt = { code: code as Halt['code'], message, backupAt };
    this.lastClosed = core?.close().catch(() => {}) ?? this.lastClosed;
    this.log(message);
    for (const onOutput of this.viewers) onOutput({ type: 'exited' });
    this.publishHalt();
    retry.afterMs =
      performance.now() - retry.lastAt < retry.afterMs ? Math.min(retry.afterMs * 2, LAST_RETRY_MS) : FIRST_RETRY_MS;
    if (code === 'unwritable') this.retrySoon();
  }

  /** Polls, because the system does not signal when disk space is free again or another program releases the database. */
  private retrySoon(): void {
    const probe = join(this.options.home, 'room');
    this.retry.timer = setTimeout(async () => {
      await this.lastClosed;
      if (this.closed) return;
      try {
        if (isHeld(databasePath(this.options.home))) return this.retrySoon();
        try {
          writeFileSync(probe, Buffer.alloc(MIN_FREE_BYTES));
        } finally {
          rmSync(probe, { force: true });
        }
        this.retry.lastAt = performance.now();
        this.open();
      } catch {
        this.retrySoon();
      }
    }, this.retry.afterMs);
  }

  private haltError(): MusterError {
    const { code = 'unwritable', message } = this.halt ?? {};
    return new MusterError(code, `${message} ${ADVICE[code]}`);
  }

  private async callHalted(name: CommandName, input: unknown): Promise<unknown> {
    const { halt } = this;
    if (name === 'host.snapshot') return this.haltedSnapshot();
    if (name === 'host.quit' && !parse(quit.input, input).stopAgents) {
      setImmediate(this.options.onQuit);
      return null;
    }
    if (name !== 'host.recover' || halt?.code !== 'damaged') throw this.haltError();
    const isFromBackup = parse(recover.input, input).from === 'backup';
    if (isFromBackup && halt.backupAt === undefined) throw new MusterError('not-found', 'There is no backup.');
    await this.lastClosed;
    if (this.halt !== halt) throw new MusterError('nothing-to-do', 'The database has been replaced already.');
    const keptAt = new Backups(databasePath(this.options.home)).replace(isFromBackup);
    this.open(isFromBackup);
    if (isFromBackup && this.halt?.code === 'damaged')
      throw new MusterError(
        'damaged',
        `The backup is damaged too, so Muster can only start empty: \`muster recover --empty\`. The database is kept as ${keptAt}.`,
      );
    return { keptAt };
  }
}
