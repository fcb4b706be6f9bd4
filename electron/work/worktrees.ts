import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { MusterError } from '../../shared/errors';
import type { PullRequest } from '../../shared/work';
import { withSuffix } from '../agents/names';
import type { AgentRecord } from '../agents/record';
import type { Store } from '../store/store';
import type { Snapshot } from '../workspaces/git/snapshot';
import { isOwnWorktree } from '../workspaces/git/worktree';
import { PORTS_PER_WORKTREE } from '../workspaces/ports';

/** A worktree that Muster made. Its JSON is a stored format: add to it, or migrate. */
export interface Worktree {
  /** That of the agent that it was made for. */
  id: string;
  workspaceId: string;
  /** The root of the checkout that it was made from. */
  source: string;
  path: string;
  branch: string;
  /** Muster made the branch, so it may rewrite it until it is pushed, and delete it once it has landed. */
  isOwnBranch: boolean;
  base?: string;
  /** The commit that it starts from, if not the base as it is then. */
  start?: string;
  /** `made` has its files, and `ready` has been set up. */
  stage: 'planned' | 'made' | 'ready';
  port?: number;
  /** It holds a merged result for as long as that is checked. */
  isScratch?: boolean;
  /** What it is made again from. */
  last?: { head: string; snapshot: Snapshot };
  /** The files whose conflicts were ever handed back to the agent. An undo can bring their markers back. */
  conflicts?: string[];
  pullRequest?: PullRequest;
  /** The address of the pull request that it was started on. `branch` is pushed there, whatever its name. */
  startedOnPull?: string;
  /** Its pull request comes from someone else's fork, or was fetched without gh. */
  isForeign?: boolean;
  archiveOnMerge?: boolean;
  archive?: { at: number; agent: AgentRecord };
}

export const isGone = ({ stage, path, id }: Worktree): boolean => stage !== 'planned' && !isOwnWorktree(path, id);

export const goneError = (name: string, { path }: Worktree): MusterError =>
  new MusterError(
    'worktree-missing',
    `The worktree ${path} is gone; make it again with \`muster remake ${name}\`, or remove the agent.`,
  );

export const portsOf = ({ port }: Worktree): [number, number] | undefined =>
  port === undefined ? undefined : [port, port + PORTS_PER_WORKTREE - 1];

/** Fit for a branch and for a folder. */
export const slugOf = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}_]+/gu, '-')
    .replace(/^-|-$/g, '') || 'work';

/** The records of all worktrees, archived ones included. */
export class Worktrees {
  readonly folder: string;
  private readonly store: Store;
  private readonly records: Map<string, Worktree>;

  constructor(store: Store, home: string) {
    this.store = store;
    this.folder = join(home, 'worktrees');
    this.records = new Map(store.worktrees<Worktree>().map((worktree) => [worktree.id, worktree]));
  }

  all(): Worktree[] {
    return [...this.records.values()];
  }

  around(folder: string): Worktree | undefined {
    if (!folder.startsWith(this.folder)) return undefined;
    return this.records
      .values()
      .find(({ path, archive }) => !archive && (folder === path || folder.startsWith(join(path, '/'))));
  }

  /** An archived one keeps its path, because a provider finds a session by its folder. */
  freePath(source: string, name: string): string {
    const parent = join(this.folder, slugOf(basename(source)));
    const taken = this.all().flatMap(({ path }) => (path.startsWith(join(parent, '/')) ? basename(path) : []));
    for (;;) {
      const path = join(parent, withSuffix(slugOf(name), taken));
      if (!existsSync(path)) return path;
      taken.push(basename(path));
    }
  }

  add(worktree: Worktree): Worktree {
    this.store.saveWorktree(worktree);
    this.records.set(worktree.id, worktree);
    return worktree;
  }

  change(worktree: Worktree, change: Partial<Worktree>): void {
    if (this.records.has(worktree.id)) this.store.saveWorktree(Object.assign(worktree, change));
  }

  remove({ id }: Worktree): void {
    this.store.removeWorktree(id);
    this.records.delete(id);
  }
}
