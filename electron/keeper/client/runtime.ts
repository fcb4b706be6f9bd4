import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { privateFolder, socketPath } from '../../platform/paths';
import { processIdentitySchema } from '../../platform/process-identity';
import type { ProcessTree } from '../../platform/processes';
import { stopTree } from '../../platform/stop-tree';
import type { Sandbox } from '../../sandbox/sandbox';
import type { Exit, JournalRecord, LastScreen, ProcessEvent, ProcessInfo, SpawnSpec } from '../protocol';
import type { KeeperLink } from './keeper-link';

/** `terminal` is the process in a pty, and `server` is the one that speaks a protocol. */
export type ProcessRole = 'terminal' | 'server';

/** The keeper reports an exit once the last output is read, which node-pty bounds at 200 ms. */
const EXIT_REPORT_MS = 1500;
const STDERR_TAIL_CHARS = 1500;

const processRecordSchema = z.object({
  processId: z.string(),
  identity: processIdentitySchema.optional(),
  /** The last journal record whose effects are committed. */
  cursor: z.number(),
  exit: z.object({ code: z.number(), signal: z.string().optional() }).optional(),
  /** The end of what a process with pipes wrote to stderr. */
  stderr: z.string().optional(),
});
type ProcessRecord = z.infer<typeof processRecordSchema>;

/** What is stored of a runtime, so that the next host can reattach to it or clean up after it. */
export const runtimeRecordSchema = z.object({
  id: z.string(),
  keeperInstance: z.string(),
  isSandboxed: z.boolean().optional(),
  processes: z.object({ terminal: processRecordSchema.optional(), server: processRecordSchema.optional() }),
});
export type RuntimeRecord = z.infer<typeof runtimeRecordSchema>;

export const processTreeOf = ({ id, processes }: RuntimeRecord): ProcessTree => ({
  roots: Object.values(processes).flatMap(({ identity }) => identity ?? []),
  mark: `MUSTER_RUNTIME=${id}`,
});

export interface RuntimeOwner {
  /** Runs `change` in a transaction that also stores the runtime's record, then `afterwards` once it has committed. */
  commit(change: () => void, afterwards?: () => void): void;
  /** True if the record was a piece of live text. That is stored with the next commit, and so is the cursor. */
  takeLive(record: JournalRecord): boolean;
  /** Called inside the transaction that moves the cursor past this record. */
  onRecord(role: ProcessRole, record: JournalRecord): void;
  onSignal(signal: 'screen-changed' | 'output'): void;
  onTerminal(): void;
  /** The command that starts a process under the system's limits. */
  confine?(spec: ProcessSpec): Promise<Pick<ProcessSpec, 'file' | 'args'>>;
}

export interface ProcessSpec extends Omit<SpawnSpec, 'processId' | 'removeOnExit' | 'toolToken'> {
  /** It shows what the runtime's server does, and runs nothing for the agent. So it needs no sandbox. */
  isOnlyAView?: boolean;
}

/** An agent's live processes. Without a link they are what a dead keeper left behind, and can only be stopped. */
export class Runtime {
  readonly record: RuntimeRecord;
  /** A sandboxed runtime starts no process without it. */
  sandbox: Sandbox | undefined;
  private readonly home: string;
  private readonly owner: RuntimeOwner;
  private readonly exits = new Map<ProcessRole, PromiseWithResolvers<void>>();
  private keeperLink: KeeperLink | undefined;

  constructor(record: RuntimeRecord, link: KeeperLink | undefined, home: string, owner: RuntimeOwner) {
    this.record = record;
    this.keeperLink = link?.instance === record.keeperInstance ? link : undefined;
    this.home = home;
    this.owner = owner;
  }

  get link(): KeeperLink {
    if (!this.keeperLink) throw new MusterError('not-running', 'The process that holds terminals has ended.');
    return this.keeperLink;
  }

  get hasKeeper(): boolean {
    return this.keeperLink !== undefined;
  }

  /** The parameters that name the terminal's process to the keeper. */
  get terminal(): { processId: string } {
    const process = this.record.processes.terminal;
    if (!process?.identity) throw new MusterError('not-running', 'The terminal has not started yet.');
    return { processId: process.processId };
  }

  get hasTerminal(): boolean {
    return this.has('terminal');
  }

  get tree(): ProcessTree {
    return processTreeOf(this.record);
  }

  has(role: ProcessRole): boolean {
    return this.hasKeeper && this.record.processes[role]?.identity !== undefined;
  }

  /** A socket for this runtime's processes to share. */
  get socket(): string {
    return socketPath(this.home, this.record.id.replaceAll('-', '').slice(0, 16));
  }

  /** Where its server listens. A sandbox's runner joins `socket` to that. */
  get serverSocket(): string {
    return this.record.isSandboxed ? this.pathOf('server.sock') : this.socket;
  }

  /** Makes the folder that a sandboxed CLI must be able to write. */
  makeFolder(): string {
    return privateFolder(this.folder);
  }

  /** Writes an owner-only file that lasts as long as the runtime, and returns its path. */
  writeFile(name: string, text: string): string {
    this.makeFolder();
    writeFileSync(this.pathOf(name), text, { mode: 0o600 });
    return this.pathOf(name);
  }

  pathOf(name: string): string {
    return join(this.folder, name);
  }

