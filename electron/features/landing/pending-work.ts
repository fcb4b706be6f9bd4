// Reads an agent's work for a landing, an update or a push.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Conflict } from '../../../shared/contract/worktrees/schemas';
import { describeConflict } from '../../../shared/format/work-wording';
import { listed } from '../../../shared/util/text';
import { type Checkout, type CheckoutState, parentsOf } from '../../git/checkout';
import { markedByGit, resolvedInMerges } from '../../git/conflicts';
import { changedEntries, changedFiles } from '../../git/diff';
import { headBranch, isAncestor, resolve, treeOf } from '../../git/refs';
import { waitUpTo } from '../../platform/wait';
import { findMergeBase, followOwnBranch } from '../worktrees/base-branches';
import { committableTree, withSubmodules } from '../worktrees/comparison';
import { rememberConflicts, unresolvedConflicts } from '../worktrees/conflicts';
import type { WorkingCopy } from '../worktrees/working-copy';
import { requireNoTurn } from '../worktrees/working-copy';

/** An editor that reads the git status holds the index's lock for a moment. */
const INDEX_LOCK_WAIT_MS = 2000;

/** An agent's work as it would be committed. */
export interface PendingWork extends CheckoutState {
  copy: WorkingCopy;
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

const changedError = (name: string): MusterError =>
  new MusterError(
    'changed',
    `The work of ${name} has changed since you saw it. Nothing was changed; look at it again.`,
  );

/** Throws while a turn is open in the folder, and if the files are not the tree that the user was `shown`. */
export async function readPendingWork(copy: WorkingCopy, shown?: string): Promise<PendingWork> {
  const { name } = copy;
  const readAt = Date.now();
  const checkout = await copy.checkout();
  const { git, storeGit } = checkout;
  requireNoWriter(copy, checkout);
  if (checkout.isRebasing)
    throw new MusterError('in-use', `${name} is in the middle of a rebase; have it finish or abort that first.`);
  const [state, current] = await Promise.all([checkout.state(), headBranch(git)]);
  requireNoWriter(copy, checkout);
  const { snapshot, head, merging } = state;
  if (!head) throw new MusterError('unsupported', `The repository of ${name} has no commit yet.`);
  const { worktree } = copy;
  if (worktree) await followOwnBranch(worktree, git, current);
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
    copy,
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
export async function requireUnchanged(
  { copy, checkout, parents, tree, readAt }: PendingWork,
  next: string,
): Promise<void> {
  const { storeGit: git } = checkout;
  await requireIndexUnlocked(copy, checkout);
  requireNoWriter(copy, checkout);
  const state = await checkout.state();
  const edited = new Set((await changedEntries(git, tree, await committableTree(git, state))).map(({ path }) => path));
  const hadTurn = copy.agentsIn(checkout.root).some(({ record }) => (record.state.lastTurn?.at ?? 0) > readAt);
  const hasChanged =
    edited.size > 0 && (hadTurn || (await changedEntries(git, tree, next)).some(({ path }) => edited.has(path)));
  if (hasChanged || parentsOf(state).join() !== parents.join()) throw changedError(copy.name);
  requireNoWriter(copy, checkout);
}

/** This includes markers from the merges, rebases and stashes that the agent made by itself. */
export async function conflictsIn(pending: PendingWork): Promise<Conflict[]> {
  const { copy, checkout, head, parents, tree } = pending;
  const { git, storeGit } = checkout;
  const worktree = copy.requireWorktree();
  const { commit: mergeBase } = await findMergeBase(worktree, checkout, parents);
  if (mergeBase) rememberConflicts(worktree, await resolvedInMerges(git, mergeBase, head));
  rememberConflicts(worktree, await markedByGit(storeGit, mergeBase ?? head, tree));
  const changed = await changedFiles(storeGit, mergeBase ?? head, tree);
  return unresolvedConflicts(worktree, { checkout, state: pending, changed, mergeBase });
}

export async function requireResolved(pending: PendingWork): Promise<void> {
  const conflicts = await conflictsIn(pending);
  if (conflicts.length === 0) return;
  const marked = conflicts.flatMap(({ path, kind }) => (kind === 'markers' ? path : []));
  const others = conflicts.filter(({ kind }) => kind !== 'markers').map(describeConflict);
  const parts = [
    marked.length > 0 && `conflict markers in ${listed(marked)}`,
    others.length > 0 && `an unresolved conflict in ${listed(others)}`,
  ];
  pending.copy.markChanged();
  throw new MusterError('dirty', `${pending.copy.name} still has ${parts.filter(Boolean).join(', and ')}.`);
}

/** A git that was killed leaves its lock. The branch would then move without its index. */
async function requireIndexUnlocked({ name }: WorkingCopy, { gitDir }: Checkout): Promise<void> {
  const lock = join(gitDir, 'index.lock');
  if (!(await waitUpTo(INDEX_LOCK_WAIT_MS, () => !existsSync(lock))))
    throw new MusterError(
      'in-use',
      `Git has locked the index of ${name}. If no git command is running there, delete ${lock}. Nothing was changed.`,
    );
}

function requireNoWriter(copy: WorkingCopy, { root }: Checkout): void {
  const [writer] = copy.writersIn(root);
  if (writer) requireNoTurn(writer);
}
