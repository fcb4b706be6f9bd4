import { MusterError } from '../../../shared/contract/errors';
import type { AgentHandle } from '../../agents/handle';
import { type Branch, findBranch, listBranches, renamedTo, resolve } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Git } from '../../git/run';
import { type MergeBase, mergeBaseOf, targetOf } from './merge-base';
import type { Worktree } from './worktree';
import type { Worktrees } from './worktrees';

/** If the git folder is separate, as a submodule's is, git reports that folder as the main checkout. */
const withRealCheckout = ({ commonDir, source }: Worktree, branch: Branch): Branch =>
  branch.checkout && branch.checkout === commonDir ? { ...branch, checkout: source } : branch;

/** Finds the branch that a worktree lands on. It asks git each time, because users rename and delete branches. */
export class BaseBranches {
  private readonly worktrees: Worktrees;

  constructor(worktrees: Worktrees) {
    this.worktrees = worktrees;
  }

  /** Follows a rename. Undefined if the worktree has no base, or that branch is gone. */
  async find(worktree: Worktree, git: Git): Promise<Branch | undefined> {
    if (!worktree.base) return undefined;
    const [branch] = await listBranches(git, worktree.base);
    // A remote still has the old name after a rename.
    const name = branch?.local ? undefined : await renamedTo(git, worktree.base);
    if (!name) return branch && withRealCheckout(worktree, branch);
    this.worktrees.update(worktree, { base: name });
    return this.named(worktree, git, name);
  }

  async named(worktree: Worktree, git: Git, name: string): Promise<Branch> {
    return withRealCheckout(worktree, await findBranch(git, name));
  }

  /** The branch `onto`, or else the agent's base. */
  async require(agent: AgentHandle, git: Git, onto: string | undefined): Promise<Branch> {
    const { record } = agent;
    const worktree = this.worktrees.require(agent);
    const base =
      onto && onto !== worktree.base ? await this.named(worktree, git, onto) : await this.find(worktree, git);
    if (base?.checkout === worktree.path)
      throw new MusterError('invalid', `${record.name} works on ${base.name} itself.`);
    if (base) return base;
    const cause = worktree.base ? `Its base, ${worktree.base}, no longer exists` : 'It started from a detached HEAD';
    throw new MusterError(worktree.base ? 'no-base' : 'invalid', `${record.name} needs a branch to land on. ${cause}.`);
  }

  /** The merge base of `heads` and the base. If the base is gone, its last known commit stands in for it. */
  async mergeBaseOf(worktree: Worktree, { git, storeGit }: Repository, heads: string[]): Promise<MergeBase> {
    const base = await this.find(worktree, git);
    return base
      ? (await targetOf(storeGit, worktree, heads, base)).mergeBase
      : mergeBaseOf(storeGit, heads, worktree.mergeBase);
  }

  /** If the worktree's own branch has been renamed or deleted, the one that is checked out takes its place. */
  async followOwnBranch(worktree: Worktree, git: Git, current: string | undefined): Promise<void> {
    if (!current || current === worktree.branch || current === worktree.base) return;
    if (!(await resolve(git, `refs/heads/${worktree.branch}`)))
      this.worktrees.update(worktree, { branch: current, isOwnBranch: false });
  }
}
