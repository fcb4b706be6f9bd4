import { basename, dirname, join, relative } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { AgentHandle } from '../../agents/handle';
import type { Checkouts } from '../../git/checkouts';
import type { Repository } from '../../git/repository';
import { isOwnWorktree } from '../../git/worktree';
import type { Leases } from '../../jobs/leases';
import { isInside } from '../../platform/real-paths';
import type { Workspaces } from '../../workspaces/workspaces';
import type { AgentFolders } from './agent-folders';
import type { WorkspaceRelocator } from './relocator';
import type { Worktree } from './worktree';
import type { Worktrees } from './worktrees';

interface Deps {
  workspaces: Workspaces;
  worktrees: Worktrees;
  checkouts: Checkouts;
  folders: AgentFolders;
  relocator: WorkspaceRelocator;
  leases: Leases;
}

/** Finds the user's repository that a worktree was made from. It looks each time, because users move repositories. */
export class SourceRepositories {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** The user's own checkout of the repository that the agent works in. */
  ofAgent(agent: AgentHandle): Promise<Repository> {
    const worktree = this.deps.worktrees.of(agent);
    return worktree ? this.require(worktree) : this.deps.folders.requireCheckout(agent);
  }

  async require(worktree: Worktree): Promise<Repository> {
    const source = await this.find(worktree);
    if (source) return source;
    throw new MusterError(
      'not-found',
      `The repository ${worktree.source} is gone. If it has moved, locate its workspace in the app or with \`muster locate\`.`,
    );
  }

  async find(worktree: Worktree): Promise<Repository | undefined> {
    const { checkouts, relocator, workspaces } = this.deps;
    await relocator.followIfMoved(worktree.workspaceId);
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

  /** The workspace's folder inside the worktree at `path`. Set-up commands run there. */
  workspaceFolderIn({ path, source, workspaceId }: Pick<Worktree, 'path' | 'source' | 'workspaceId'>): string {
    const workspace = this.deps.workspaces.get(workspaceId).path;
    return isInside(source, workspace) ? join(path, relative(source, workspace)) : path;
  }

  /** Fetches, new branches and new worktrees in one repository would fail on each other's git locks. */
  withLock<Result>({ commonDir }: Repository, change: () => Promise<Result>): Promise<Result> {
    return this.deps.leases.hold([`branches in ${commonDir}`], 'another new worktree', change);
  }
}