  async spawn(role: ProcessRole, { isOnlyAView, ...given }: ProcessSpec): Promise<void> {
    const spec = this.record.isSandboxed && !isOnlyAView ? this.inSandbox(given) : given;
    const processId = randomUUID();
    this.owner.commit(() => {
      this.record.processes[role] = { processId, cursor: 0 };
    });
    const info = await this.link.call('spawn', {
      ...spec,
      ...(await this.owner.confine?.(spec)),
      processId,
      toolToken: spec.env.MUSTER_AGENT_TOKEN,
      env: { ...spec.env, MUSTER_RUNTIME: this.record.id },
      removeOnExit:
        role === 'terminal'
          ? isOnlyAView && this.record.isSandboxed
            ? []
            : [this.folder]
          : [this.folder, this.socket],
    });
    await this.follow(role, info);
  }

  /** Follows each process from its cursor. */
  async reattach(): Promise<void> {
    for (const [role, process] of this.processes()) {
      const info = this.keeperLink?.processes.find(({ processId }) => processId === process.processId);
      if (info) await this.follow(role, info);
      // The process was stored, but the host died before it asked the keeper to start it.
      else if (this.hasKeeper) delete this.record.processes[role];
    }
  }

  /** Ends only the terminal's process, and forgets it. */
  async closeTerminal(): Promise<void> {
    const process = this.record.processes.terminal;
    if (!process) return;
    const { processId, identity } = process;
    const survivors = await stopTree({ roots: identity ? [identity] : [] }, () =>
      this.keeperLink?.notify('closeInput', { processId }),
    );
    if (survivors.length > 0) throw new MusterError('uncertain', `The terminal's pid ${survivors[0]} did not end.`);
    await this.exitReported('terminal');
    this.keeperLink?.release(processId);
    this.owner.commit(() => delete this.record.processes.terminal);
    this.owner.onTerminal();
  }

  /** Resolves once the journal of a process that is gone has been read to its end. */
  async exitReported(role: ProcessRole): Promise<void> {
    if (this.has(role)) await Promise.race([this.exits.get(role)?.promise, delay(EXIT_REPORT_MS, 0, { ref: false })]);
  }

  keeperDied(): void {
    this.keeperLink = undefined;
    for (const exit of this.exits.values()) exit.resolve();
  }

  /** Ends every process, and with `includeDetached` also those that detached. Returns the pids that may still be running. */
  stop({ includeDetached }: { includeDetached: boolean }): Promise<number[]> {
    const { roots, mark } = this.tree;
    return stopTree({ roots, mark: includeDetached ? mark : undefined }, () => {
      for (const [, { processId }] of this.processes()) this.keeperLink?.notify('closeInput', { processId });
    });
  }

  /** The screen once the terminal's process has ended, if the keeper still has it. */
  async lastScreen(): Promise<LastScreen | undefined> {
    if (!this.hasTerminal) return undefined;
    return this.keeperLink?.call('lastScreen', this.terminal).catch(() => undefined);
  }

  release(): void {
    for (const [, { processId }] of this.processes()) this.keeperLink?.release(processId);
    for (const path of [this.folder, this.socket]) rmSync(path, { recursive: true, force: true });
  }

  private get folder(): string {
    return join(this.home, 'launches', this.record.id);
  }

  private inSandbox(spec: ProcessSpec): ProcessSpec {
    if (!this.sandbox) throw new MusterError('internal', 'A sandboxed agent has no sandbox to start in.');
    const { file, args, cwd, env } = spec;
    return {
      ...spec,
      ...this.sandbox.wrap(
        { file, args, cwd, env },
        { servers: { socket: this.socket, socketInside: this.serverSocket } },
      ),
    };
  }

  private processes(): [ProcessRole, ProcessRecord][] {
    return Object.entries(this.record.processes) as [ProcessRole, ProcessRecord][];
  }

  /** Looks the process up each time, because a failed commit replaces the record's nested objects. */
  private update(processId: string, change: Partial<ProcessRecord>): void {
    for (const [, process] of this.processes()) if (process.processId === processId) Object.assign(process, change);
  }

  private async follow(role: ProcessRole, { processId, pid, startTime }: ProcessInfo): Promise<void> {
    const { link } = this;
    this.owner.commit(() => this.update(processId, { identity: { pid, startTime } }));
    const known = this.record.processes[role];
    const exit = Promise.withResolvers<void>();
    this.exits.set(role, exit);
    if (known?.exit) exit.resolve();
    if (role === 'terminal') this.owner.onTerminal();
    await link.follow(processId, known?.cursor ?? 0, (event: ProcessEvent) => {
      if (event.event !== 'record') return this.owner.onSignal(event.event);
      const { record } = event;
      if (this.owner.takeLive(record)) return this.update(processId, { cursor: record.n });
      this.owner.commit(
        () => {
          this.update(processId, { cursor: record.n, ...changesBy(record, this.record.processes[role]) });
          this.owner.onRecord(role, record);
        },
        () => link.notify('acknowledge', { processId, upTo: record.n }),
      );
      if (record.type === 'exit') exit.resolve();
    });
  }
}

function changesBy(record: JournalRecord, process: ProcessRecord | undefined): Partial<ProcessRecord> {
  if (record.type === 'exit') return { exit: { code: record.code, signal: record.signal } };
  if (record.type !== 'line' || record.stream !== 'stderr') return {};
  return { stderr: `${process?.stderr ?? ''}${stripVTControlCharacters(record.text)}\n`.slice(-STDERR_TAIL_CHARS) };
}

export function describeExit({ code, signal }: Exit): string {
  return signal ? `was killed by ${signal}` : `exited with code ${code}`;
}
