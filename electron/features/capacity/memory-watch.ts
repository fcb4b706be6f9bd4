import { setTimeout as delay } from 'node:timers/promises';
import { excerpt, stripControlChars } from '../../../shared/util/text';
import { MB, memoryText, proportionalBytes, residentBytes } from '../../platform/memory';
import { commandLine, listProcesses, type ProcessEntry, type ProcessTree, treeMembers } from '../../platform/processes';
import { signalProcess } from '../../platform/spawn';

/** About as fast as a process can fill new pages. The next check comes before that could cross a limit. */
const FASTEST_BYTES_PER_MS = 2 * MB;
const SHORTEST_GAP_MS = 250;
const LONGEST_GAP_MS = 5000;
/** A child that is about to run another program shows all of its parent's memory as its own for a moment. */
const CONFIRM_MS = 50;
/** The share of the machine's memory that is kept free, so that it does not swap. */
const RESERVE_SHARE = 0.05;
const MAX_RESERVE_BYTES = 2048 * MB;
/** While agents and jobs together hold less than this share, other programs are the cause of a shortage. */
const BLAME_SHARE = 0.25;
const COMMAND_CHARS = 100;

/** An agent or a job that has processes. */
export interface Watched {
  tree: ProcessTree;
  /** Whether it could take more memory, given its processes. */
  isActive(members: ProcessEntry[]): boolean;
  /** Stores the reason at once, and resolves when it has ended. */
  stop(message: string): Promise<unknown>;
}

interface Deps {
  watched(): Watched[];
  limitBytes(): number;
  totalBytes: number;
  availableBytes(): Promise<number>;
  /** `isShort` has changed. */
  onShortage(): void;
  inBackground(work: Promise<unknown>): Promise<void>;
}

interface Reading {
  watched: Watched;
  members: ProcessEntry[];
  /** For each member. */
  bytes: number[];
}

const sum = (figures: number[]): number => figures.reduce((total, each) => total + each, 0);
const totalOf = (readings: Reading[]): number => sum(readings.flatMap(({ bytes }) => bytes));
const pidsOf = (members: ProcessEntry[]): number[] => members.map(({ pid }) => pid);

/** Replaces the cheap figures, which count shared pages more than once. */
async function measured(reading: Reading): Promise<Reading> {
  return { ...reading, bytes: await proportionalBytes(pidsOf(reading.members)) };
}

/**
 * Names the innermost process that, with those under it, holds most of the memory. A test runner's workers can each be
 * smaller than the agent's own CLI. With no such process it names the largest.
 */
function largestCommand({ members, bytes }: Reading): string {
  const own = new Map(members.map(({ pid }, at) => [pid, bytes[at] ?? 0]));
  const children = Map.groupBy(members, ({ parent }) => parent);
  const branches = members.map(({ pid }) => {
    const pids = new Set([pid]);
    for (const each of pids) for (const child of children.get(each) ?? []) pids.add(child.pid);
    return { pid, others: pids.size - 1, held: sum([...pids].map((each) => own.get(each) ?? 0)) };
  });
  const half = sum(bytes) / 2;
  const [branch] = branches.filter(({ held }) => held > half).sort((a, b) => a.others - b.others);
  const nameOf = (pid = 0): string => `\`${excerpt(stripControlChars(commandLine(pid)), COMMAND_CHARS)}\``;
  const most = Math.max(...bytes);
  const largest = members[bytes.indexOf(most)]?.pid;
  if (!branch || most > half) return `${nameOf(largest)} held ${memoryText(most)}.`;
  const under = branch.others === 1 ? 'the process' : `the ${branch.others} processes`;
  return `${nameOf(branch.pid)} and ${under} under it held ${memoryText(branch.held)}.`;
}

/** Stops an agent or a job that is over the memory limit, and the largest when together they fill the machine. */
export class MemoryWatch {
  /** Agents and jobs have left too little memory to start another. */
  isShort = false;
  private readonly deps: Deps;
  private timer: NodeJS.Timeout | undefined;
  private isChecking = false;
  private isDue = false;
  private isDisposed = false;
  /** By pid and start time, so that a process's environment is read once. */
  private known = new Map<string, ProcessEntry>();

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Call it when something may have begun to run. The watch ends by itself once nothing is active. */
  start(): void {
    if (this.isChecking) this.isDue = true;
    else if (!this.timer) this.checkIn(SHORTEST_GAP_MS);
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
  }

