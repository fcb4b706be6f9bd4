import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Lifetime } from '../../core/lifetime';
import { parentsOf } from '../../git/checkout';
import type { Checkouts } from '../../git/checkouts';
import { isAncestor, listBranches, resolve, tipOf, treeOf } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Git } from '../../git/run';
import { saveCommits } from '../../git/saved-commits';
import { removeWorktree } from '../../git/worktree';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { BaseBranches } from '../worktrees/base-branches';
import type { ConflictTracker } from '../worktrees/conflicts';
import type { SourceRepositories } from '../worktrees/repositories';
import { type SavedWorktree, savedObjects, type Worktree, worktreeOwner } from '../worktrees/worktree';
import type { Worktrees } from '../worktrees/worktrees';

interface Deps {
  agents: Agents;
  lifetime: Lifetime;
  worktrees: Worktrees;
  checkouts: Checkouts;
  folders: AgentFolders;
  repositories: SourceRepositories;
  bases: BaseBranches;
  conflicts: ConflictTracker;
}

const archiveOwner = ({ id }: Worktree): string => `archives/${id}`;

/** Saves a worktree in the snapshot store, and deletes its folder. */
export class WorktreeArchiver {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Saves all of a worktree that git can hold. It resolves once that has been read back from the store. */
  async save(agent: AgentHandle, worktree: Worktree): Promise<SavedWorktree> {
    const { checkouts, folders, bases, conflicts } = this.deps;
    const checkout = await folders.requireCheckout(agent);
    const { git, storeGit } = checkout;
    const state = await checkout.state();
    const { head, merging, snapshot } = state;
    if (!head)
      throw new MusterError(
        'dirty',
        `${agent.record.name} is on a branch with no commit, which cannot be archived; commit first.`,
      );
    await conflicts.saveStagedAsChoices(worktree, checkout, state);
    const { tree: base } = await bases.mergeBaseOf(worktree, checkout, parentsOf(state));
    const branchTip = await resolve(git, `refs/heads/${worktree.branch}`);
    const commits = await saveCommits(checkout, parentsOf(state));
    const saved = { head, branchTip, merging, snapshot, base, commits };
    await checkouts.store.keep(archiveOwner(worktree), storeGit, () => savedObjects(saved));
    await checkouts.store.verify(
      storeGit,
      [snapshot.tree, ...(snapshot.metadata ? [snapshot.metadata] : []), commits],
      await treeOf(git, head),
    );
    return saved;
  }

  /** For a worktree whose folder is gone: saves its files as they were last seen, and its commits if they still exist. */
  async saveMissing(worktree: Worktree): Promise<SavedWorktree | undefined> {
    const { last } = worktree;
    if (!last) return undefined;
    const source = await this.deps.repositories.find(worktree);
    const hasHead = source && !last.commits && (await resolve(source.git, `${last.head}^{commit}`));
    const saved = hasHead ? { ...last, commits: await saveCommits(source, parentsOf(last)) } : last;
    await this.deps.checkouts.store.keep(archiveOwner(worktree), source?.storeGit, () => savedObjects(saved));
    return saved;
  }

  /** It is safe to repeat. */
  async deleteFolder(worktree: Worktree): Promise<void> {
    const { checkouts, worktrees, repositories, lifetime } = this.deps;
    const { id, path } = worktree;
    const source = await repositories.find(worktree);
    await removeWorktree(source?.git, path, id);
    checkouts.forget(path);
    if (source)
      await lifetime.inBackground(repositories.withLock(source, () => this.deleteLandedBranch(source, worktree)));
    await checkouts.store.release(worktreeOwner(worktree));
    worktrees.update(worktree, { isDeleting: undefined });
    await this.deleteIfUnused(worktree);
  }

  /** Whether an archived agent worked in the worktree. One whose record cannot be read counts. */
  hasArchivedAgent(worktree: Worktree): boolean {
    const { agents, worktrees } = this.deps;
    return (
      worktrees.possibleAgentIds(worktree).some((id) => agents.isUnreadable(id)) ||
      agents.archived.all().some(({ record }) => worktrees.containing(record.cwd, { withArchived: true }) === worktree)
    );
  }

  /** An archived worktree is deleted with the last archive of an agent that worked in it. */
  async deleteIfUnused(worktree: Worktree): Promise<void> {
    const { worktrees, checkouts, repositories } = this.deps;
    if (!worktree.isArchived || this.hasArchivedAgent(worktree)) return;
    // A restore that failed half-way has left a folder.
    if (worktree.isRebuilding)
      await removeWorktree((await repositories.find(worktree))?.git, worktree.path, worktree.id);
    worktrees.remove(worktree);
    await checkouts.store.release(archiveOwner(worktree));
  }

  /** After a restore, releases the archive's objects, but only once the worktree's own ref holds its files. */
  async release(worktree: Worktree, storeGit: Git): Promise<void> {
    const { store } = this.deps.checkouts;
    await store.keep(worktreeOwner(worktree), storeGit, () => savedObjects(worktree.last));
    await store.release(archiveOwner(worktree));
  }

  /** A branch that Muster made is deleted once the base has all of it, unless it is another worktree's base. */
  private async deleteLandedBranch({ git }: Repository, worktree: Worktree): Promise<void> {
    const { worktrees, bases } = this.deps;
    const [[own], base] = await Promise.all([listBranches(git, worktree.branch), bases.find(worktree, git)]);
    const isBaseOfAnother =
      worktrees.hasUnreadable(worktree.workspaceId) ||
      worktrees.all().some((other) => other.base === worktree.branch && other.source === worktree.source);
    if (!worktree.isOwnBranch || !own?.local || own.checkout || isBaseOfAnother || !base) return;
    if (await isAncestor(git, own.local, await tipOf(git, base)))
      await git.run(['branch', '--quiet', '-D', '--', worktree.branch]);
  }
}
