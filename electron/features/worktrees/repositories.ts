import { basename, dirname } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Checkouts } from '../../git/checkouts';
import type { Repository } from '../../git/repository';
import { isOwnWorktree } from '../../git/worktree';
import type { Leases } from '../../jobs/leases';
import type { Workspaces } from '../../workspaces/workspaces';
import type { WorkspaceRelocator } from './relocator';
import type { Worktree } from './worktree';

interface Deps {
  workspaces: Workspaces;
  checkouts: Checkouts;
  relocator: WorkspaceRelocator;
  leases: Leases;
}

/** Finds the user's repository that a worktree was made from. It looks each time, because users move repositories. */
export class SourceRepositories {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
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
    const { checkouts, workspaces } = this.deps;
    await this.followIfMoved(worktree);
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

  followIfMoved({ workspaceId }: Worktree): Promise<void> {
    return this.deps.relocator.followIfMoved(workspaceId);
  }

  /** Fetches, new branches and new worktrees in one repository would fail on each other's git locks. */
  withLock<Result>({ commonDir }: Repository, change: () => Promise<Result>): Promise<Result> {
    return this.deps.leases.hold([`branches in ${commonDir}`], 'another new worktree', change);
  }
}