  private checkIn(ms: number): void {
    if (this.isDisposed) return;
    this.timer = setTimeout(async () => {
      let gapMs: number | undefined = LONGEST_GAP_MS;
      [this.timer, this.isChecking, this.isDue] = [undefined, true, false];
      await this.deps.inBackground(
        this.check().then((next) => {
          gapMs = next;
        }),
      );
      this.isChecking = false;
      if (gapMs !== undefined || this.isDue) this.checkIn(gapMs ?? SHORTEST_GAP_MS);
    }, ms).unref();
  }

  /** Returns the time until the next check, if one is needed. */
  private async check(): Promise<number | undefined> {
    const { limitBytes, totalBytes, availableBytes } = this.deps;
    const cheap = this.read();
    if (!cheap.some(({ watched, members }) => watched.isActive(members))) {
      this.setShort(false);
      this.known.clear();
      return undefined;
    }
    const [limit, reserve] = [limitBytes(), Math.min(totalBytes * RESERVE_SHARE, MAX_RESERVE_BYTES)];
    const machineFree = await availableBytes();
    // In a container the machine's own figure says nothing of the container's share.
    const freeAfter = (readings: Reading[]): number => Math.min(machineFree, totalBytes - totalOf(readings));
    const mayBeShort = freeAfter(cheap) < 2 * reserve && totalOf(cheap) >= totalBytes * BLAME_SHARE;
    const readings = await Promise.all(
      cheap.map((one) => (mayBeShort || sum(one.bytes) > limit ? measured(one) : one)),
    );
    const [largest] = readings.toSorted((a, b) => sum(b.bytes) - sum(a.bytes));
    const [free, isToBlame] = [freeAfter(readings), totalOf(readings) >= totalBytes * BLAME_SHARE];
    this.setShort(isToBlame && free < 2 * reserve);

    const over = readings.filter(({ bytes }) => sum(bytes) > limit);
    await Promise.all(over.map((one) => this.stopIfAbove(one, limit, `over its limit of ${memoryText(limit)}`)));
    if (largest && over.length === 0 && isToBlame && free < reserve)
      await this.stopIfAbove(
        largest,
        sum(largest.bytes) * 0.75,
        `with only ${memoryText(Math.max(0, free))} left on the machine`,
      );
    const headroom = Math.min(limit - sum(largest?.bytes ?? []), isToBlame || free > reserve ? free - reserve : limit);
    return Math.min(Math.max(headroom / FASTEST_BYTES_PER_MS, SHORTEST_GAP_MS), LONGEST_GAP_MS);
  }

  private read(): Reading[] {
    const all = this.deps.watched();
    const keyOf = ({ pid, startTime }: ProcessEntry): string => `${pid} ${startTime}`;
    const listed = (all.length > 0 ? listProcesses() : []).map((entry) => ({
      ...entry,
      variables: this.known.get(keyOf(entry))?.variables,
    }));
    this.known = new Map(listed.map((entry) => [keyOf(entry), entry]));
    return all.map((watched) => {
      const members = treeMembers(watched.tree, listed);
      return { watched, members, bytes: residentBytes(pidsOf(members)) };
    });
  }

  private async stopIfAbove(first: Reading, bytes: number, why: string): Promise<void> {
    await delay(CONFIRM_MS);
    const reading = await measured({ ...first, members: treeMembers(first.watched.tree) });
    const total = sum(reading.bytes);
    if (total <= bytes || this.isDisposed) return;
    const stopped = reading.watched.stop(
      `Stopped at ${memoryText(total)} of memory, ${why}. ${largestCommand(reading)}`,
    );
    // An orderly stop takes seconds, in which it would take more.
    for (const { pid } of reading.members) signalProcess(pid, 'SIGKILL');
    // Its memory must be free before the others are judged.
    await stopped;
  }

  private setShort(isShort: boolean): void {
    if (isShort === this.isShort) return;
    this.isShort = isShort;
    this.deps.onShortage();
  }
}
