import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { type Checkout, type CheckoutState, parentsOf } from '../../git/checkout';
import { commit } from '../../git/commits';
import { changedEntries, SUBMODULE } from '../../git/diff';
import { temporaryCommit } from '../../git/merge';
import { headBranch, isAncestor, listBranches, resolve, treeOf } from '../../git/refs';
import { decodePath } from '../../git/run';
import { isIgnored, overwrittenPaths, statusLines, unpushedSubmodules } from '../../git/unsaved';
import { updateSubmodules } from '../../git/worktree';
import { committable, withSubmodules } from '../worktrees/comparison';
import type { Fork } from '../worktrees/fork';
import type { Work } from '../worktrees/work';

/** An agent's work as it would be committed. */
export interface PendingWork extends CheckoutState {
  checkout: Checkout;
  head: string;
  parents: string[];
  /** The one that is checked out, which the agent may have switched to. */
  branch: string;
  tree: string;
  /** The tree that a review shows it as. */
  shown: string;
  isCommitted: boolean;
  /** The paths whose edits the tree lacks. */
  leftOut: string[];
}

/** How an agent's branch moves: from `head` to `own`, which has its files as they are, and on to `next` with them. */
export interface BranchMove {
  head: string;
  own: string;
  next: string;
}

/** Commits for an agent, whose sandbox may keep it out of `.git`. */
export class Commits {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  /** Throws while a turn is open in the folder, and if the files are no longer those that were `shown`. */
  async read(agent: Supervisor, shown?: string): Promise<PendingWork> {
    const { name, cwd } = agent.record;
    const checkout = await this.work.requireCheckout(agent);
    const { git, storeGit } = checkout;
    this.requireQuiet(checkout);
    if (checkout.isRebasing)
      throw new MusterError('in-use', `${name} is in the middle of a rebase; have it finish or abort that first.`);
    const [state, current] = await Promise.all([checkout.state(), headBranch(git)]);
    this.requireQuiet(checkout);
    const { snapshot, head, merging } = state;
    if (!head) throw new MusterError('unsupported', `The repository of ${name} has no commit yet.`);
    const worktree = this.work.worktrees.around(cwd);
    if (worktree) await this.work.sources.followBranch(worktree, git, current);
    const branch = current ?? worktree?.branch ?? 'detached';
    const own =
      worktree && current !== worktree.branch ? await resolve(git, `refs/heads/${worktree.branch}`) : undefined;
    if (own && !(await isAncestor(git, own, head)))
      throw new MusterError(
        'dirty',
        `${name} has switched to ${current ?? 'a detached HEAD'}, which lacks commits of ${worktree?.branch}; have it switch back, or merge them.`,
      );
    const tree = await committable(storeGit, state);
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
      leftOut: [...(snapshot.leftOut ?? []), ...(snapshot.overlooked ?? [])],
    };
  }

  /**
   * A turn that was typed into a terminal cannot be held, so this looks again just before a write. Edits by hand stay
   * uncommitted, unless they are to files that the move to `next` changes.
   */
  async requireUnmoved(
    agent: Supervisor,
    { checkout, parents, tree }: PendingWork,
    since: number,
    next: string,
  ): Promise<void> {
    const { storeGit: git } = checkout;
    this.requireQuiet(checkout);
    const state = await checkout.state();
    const edited = new Set((await changedEntries(git, tree, await committable(git, state))).map(({ path }) => path));
    const hadTurn = this.work.agentsIn(checkout.root).some(({ record }) => (record.state.lastTurn?.at ?? 0) > since);
    const isRewritten =
      edited.size > 0 && (hadTurn || (await changedEntries(git, tree, next)).some(({ path }) => edited.has(path)));
    if (isRewritten || parentsOf(state).join() !== parents.join()) throw changedError(agent.record.name);
    this.requireQuiet(checkout);
  }

  /** A branch that others may have is never rewritten. */
  async mayRewrite(agent: Supervisor, { checkout, branch }: PendingWork): Promise<boolean> {
    const worktree = this.work.worktrees.require(agent.record);
    const [{ upstream } = {}] = await listBranches(checkout.git, branch);
    return worktree.isOwnBranch && branch === worktree.branch && !upstream && !worktree.pullRequest;
  }

  /** Muster's own commits leave copied files out, but the agent may have committed one. */
  async requireNothingCopied(
    { record }: Supervisor,
    { checkout, head, tree }: PendingWork,
    fork: Fork,
    keepsCommits: boolean,
  ): Promise<void> {
    const { storeGit: git, snapshotter } = checkout;
    const isCopied = await snapshotter.privatePathFilter();
    if (!isCopied) return;
    const added = ['--name-only', '--no-renames', '--diff-filter=A', '-z'];
    const inCommits =
      keepsCommits && fork.commit
        ? await git.fields(['log', ...added, '--format=', '--no-show-signature', `${fork.commit}..${head}`], {
            encoding: 'latin1',
          })
        : [];
    const inTree = await git.fields(['diff-tree', '-r', ...added, fork.tree, tree], { encoding: 'latin1' });
    const copied = [...new Set([...inTree, ...inCommits])].filter(isCopied).map(decodePath);
    if (copied.length > 0)
      throw new MusterError(
        'dirty',
        `${record.name} has committed ${listed(copied)}, which was only copied into its worktree; have it take that out of its commits. Nothing was changed.`,
      );
  }

  requireNoSubmoduleChanges({ record }: Supervisor, { snapshot }: PendingWork): void {
    const paths = snapshot.submodules?.map(({ path }) => path) ?? [];
    if (paths.length > 0)
      throw new MusterError(
        'dirty',
        `${record.name} has uncommitted changes in the submodule ${listed(paths)}; commit and push them there first. Nothing was changed.`,
      );
  }

  async requireSubmodulesPushed(agent: Supervisor, pending: PendingWork, from: string, to: string): Promise<void> {
    const { git, storeGit } = pending.checkout;
    this.requireNoSubmoduleChanges(agent, pending);
    const unpushed = await unpushedSubmodules(git, await changedEntries(storeGit, from, to));
    if (unpushed.length > 0)
      throw new MusterError(
        'dirty',
        `Only the worktree of ${agent.record.name} has the commit of the submodule ${listed(unpushed)}; push that first. Nothing was changed.`,
      );
  }

  /** Git takes ignored files for expendable, and writes over them without a word. */
  async requireIgnoredSpared(
    { checkout: { git, storeGit }, tree }: PendingWork,
    base: string,
    to: string,
  ): Promise<void> {
    const paths = await overwrittenPaths(storeGit, (await statusLines(git)).filter(isIgnored), tree, to);
    if (paths.length > 0)
      throw new MusterError(
        'dirty',
        `${base} would overwrite the ignored ${listed(paths)} in ${git.cwd}; move that away, and update the agent.`,
      );
  }

  /** The work as a commit that is only for merging with. */
  async carrierOf({ checkout, isCommitted, head, tree, parents }: PendingWork): Promise<string> {
    return isCommitted ? head : temporaryCommit(checkout.storeGit, tree, parents);
  }

  /** The commit that has `tree` on top of the agent's own. It is in the store until it is published. */
  async make(pending: PendingWork, tree: string, message: string, git = pending.checkout.storeGit): Promise<string> {
    return pending.isCommitted && tree === pending.tree ? pending.head : commit(git, tree, pending.parents, message);
  }

  /** It can be repeated, and goes on from wherever it had got to. Edits made since the work was read stay. */
  async moveBranch(checkout: Checkout, { head, own, next }: BranchMove): Promise<void> {
    const { git } = checkout;
    await checkout.write(async () => {
      const now = await resolve(git, 'HEAD');
      if (now === next && next !== own) return;
      if (now !== head && now !== own) throw new MusterError('changed', 'it has new commits.');
      if (now !== own) await git.run(['update-ref', '-m', 'commit: by Muster', 'HEAD', own, head]);
      if (own !== head) await git.run(['reset', '--quiet', '--no-recurse-submodules']);
      if (next === own) return;
      // To `reset --keep`, a file that an undo has written back unchanged is an edit.
      await git.run(['update-index', '-q', '--refresh'], { expect: [1] });
      await git.run(['reset', '--quiet', '--keep', '--no-recurse-submodules', next]);
    });
    await this.updateSubmodules(checkout, own, next);
  }

  /** One that cannot be updated stays behind, which no snapshot takes for a change. */
  async updateSubmodules({ git, storeGit }: Checkout, from: string, to: string): Promise<void> {
    const entries = from === to ? [] : await changedEntries(storeGit, from, to);
    const paths = entries.flatMap(({ path, mode }) => (mode === SUBMODULE ? decodePath(path) : []));
    if (paths.length > 0) await updateSubmodules(git, paths).catch(() => {});
  }

  private requireQuiet({ root }: Checkout): void {
    const [busy] = this.work.writersIn(root);
    if (busy) this.work.requireNoTurn(busy);
  }
}

const changedError = (name: string): MusterError =>
  new MusterError(
    'changed',
    `The work of ${name} has changed since you saw it. Nothing was changed; look at it again.`,
  );
