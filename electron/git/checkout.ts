import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { serial } from '../platform/serial';
import type { RepositoryLocation } from './location';
import { resolve } from './refs';
import { Repository } from './repository';
import type { Git } from './run';
import type { Snapshot } from './snapshot';
import { type SnapshotOptions, Snapshotter, type SubmoduleReader } from './snapshotter';

/** A working tree's files, and the commits that they are based on. */
export interface CheckoutState {
  snapshot: Snapshot;
  /** Absent before the first commit. */
  head?: string;
  /** The commits that an unfinished merge brings in. */
  merging: string[];
}

export interface TimedState extends CheckoutState {
  /** When reading it began, by `performance.now`. */
  readAt: number;
}

/** The parents that a commit of the files would have. */
export const parentsOf = ({ head, merging = [] }: { head?: string; merging?: string[] }): string[] =>
  head ? [head, ...merging] : [];

/** One working tree: the user's own, or a worktree. */
export class Checkout extends Repository {
  readonly snapshotter: Snapshotter;
  /** Snapshots share an index, and no snapshot may see one of Muster's writes half done. */
  private readonly inOrder = serial();
  private lastState: TimedState | undefined;

  constructor(git: Git, location: RepositoryLocation, storeObjects: string, readSubmodule: SubmoduleReader) {
    super(git, location, storeObjects);
    this.snapshotter = new Snapshotter(this.storeGit, this.gitDir, readSubmodule);
  }

  snapshot(options?: SnapshotOptions): Promise<Snapshot> {
    return this.inOrder(() => this.git.syncSandbox().then(() => this.snapshotter.take(options)));
  }

  /** With `since`, a state whose reading began after that time will do. */
  state({ since, ...options }: SnapshotOptions & { since?: number } = {}): Promise<TimedState> {
    return this.inOrder(async () => {
      const { lastState } = this;
      if (since !== undefined && lastState && lastState.readAt >= since && !lastState.snapshot.deferred)
        return lastState;
      const readAt = performance.now();
      await this.git.syncSandbox();
      const reading = [this.snapshotter.take(options), resolve(this.git, 'HEAD'), this.mergeHeads()] as const;
      await Promise.allSettled(reading);
      const [snapshot, head, merging] = await Promise.all(reading);
      this.lastState = { snapshot, head, merging, readAt };
      return this.lastState;
    });
  }

  /** Changes files, the index or HEAD with no snapshot in between. */
  write<Result>(change: () => Promise<Result>): Promise<Result> {
    return this.inOrder(() => {
      this.lastState = undefined;
      return change();
    });
  }

  async mergeHeads(): Promise<string[]> {
    return (await readFile(join(this.gitDir, 'MERGE_HEAD'), 'utf8').catch(() => '')).split('\n').filter(Boolean);
  }

  get isRebasing(): boolean {
    return ['rebase-merge', 'rebase-apply', 'sequencer'].some((name) => existsSync(join(this.gitDir, name)));
  }
}
