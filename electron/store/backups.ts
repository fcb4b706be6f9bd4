import { once } from 'node:events';
import { closeSync, copyFileSync, existsSync, openSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { Worker } from 'node:worker_threads';
import { namesIn } from '../platform/file-tail';
import { privateFolder } from '../platform/paths';

const MINUTE_MS = 60_000;
const LEAST_GAP_MS = 10 * MINUTE_MS;
const MOST_GAP_MS = 24 * 60 * MINUTE_MS;
/** Lets the burst of writes end that made a backup due. */
const DELAY_MS = 5000;
const SIDE_FILES = ['', '-wal', '-shm'];

/** It reads every page, so a damaged database never replaces a good backup. */
const COPY = `
  const { workerData: [from, to] } = process.getBuiltinModule('worker_threads');
  const db = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(from, { readOnly: true });
  db.prepare('VACUUM INTO ?').run(to);
  db.close();
`;

/** A copy's age goes by its time of change, which therefore stays. */
function eraseFrom(path: string, agentIds: string[]): void {
  const { atime, mtime } = statSync(path);
  const copy = new DatabaseSync(path);
  try {
    copy.exec('PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON');
    for (const id of agentIds) copy.prepare('DELETE FROM agents WHERE id = ?').run(id);
  } catch {
    // A copy that cannot be written is no reason to keep the agent.
  } finally {
    copy.close();
    utimesSync(path, atime, mtime);
  }
}

/** Copies of one database: one from before each migration, and a recent one. */
export class Backups {
  private readonly path: string;
  private readonly folder: string;
  private dueAt: number | undefined;
  private timer: NodeJS.Timeout | undefined;
  private worker: Worker | undefined;
  /** The agents that were removed while a copy was being made. */
  private erasedMeanwhile: string[] | undefined;

  constructor(path: string) {
    this.path = path;
    this.folder = join(dirname(path), 'backups');
  }

  last(): { path: string; at: number } | undefined {
    const all = this.paths().map((path) => ({ path, at: Math.round(statSync(path).mtimeMs) }));
    return all.sort((a, b) => b.at - a.at)[0];
  }

  erase(agentId: string): void {
    this.erasedMeanwhile?.push(agentId);
    for (const path of this.paths()) eraseFrom(path, [agentId]);
  }

  /** `copy` writes the database into an empty file. */
  beforeMigration(version: number, copy: (to: string) => void): void {
    const partial = this.blank();
    copy(partial);
    renameSync(partial, join(this.folder, `version-${version}.db`));
  }

  /** Only a write makes a backup due, so an idle host makes none. The gap is a minute for each megabyte. */
  written(onFailure: (error: unknown) => void): void {
    this.dueAt ??= this.nextAfter(this.last()?.at ?? 0);
    if (Date.now() < this.dueAt) return;
    this.dueAt = this.nextAfter(Date.now());
    this.timer = setTimeout(() => this.copy().catch(onFailure), DELAY_MS).unref();
  }

  /** Keeps the database aside, and returns where. Its place is then empty, or has the last backup. */
  replace(withBackup: boolean): string {
    const aside = `${this.path}.damaged-${new Date().toISOString().replace(/[:.]/g, '-')}`;
    const backup = withBackup ? this.last() : undefined;
    const copy = backup && this.blank();
    if (copy) copyFileSync(backup.path, copy);
    for (const ending of SIDE_FILES) if (existsSync(this.path + ending)) renameSync(this.path + ending, aside + ending);
    if (copy) renameSync(copy, this.path);
    // The next backup would take the place of the last good one.
    else if (existsSync(this.folder)) renameSync(this.folder, `${aside}-backups`);
    return aside;
  }

  close(): void {
    clearTimeout(this.timer);
    void this.worker?.terminate();
  }

  private paths(): string[] {
    return namesIn(this.folder).flatMap((name) => (name.endsWith('.db') ? join(this.folder, name) : []));
  }

  private nextAfter(at: number): number {
    return at + Math.min(Math.max((statSync(this.path).size / 1e6) * MINUTE_MS, LEAST_GAP_MS), MOST_GAP_MS);
  }

  private blank(): string {
    const partial = join(privateFolder(this.folder), 'partial');
    closeSync(openSync(partial, 'w', 0o600));
    return partial;
  }

  /** On a thread of its own, since it takes seconds for a long history. */
  private async copy(): Promise<void> {
    const partial = this.blank();
    this.worker = new Worker(COPY, { eval: true, workerData: [this.path, partial], execArgv: ['--no-warnings'] });
    this.erasedMeanwhile = [];
    try {
      const [code] = await once(this.worker, 'exit');
      if (code !== 0) return;
      eraseFrom(partial, this.erasedMeanwhile);
      renameSync(partial, join(this.folder, 'recent.db'));
    } finally {
      this.erasedMeanwhile = undefined;
      rmSync(partial, { force: true });
    }
  }
}
