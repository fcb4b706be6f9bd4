import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { parseJson } from '../../platform/lines';
import type { JournalEntry, JournalRecord } from '../protocol';

export interface JournalLimits {
  memoryChars: number;
  spillChars: number;
}

const LIMITS: JournalLimits = { memoryChars: 1_000_000, spillChars: 64_000_000 };
/** With the disk full, memory takes this many times its usual share. */
const FULL_DISK_SHARES = 16;

/** The numbered records of one process, kept until the host has acknowledged them. */
export class Journal {
  private readonly spillPath: string;
  private readonly limits: JournalLimits;
  private recent: { record: JournalRecord; chars: number }[] = [];
  private recentChars = 0;
  private spilled = { chars: 0, upTo: 0 };
  private last = 0;
  /** The spill may end in half a line, so nothing more is added until it has been removed. */
  private isDiskFull = false;
  /** The number of the `gap` record, for as long as the journal is full. */
  private gap: number | undefined;
  private follower: ((record: JournalRecord) => void) | undefined;

  constructor(spillPath: string, limits: JournalLimits = LIMITS) {
    this.spillPath = spillPath;
    this.limits = limits;
  }

  append(entry: JournalEntry): void {
    // Without its exit, a process would seem to run for ever.
    if (entry.type === 'exit' || this.hasRoom()) this.keep(entry);
    else this.gap ??= this.keep({ type: 'gap' });
  }

  follow(after: number, follower: (record: JournalRecord) => void): void {
    const lines = this.spilled.upTo > after ? readFileSync(this.spillPath, 'utf8').split('\n').filter(Boolean) : [];
    const records = [
      ...lines
        .flatMap((line) => (parseJson(line) as JournalRecord | undefined) ?? [])
        .filter(({ n }) => n <= this.spilled.upTo),
      ...this.recent.map(({ record }) => record),
    ];
    for (const record of records) if (record.n > after) follower(record);
    this.follower = follower;
  }

  unfollow(): void {
    this.follower = undefined;
  }

  acknowledge(upTo: number): void {
    if ((this.spilled.upTo > 0 || this.isDiskFull) && upTo >= this.spilled.upTo) this.removeSpill();
    while (this.recent[0] && this.recent[0].record.n <= upTo) this.recentChars -= this.recent.shift()?.chars ?? 0;
    if (this.gap !== undefined && upTo >= this.gap) this.gap = undefined;
  }

  removeSpill(): void {
    rmSync(this.spillPath, { force: true });
    this.spilled = { chars: 0, upTo: 0 };
    this.isDiskFull = false;
  }

  private keep(entry: JournalEntry): number {
    const record = { ...entry, n: ++this.last, at: Date.now() };
    const chars = JSON.stringify(record).length;
    this.recent.push({ record, chars });
    this.recentChars += chars;
    this.follower?.(record);
    return record.n;
  }

  private hasRoom(): boolean {
    if (this.gap !== undefined) return false;
    if (this.recentChars <= this.limits.memoryChars) return true;
    if (this.spilled.chars + this.recentChars > this.limits.spillChars) return false;
    if (this.isDiskFull) return this.recentChars <= this.limits.memoryChars * FULL_DISK_SHARES;
    try {
      const lines = this.recent.map(({ record }) => `${JSON.stringify(record)}\n`);
      appendFileSync(this.spillPath, lines.join(''), { mode: 0o600 });
    } catch {
      this.isDiskFull = true;
      return true;
    }
    this.spilled = { chars: this.spilled.chars + this.recentChars, upTo: this.last };
    this.recent = [];
    this.recentChars = 0;
    return true;
  }
}
