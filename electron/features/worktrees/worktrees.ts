import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { PullRequest } from '../../../shared/contract/worktrees/schemas';
import { withSuffix } from '../../agents/names';
import type { ConflictChoices } from '../../git/conflicts';
import { objectsOf, type Snapshot } from '../../git/snapshot';
import { isOwnWorktree } from '../../git/worktree';
import type { Store } from '../../store/store';
import { PORTS_PER_WORKTREE } from '../../workspaces/ports';

/** What a worktree is made again from. */
export interface SavedWorktree {
  head: string;
  /** In an archive: where its own branch was, which need not be what was checked out. */
  branchTip?: string;
  /** The commits that an unfinished merge brings in. */
  merging?: string[];
  snapshot: Snapshot;
  /** The tree that its changes count from. */
  base?: string;
  /** In an archive: the tree that holds its commits. */
  commits?: string;
}

export const savedObjects = (saved: SavedWorktree | undefined): string[] => [
  ...[saved?.base, saved?.commits].flatMap((id) => id ?? []),
  ...objectsOf(saved?.snapshot),
];

/** A worktree that Muster made. Its JSON is a stored format: add to it, or migrate. */
export interface Worktree {
  /** That of the agent that it was made for. */
  id: string;
  workspaceId: string;
  /** The root of the checkout that it was made from. */
  source: string;
  /** The repository's common git folder, by which a move is known. */
  commonDir?: string;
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
  /** The job of a setup whose result has not been taken up yet. */
  setupJob?: string;
  /** The paths that copying and setup made and that no snapshot holds, and when setup ended. */
  provided?: { paths: string[]; at: number };
  last?: SavedWorktree;
  /** The last commit of its base that it had. Its changes count from there if the base is gone or was rewritten. */
  fork?: string;
  /** The commits that its own landings added to the base. */
  landed?: string[];
  /** The files that ever conflicted in it. An undo can bring their markers back. */
  conflicts?: string[];
  /** What the user chose in the unfinished merge of this commit. */
  choices?: { merging: string; versions: ConflictChoices };
  pullRequest?: PullRequest;
  /** The address of the pull request that it was started on. `branch` is pushed there, whatever its name. */
  startedOnPull?: string;
  /** Its pull request comes from someone else's fork, or was fetched without gh. */
  isForeign?: boolean;
  archiveOnMerge?: boolean;
  isArchived?: boolean;
  /** Its folder is still to be deleted. */
  isDeleting?: boolean;
  /** Its folder is being filled from `last`, and does not count until that is done. */
  isRebuilding?: boolean;
}

export const isGone = ({ stage, path, id, isRebuilding }: Worktree): boolean =>
  isRebuilding === true || (stage !== 'planned' && !isOwnWorktree(path, id));

export const goneError = (name: string, { path }: Worktree): MusterError =>
  new MusterError(
    'worktree-missing',
    `The worktree ${path} is gone; make it again with \`muster remake ${name}\`, or remove the agent.`,
  );

export const portsOf = ({ port }: { port?: number }): [number, number] | undefined =>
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

  /** The one that a folder is in, unless it is archived. */
  around(folder: string): Worktree | undefined {
    const worktree = this.holding(folder);
    return worktree?.isArchived ? undefined : worktree;
  }

  /** The one that a folder is or was in. */
  holding(folder: string): Worktree | undefined {
    if (!folder.startsWith(this.folder)) return undefined;
    return this.records.values().find(({ path }) => folder === path || folder.startsWith(join(path, '/')));
  }

  require({ name, cwd }: { name: string; cwd: string }): Worktree {
    const worktree = this.around(cwd);
    if (!worktree)
      throw new MusterError('unsupported', `${name} works in place, so its changes are in ${cwd} already.`);
    return worktree;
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
    if (!this.records.has(worktree.id)) return;
    this.store.saveWorktree({ ...worktree, ...change });
    Object.assign(worktree, change);
  }

  remove({ id }: Worktree): void {
    this.store.removeWorktree(id);
    this.records.delete(id);
  }
}
