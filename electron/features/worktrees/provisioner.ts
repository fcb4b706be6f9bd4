import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errorData } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { Checkouts } from '../../git/checkouts';
import { fetchBranch, listBranches, tipOf } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Git } from '../../git/run';
import { updateSubmodules } from '../../git/submodules';
import {
  addWorktree,
  checkOutFiles,
  forgetWorktree,
  gitDirOf,
  isOwnWorktree,
  linkGitCryptKeys,
} from '../../git/worktree';
import { privateFolder } from '../../platform/paths';
import { findBase, findMergeBase } from './base-branches';
import type { PortAllocator } from './ports';
import type { SourceRepositories } from './repositories';
import { requireUsersSubmodules } from './submodules';
import type { Worktree } from './worktree';

interface Deps {
  agents: Agents;
  checkouts: Checkouts;
  repositories: SourceRepositories;
  ports: PortAllocator;
}

/** Tells the user of a failure that the work goes on without. */
type Warn = (text: string) => void;

/** Takes a worktree to the stage `made`: its branch, its folder, its files and its ports. Each step can be repeated. */
export class WorktreeProvisioner {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async create(worktree: Worktree, warn: Warn): Promise<void> {
    const { repositories } = this.deps;
    const source = await repositories.require(worktree);
    const onFetchFailure = (cause: string): void => warn(`It starts from what was last fetched, because ${cause}`);
    // The base may have been renamed since the worktree was planned.
    await findBase(worktree, source.git);
    await repositories.withLock(source, () => createBranch(source.git, worktree, onFetchFailure));
    const { commit } = await findMergeBase(worktree, source, [`refs/heads/${worktree.branch}`]);
    worktree.update({ mergeBase: commit ?? (worktree.isOwnBranch ? worktree.start : undefined) });
    await this.checkOut(worktree, source, warn);
  }

  /** Checks the worktree's branch out in its folder. */
  async checkOut(worktree: Worktree, source: Repository, warn: Warn): Promise<void> {
    const { checkouts, repositories, ports } = this.deps;
    const { id, path } = worktree;
    const { git } = source;
    privateFolder(dirname(path));
    if (!isOwnWorktree(path, id))
      await repositories.withLock(source, async () => {
        // The last host may have died half-way.
        if ((await readdir(path).catch(() => [])).join() === '.git') await rm(path, { recursive: true });
        if (!existsSync(path)) await forgetWorktree(git, path);
        await addWorktree(git, path, id, worktree.branch);
      });
    checkouts.forget(path);
    await linkGitCryptKeys(source, gitDirOf(path));
    await checkOutFiles(git.at(path));
    await this.checkOutSubmodules(worktree, source).catch((error: unknown) =>
      warn(`The submodules are not checked out: ${errorData(error).message}`),
    );
    const made = { stage: 'made', commonDir: source.commonDir, provided: undefined, setupJob: undefined } as const;
    await ports.allocate((port) => worktree.update({ ...made, port }));
  }

  private async checkOutSubmodules({ id, path }: Worktree, source: Repository): Promise<void> {
    const { agents } = this.deps;
    const owner = agents.get(id) ?? agents.archived.get(id);
    if (owner?.record.settings.mode === 'sandbox') await requireUsersSubmodules(path, source.userFolder);
    await updateSubmodules(source.git.at(path));
  }
}

async function createBranch(
  git: Git,
  { branch, isOwnBranch, start, base = 'HEAD' }: Worktree,
  onFetchFailure: (cause: string) => void,
): Promise<void> {
  if (!isOwnBranch) {
    const { local, upstream } = await fetchBranch(git, branch, onFetchFailure);
    if (local || !upstream) return;
    // `--track` refuses a branch that the remote's fetch rules leave out, as in a single-branch clone.
    await git.run(['branch', '--no-track', '--', branch, upstream.ref]);
    await git.run(['config', `branch.${branch}.remote`, upstream.remote]);
    await git.run(['config', `branch.${branch}.merge`, upstream.remoteRef]);
  } else if (!(await listBranches(git, branch))[0]?.local) {
    await git.run([
      'branch',
      '--no-track',
      '--',
      branch,
      start ?? (await tipOf(git, await fetchBranch(git, base, onFetchFailure))),
    ]);
  }
}
