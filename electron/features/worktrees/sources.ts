import { basename, dirname, join, relative } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Supervisor } from '../../agents/supervisor';
import { type Branch, findBranch, listBranches, renamedTo, resolve } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Git } from '../../git/run';
import { isOwnWorktree } from '../../git/worktree';
import { isInside } from '../../platform/real-paths';
import { type Fork, forkOf, targetOf } from './fork';
import type { Work } from './work';
import type { Worktree } from './worktrees';

/** Where the git folder is kept apart, as a submodule's is, git gives that folder as the main checkout. */
const withCheckout = ({ commonDir, source }: Worktree, branch: Branch): Branch =>
  branch.checkout && branch.checkout === commonDir ? { ...branch, checkout: source } : branch;

/** Finds a worktree's repository and branches. They are read from git at each use, since users move and rename them. */
export class Sources {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  /** The user's own checkout of the repository that the agent works in. */
  ofAgent(agent: Supervisor): Promise<Repository> {
    const worktree = this.work.worktrees.around(agent.record.cwd);
    return worktree ? this.of(worktree) : this.work.requireCheckout(agent);
  }

  async of(worktree: Worktree): Promise<Repository> {
    const source = await this.find(worktree);
    if (source) return source;
    throw new MusterError(
      'not-found',
      `The repository ${worktree.source} is gone. If it has moved, locate its workspace in the app or with \`muster locate\`.`,
    );
  }

  async find(worktree: Worktree): Promise<Repository | undefined> {
    const { checkouts, moves, workspaces } = this.work;
    await moves.follow(worktree.workspaceId);
    const { id, path, source, workspaceId } = worktree;
    const own = isOwnWorktree(path, id) ? await checkouts.find(path) : undefined;
    const commonDir = own?.commonDir ?? worktree.commonDir;
    const main = commonDir && (basename(commonDir) === '.git' ? dirname(commonDir) : commonDir);
    for (const folder of [source, main, own ? undefined : workspaces.get(workspaceId).path]) {
      const found = folder ? await checkouts.findRepository(folder) : undefined;
      if (found && found.commonDir === (own ?? found).commonDir) return found;
    }
    return undefined;
  }

  /** Where the workspace's folder is in a checkout of `source`. Set-up commands run there. */
  folderIn(root: string, source: string, workspaceId: string): string {
    const workspace = this.work.workspaces.get(workspaceId).path;
    return isInside(source, workspace) ? join(root, relative(source, workspace)) : root;
  }

  /** Its base, under the name that that has now. Nothing if it has none, or the branch is gone. */
  async findBase(worktree: Worktree, git: Git): Promise<Branch | undefined> {
    if (!worktree.base) return undefined;
    const [branch] = await listBranches(git, worktree.base);
    // A remote still has the old name after a rename.
    const name = branch?.local ? undefined : await renamedTo(git, worktree.base);
    if (!name) return branch && withCheckout(worktree, branch);
    this.work.worktrees.change(worktree, { base: name });
    return this.branchNamed(worktree, git, name);
  }

  async branchNamed(worktree: Worktree, git: Git, name: string): Promise<Branch> {
    return withCheckout(worktree, await findBranch(git, name));
  }

  /** The branch `onto`, or else its base. */
  async requireBase({ record }: Supervisor, git: Git, onto: string | undefined): Promise<Branch> {
    const worktree = this.work.worktrees.require(record);
    const base =
      onto && onto !== worktree.base ? await this.branchNamed(worktree, git, onto) : await this.findBase(worktree, git);
    if (base?.checkout === worktree.path)
      throw new MusterError('invalid', `${record.name} works on ${base.name} itself.`);
    if (base) return base;
    const cause = worktree.base ? `Its base, ${worktree.base}, no longer exists` : 'It started from a detached HEAD';
    throw new MusterError(worktree.base ? 'no-base' : 'invalid', `${record.name} needs a branch to land on. ${cause}.`);
  }

  /** Where `heads` left its base, or the last commit of that which they had if it is gone. */
  async forkOf(worktree: Worktree, { git, storeGit }: Repository, heads: string[]): Promise<Fork> {
    const base = await this.findBase(worktree, git);
    return base ? (await targetOf(storeGit, worktree, heads, base)).fork : forkOf(storeGit, heads, worktree.fork);
  }

  /** Takes the branch that is checked out for the worktree's own, if that one has been renamed or deleted. */
  async followBranch(worktree: Worktree, git: Git, current: string | undefined): Promise<void> {
    if (!current || current === worktree.branch || current === worktree.base) return;
    if (!(await resolve(git, `refs/heads/${worktree.branch}`)))
      this.work.worktrees.change(worktree, { branch: current, isOwnBranch: false });
  }
}
