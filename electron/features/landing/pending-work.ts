import { MusterError } from '../../../shared/contract/errors';
import type { Conflict } from '../../../shared/contract/worktrees/schemas';
import { describeConflict } from '../../../shared/format/work-wording';
import { listed } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import { type Checkout, type CheckoutState, parentsOf } from '../../git/checkout';
import { markedByGit, resolvedInMerges } from '../../git/conflicts';
import { changedEntries, changedFiles } from '../../git/diff';
import { headBranch, isAncestor, resolve, treeOf } from '../../git/refs';
import type { GitStatusTracker } from '../git-status/tracker';
import { type AgentFolders, requireNoTurn } from '../worktrees/agent-folders';
import type { BaseBranches } from '../worktrees/base-branches';
import { committableTree, withSubmodules } from '../worktrees/comparison';
import type { ConflictTracker } from '../worktrees/conflicts';
import type { Worktrees } from '../worktrees/worktrees';

/** An agent's work as it would be committed. */
export interface PendingWork extends CheckoutState {
  checkout: Checkout;
  head: string;
  parents: string[];
  /** The branch that is checked out, which the agent may have switched to. */
  branch: string;
  tree: string;
  /** The same files as a review shows them, with the changes inside submodules. */
  shown: string;
  isCommitted: boolean;
  /** The paths whose edits `tree` lacks. */
  leftOut: string[];
  /** When reading it began. */
  readAt: number;
}

interface Deps {
  worktrees: Worktrees;
  folders: AgentFolders;
  bases: BaseBranches;
  conflicts: ConflictTracker;
  gitStatus: GitStatusTracker;
}

const changedError = (name: string): MusterError =>
  new MusterError(
    'changed',
    `The work of ${name} has changed since you saw it. Nothing was changed; look at it again.`,
  );

/** Reads an agent's work for a landing, an update or a push. */
export class PendingWorkReader {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Throws while a turn is open in the folder, and if the files are not the tree that the user was `shown`. */
  async read(agent: AgentHandle, shown?: string): Promise<PendingWork> {
    const { worktrees, folders, bases } = this.deps;
    const { name } = agent.record;
    const readAt = Date.now();
    const checkout = await folders.requireCheckout(agent);
    const { git, storeGit } = checkout;
    this.requireNoWriter(checkout);
    if (checkout.isRebasing)
      throw new MusterError('in-use', `${name} is in the middle of a rebase; have it finish or abort that first.`);
    const [state, current] = await Promise.all([checkout.state(), headBranch(git)]);
    this.requireNoWriter(checkout);
    const { snapshot, head, merging } = state;
    if (!head) throw new MusterError('unsupported', `The repository of ${name} has no commit yet.`);
    const worktree = worktrees.of(agent);
    if (worktree) await bases.followOwnBranch(worktree, git, current);
    const branch = current ?? worktree?.branch ?? 'detached';
    const ownTip =
      worktree && current !== worktree.branch ? await resolve(git, `refs/heads/${worktree.branch}`) : undefined;
    if (ownTip && !(await isAncestor(git, ownTip, head)))
      throw new MusterError(
        'dirty',
        `${name} has switched to ${current ?? 'a detached HEAD'}, which lacks commits of ${worktree?.branch}; have it switch back, or merge them.`,
      );
    const tree = await committableTree(storeGit, state);
    const present = await withSubmodules(storeGit, tree, 'to', snapshot.submodules);
    if (shown && shown !== present) throw changedError(name);
    return {
      ...state,
      checkout,
      head,
      parents: parentsOf(state),
      branch,
      tree,
      shown: present,
      isCommitted: merging.length === 0 && tree === (await treeOf(git, head)),
      leftOut: [...(snapshot.leftOut ?? []), ...(snapshot.excludedEdits ?? [])],
      readAt,
    };
  }

  /**
   * A lease cannot hold back a turn that is typed into a terminal, so call this just before writing. The user's own
   * edits since `read` are allowed and stay uncommitted, unless they are to files that differ in `next`.
   */
  async requireUnchanged(
    agent: AgentHandle,
    { checkout, parents, tree, readAt }: PendingWork,
    next: string,
  ): Promise<void> {
    const { storeGit: git } = checkout;
    this.requireNoWriter(checkout);
    const state = await checkout.state();
    const edited = new Set(
      (await changedEntries(git, tree, await committableTree(git, state))).map(({ path }) => path),
    );
    const hadTurn = this.deps.folders
      .agentsIn(checkout.root)
      .some(({ record }) => (record.state.lastTurn?.at ?? 0) > readAt);
    const hasChanged =
      edited.size > 0 && (hadTurn || (await changedEntries(git, tree, next)).some(({ path }) => edited.has(path)));
    if (hasChanged || parentsOf(state).join() !== parents.join()) throw changedError(agent.record.name);
    this.requireNoWriter(checkout);
  }

  /** This includes markers from the merges, rebases and stashes that the agent made by itself. */
  async conflictsIn(agent: AgentHandle, pending: PendingWork): Promise<Conflict[]> {
    const { worktrees, bases, conflicts } = this.deps;
    const { checkout, head, parents, tree } = pending;
    const { git, storeGit } = checkout;
    const worktree = worktrees.require(agent);
    const { commit: mergeBase } = await bases.mergeBaseOf(worktree, checkout, parents);
    if (mergeBase) conflicts.remember(worktree, await resolvedInMerges(git, mergeBase, head));
    conflicts.remember(worktree, await markedByGit(storeGit, mergeBase ?? head, tree));
    const changed = await changedFiles(storeGit, mergeBase ?? head, tree);
    return conflicts.unresolved(worktree, { checkout, state: pending, changed, mergeBase });
  }

  async requireResolved(agent: AgentHandle, pending: PendingWork): Promise<void> {
    const conflicts = await this.conflictsIn(agent, pending);
    if (conflicts.length === 0) return;
    const marked = conflicts.flatMap(({ path, kind }) => (kind === 'markers' ? path : []));
    const others = conflicts.filter(({ kind }) => kind !== 'markers').map(describeConflict);
    const parts = [
      marked.length > 0 && `conflict markers in ${listed(marked)}`,
      others.length > 0 && `an unresolved conflict in ${listed(others)}`,
    ];
    this.deps.gitStatus.refreshSoon(agent);
    throw new MusterError('dirty', `${agent.record.name} still has ${parts.filter(Boolean).join(', and ')}.`);
  }

  private requireNoWriter({ root }: Checkout): void {
    const [writer] = this.deps.folders.writersIn(root);
    if (writer) requireNoTurn(writer);
  }
}
