import { join, relative } from 'node:path';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { WantedWorktree } from '../../../shared/contract/worktrees/inputs';
import type { Branches } from '../../../shared/contract/worktrees/schemas';
import type { Placer } from '../../agents/hooks';
import type { Checkouts } from '../../git/checkouts';
import { fetchBranch, headBranch, listBranches, tipOf } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { isInside } from '../../platform/real-paths';
import { gitVersionProblem } from '../../providers/versions';
import type { Workspaces } from '../../workspaces/workspaces';
import { ownBranchName, type Plan, plan } from './plan';
import type { SourceRepositories } from './repositories';
import type { SetupConfig } from './setup';
import type { Worktree } from './worktree';
import type { Worktrees } from './worktrees';

interface Deps {
  workspaces: Workspaces;
  worktrees: Worktrees;
  checkouts: Checkouts;
  repositories: SourceRepositories;
  setup: SetupConfig;
}

/** Plans the worktree of a new agent. The `WorktreeProvisioner` makes it when the agent first launches. */
export class WorktreePlanner {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** The branches that a worktree can start from, or why the workspace can have no worktree. */
  async branches(workspaceId: string): Promise<Branches> {
    try {
      const source = await this.repositoryAt(this.deps.workspaces.get(workspaceId).path);
      const { git } = source;
      await plan(source, {});
      return { current: await headBranch(git), all: (await listBranches(git)).map(({ name }) => name) };
    } catch (error) {
      return { problem: errorData(error).message, all: [] };
    }
  }

  /** Throws if no such worktree can be made from the repository at `cwd`. */
  async plan(cwd: string, wanted: WantedWorktree): Promise<Plan> {
    const { checkouts, setup, workspaces, repositories } = this.deps;
    const gitProblem = await gitVersionProblem((await checkouts.git(cwd)).env);
    if (gitProblem) throw new MusterError('not-installed', gitProblem);
    const source = await this.repositoryAt(cwd);
    await setup.confirmed((await workspaces.admit(cwd)).workspace.id);
    return repositories.withLock(source, () => plan(source, wanted));
  }

  async placer(cwd: string, wanted: WantedWorktree): Promise<Placer> {
    return this.placerFor(await this.plan(cwd, wanted));
  }

  /** For a branch that holds the work of an agent on another host. */
  async placerForAgentWork(cwd: string, wanted: WantedWorktree): Promise<Placer> {
    return this.placerFor({ ...(await this.plan(cwd, wanted)), hasAgentWork: true });
  }

  /** For several agents, whose worktrees all start from the commit that the base has now. */
  async sharedPlacer(cwd: string, base: string | undefined): Promise<Placer> {
    const planned = await this.plan(cwd, { base });
    const git = await this.deps.checkouts.git(planned.source);
    const start = planned.base ? await tipOf(git, await fetchBranch(git, planned.base)) : planned.start;
    return this.placerFor({ ...planned, start });
  }

  /** The placer stores the worktree's record, once its agent has a name. */
  private async placerFor(planned: Plan & Pick<Worktree, 'hasAgentWork'>): Promise<Placer> {
    const { worktrees, checkouts } = this.deps;
    const existing = (await listBranches(await checkouts.git(planned.source))).map(({ name }) => name);
    return ({ id, name, workspaceId, cwd }) => {
      const inUse = worktrees.all().map(({ branch }) => branch);
      const branch = planned.branch ?? ownBranchName(name, [...existing, ...inUse]);
      const source = worktrees.containing(planned.source)?.source ?? planned.source;
      const path = worktrees.freePath(source, { id, name });
      worktrees.add({
        ...planned,
        id,
        workspaceId,
        source,
        path,
        branch,
        isOwnBranch: !planned.branch,
        stage: 'planned',
      });
      return join(path, relative(planned.source, cwd));
    };
  }

  private async repositoryAt(folder: string): Promise<Repository> {
    const { workspaces, checkouts, worktrees } = this.deps;
    const source = await checkouts.findRepository((await workspaces.admit(folder)).cwd);
    if (!source)
      throw new MusterError('unsupported', `${folder} is not in a git repository, so an agent can only work in place.`);
    if (isInside(source.root, worktrees.folder))
      throw new MusterError(
        'unsupported',
        `Worktrees go in ${worktrees.folder}, which is inside this repository; set MUSTER_HOME to a folder outside it.`,
      );
    return source;
  }
}
